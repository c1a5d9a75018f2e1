import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import toons
from hypothesis import given, strategies as st

from pm_core import PmClient, Refusal
from pm_core.importing.moving import import_tracker
from pm_core.sync.sharing import join_tracker
from pm_digest import digest
from support.data import public_data
from support.fuzzing import fuzz, json_values, splices

ROOT = Path(".agents/pm")
SECRET = "ghp_" + "a1B2" * 9


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def save(name, folder="tasks", **fields):
    item = {"id": name, "title": f"Item {name}", "type": "Task", "status": "open"} | fields
    (ROOT / folder).mkdir(exist_ok=True)
    (ROOT / folder / f"{name}.toon").write_text(toons.dumps(item), encoding="utf-8")


def exported(cli, name, kind):
    lines = cli("export", name, "--kind", kind, raw=True).out.split("\n")[:-1]
    return [json.loads(line)["value"] for line in lines]


@pytest.fixture
def original():
    for folder in ("schema", "history"):
        (ROOT / folder).mkdir(parents=True)
    (ROOT / "settings.json").write_text('{"version": 1, "id_prefix": "old-"}')
    (ROOT / "schema/types.json").write_text('{"definitions": [{"name": "Story"}]}')
    (ROOT / "schema/statuses.json").write_text(
        '{"statuses":[{"id":"shipped","roles":["terminal"]}]}'
    )


def test_a_real_tracker_imports_whole_in_place_and_once(cli):
    shutil.copytree(public_data("tracker"), ROOT, copy_function=shutil.copyfile)
    for folder in (ROOT, *ROOT.glob("*/")):
        folder.chmod(0o755)
    before = files(ROOT)

    first, second = cli("import", ".")["data"], cli("import", ROOT)["data"]

    counts = {"items": 150, "history_events": 2194, "comments": 370, "links": 531}
    assert {name: first[name] for name in counts} == counts
    assert (first["written"], second["unchanged"]) == (150, 150)
    assert not any("hash" in note for note in first["note_counts"])
    assert before.items() <= files(ROOT).items()
    assert cli("verify")["data"] == {"valid": True, "items": 150, "events": 150}
    names = [path.stem for path in ROOT.glob("*/*.toon")]
    assert sum(len(exported(cli, name, "comment")) for name in names) == 370
    assert sum(len(exported(cli, name, "provenance")) for name in names) == 2194
    assert all(cli("get", name)["ok"] for name in names)
    assert cli("list", "--all", "--type", "story")["data"]["total"] == 3


def test_links_statuses_and_odd_values_are_translated(cli, original):
    links = [("blocks", "b"), ("related_to", "gone"), ("child", "c"), ("blocks", "gone")]
    save(
        "a",
        created_at="2020-01-01T00:00:00.000Z",
        dependencies=[{"id": to, "kind": kind} for kind, to in links],
        comments=[{"text": f"Key {SECRET}", "author": "x@example.org", "created_at": "then"}],
        confidence=0.5,
        package="mine",
        priority="high",
    )
    save("b", claim_principal="someone", status="in-progress")
    save("c", "stories", type="Story", status="shipped", blocked_by="a")
    (ROOT / "tasks/d.md").write_text(
        '---\na: 1\n---\n{"id": "d", "title": "Old form"}\n\nThe body\n'
    )
    (ROOT / "tasks/README.md").write_text("Not an item")
    (ROOT / "history/e.jsonl").write_text('{"op": "delete"}\n')
    (ROOT / "history/_workspace.jsonl").write_text("{}\n")

    notes = json.dumps(cli("import", ".")["data"]["notes"])

    a, b, c, d, e = (cli("get", name)["data"] for name in "abcde")
    assert {(link["kind"], link["id"]) for link in a["links"]} == {
        *(("blocks", "b"), ("blocks", "c"), ("blocks", "gone"), ("related", "gone"))
    }
    assert a["comments"] == [{"author": "x@example.org", "at": "then", "text": "Key [credential]"}]
    kept = [a["item"][name] for name in ("confidence", "original_package", "original_priority")]
    assert kept == ["0.5", "mine", "high"]
    assert (b["item"]["status"], b["item"]["claimed_by"]) == ("in_progress", "someone")
    assert (c["item"]["status"], c["item"]["parent"]) == ("closed", "a")
    assert (d["item"]["body"], e["item"]["status"]) == ("The body", "canceled")
    assert [row["id"] for row in cli("next")["data"]["rows"]] == ["a", "d"]
    assert cli("create", "New", "--type", "story")["owner_id"].startswith("old-")
    for mention in ("credential", "became text", "deleted", "README.md", "_workspace"):
        assert mention in notes


def test_a_later_import_takes_changes_but_never_overwrites_work_done_here(cli, original, git):
    git("init")
    save("a", risk="low")
    save("b", dependencies=[{"id": "b", "kind": "blocked_by"}])
    git("add", "-A")
    git("commit", "-m", "The original")
    assert "cycle" in json.dumps(cli("import", ".")["data"]["notes"])
    git("clean", "-fdx")
    cli("comment", "b", "Mine")
    save("a", title="Renamed")
    save("b", title="Renamed")

    again = cli("import", ".")["data"]

    assert (again["written"], again["skipped"], again["notes"][0]["where"]) == (1, 1, "b")
    assert cli("get", "a")["data"]["item"].keys().isdisjoint({"risk"})
    assert [cli("get", name)["data"]["item"]["title"] for name in "ab"] == ["Renamed", "Item b"]


def test_another_folders_tracker_imports_into_a_new_one_here(cli, original, monkeypatch, tmp_path):
    save("a")
    (tmp_path / "secret.toon").write_text("id: secret")
    (ROOT / "tasks/leak.toon").symlink_to(tmp_path / "secret.toon")
    shutil.move(ROOT, "old")
    before = files("old")

    assert cli("import", "old")["data"]["items"] == cli("list")["returned"] == 1
    assert files("old") == before
    assert "not a tracker" in cli("import", ".", exit=2)["refusal"]["message"]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("tasks/x.toon", "id: x\n<<<<<<< HEAD\ntitle: A\n", 2),
        ("tasks/x.toon", "id: a\n", None),
        ("tasks/x.toon", "title: No id\n", None),
        ("tasks/x.toon", "id: x\ntags[3]: a,b\n", 2),
        ("history/a.jsonl", '{}\n\n{"op": \n', 3),
        ("schema/types.json", "[]", None),
        ("history/a.jsonl", "[" * 49 + "]" * 49, 1),
        ("history/a.jsonl", "[" * 100_000, 1),
        ("tasks/x.toon", "id: x\n" + "".join(f"{'  ' * n}a:\n" for n in range(200)), None),
        ("tasks/x.md", '{"id": "x", "\\u0000": 1}', None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_named_and_nothing_is_written(cli, original, name, text, line):
    save("a")
    (ROOT / name).write_text(text)
    before = files(".")

    details = cli("import", ".", exit=2)["refusal"]["details"]

    assert (details["file"].endswith(name), details.get("line")) == (True, line)
    assert files(".") == before


@pytest.mark.parametrize("kind", ["blocks", "child", "related"])
def test_a_link_to_an_absent_item_can_be_removed_once(cli, original, kind):
    save("a", dependencies=[{"id": "gone", "kind": kind}])
    cli("import", ".")

    cli("unlink", "a", kind, "gone", "--op", "tidy")

    assert cli("get", "a")["data"]["links"] == []
    assert cli("unlink", "a", kind, "gone", "--op", "tidy")["data"]["replayed"]


def test_a_colleague_with_the_same_original_joins_beside_it(cli, original, tmp_path, monkeypatch):
    save("a")
    shutil.copytree(ROOT, "desk" / ROOT)
    cli("import", ".")
    cli("sync", "drive")
    monkeypatch.chdir("desk")
    before = files(ROOT)

    cli("join", tmp_path / "drive")

    assert cli("get", "a")["data"]["item"]["title"] == "Item a"
    assert before.items() <= files(ROOT).items()
    assert "Commit pm-suite.json" in cli("init")["data"]["note"]


def test_a_redaction_says_that_it_leaves_the_originals_files(cli, original):
    save("a", title="Code 4471-walrus")
    cli("import", ".")

    with PmClient() as pm:
        assert "TypeScript" in pm.redact("4471-walrus").warnings[0]


def test_an_import_in_place_takes_up_bundles_that_came_without_their_settings(cli, original):
    save("a")
    cli("import", ".")
    cli("comment", "a", "Mine")
    cli("sync")
    for path in (ROOT / "pm-suite.json", *ROOT.glob("ledger.db*")):
        path.unlink()

    assert cli("import", ".")["data"]["written"] == 0
    assert cli("get", "a")["data"]["comment_count"] == 1


def test_what_javascript_writes_and_the_ledger_cannot_hold_is_changed_and_named(cli, original):
    save("a", status="unheard-of", original_status="theirs", parent="b", tags=["x" * 401])
    save("b", parent="a", status="ready", created_at="2020-01-01")
    line = {"cut": "\ud83d", "\ud83d": 2**53, SECRET: 2**53 - 1}
    (ROOT / "history/a.jsonl").write_text(json.dumps(line))
    (ROOT / "extensions").mkdir()

    notes = cli("import", ".")["data"]["notes"]

    assert exported(cli, "a", "provenance") == [
        {"cut": "\ufffd", "\ufffd": str(2**53), "[credential]": 2**53 - 1}
    ]
    a, b = (cli("get", name)["data"]["item"] for name in "ab")
    assert (a["original_status"], a["original_original_status"]) == ("unheard-of", "theirs")
    assert (a["status"], b["status"], b["original_created_at"]) == ("open", "open", "2020-01-01")
    assert "original_tags" in a
    assert [note["where"] for note in notes if "cycle of parents" in note["what"]] == ["a", "b"]
    assert {"extensions", "a", "b"} == {note["where"] for note in notes}
    assert any("surrogate" in note["what"] for note in notes)


def test_notes_give_way_to_the_budget_and_their_counts_stay(cli, original):
    for number in range(40):
        save(f"item-{number}")

    answer = cli("import", ".", "--budget", 400)

    assert 0 < len(answer["data"]["notes"]) == 40 - answer["omitted"] < 40
    assert sum(answer["data"]["note_counts"].values()) == 40


def test_more_types_than_the_settings_can_hold_are_refused(cli, original):
    definitions = [{"name": f"T{number}"} for number in range(501)]
    (ROOT / "schema/types.json").write_text(json.dumps({"definitions": definitions}))
    assert "500 types" in cli("import", ".", exit=2)["refusal"]["message"]


NAMES = (
    "id title type status priority tags parent created_at comments dependencies blocked_by body "
    "claim_principal text kind author roles name definitions statuses after_hash id_prefix \0"
)
ODD = json_values(
    [
        None,
        True,
        1,
        2**60,
        1e400,
        "",
        "a",
        "b",
        "blocks",
        "child",
        "closed",
        "\0",
        "\ud800",
        SECRET,
    ],
    NAMES.split(" "),
)
ROWS = st.lists(st.fixed_dictionaries({"id": st.just("b"), "kind": ODD, "text": ODD}), max_size=2)
MEMBERS = st.dictionaries(st.sampled_from(NAMES.split(" ")), ODD | ROWS, max_size=4)
SOUND = {
    "settings.json": {"id_prefix": "old-"},
    "schema/types.json": {"definitions": [{"name": "Story"}]},
    "schema/statuses.json": {"statuses": [{"id": "shipped", "roles": ["terminal"]}]},
    "history/a.jsonl": {"op": "create"},
    "tasks/a.md": {"id": "a", "status": "shipped", "dependencies": [{"id": "b", "kind": "blocks"}]},
}
TOON = toons.dumps({"id": "b", "tags": ["x", "y"], "comments": [{"author": "a", "text": "Hi"}]})


@fuzz(40)
@given(
    st.dictionaries(st.sampled_from([*SOUND, *["tasks/a.md"] * 4]), MEMBERS, max_size=2),
    st.none()
    | splices(b"\n", b"  ", b"[9]", b"{", b'"', b"\\", b":", b"- ", b"[99999999999999999]"),
)
def test_an_odd_tracker_is_refused_untouched_or_can_be_read_and_shared(members, edited):
    with TemporaryDirectory() as name:
        old, new, drive = (Path(name, each) for each in ("old", "new", "drive"))
        for file, sound in SOUND.items():
            (old / file).parent.mkdir(parents=True, exist_ok=True)
            (old / file).write_text(json.dumps(sound | members.get(file, {})))
        (old / "tasks/b.toon").write_bytes((edited or bytes)(TOON.encode()))
        try:
            imported = import_tracker(old, path=new)
        except Refusal as refusal:
            assert (refusal.code, new.exists()) == ("invalid_input", False)
            return
        with PmClient(new) as pm:
            rows = pm.list(all=True).rows
            assert len(rows) == imported.items == pm.verify().items
            for row in rows:
                pm.get(row.id, budget=1600), pm.history(row.id)
            pm.sync(drive)
        assert join_tracker(drive, path=Path(name, "other")).received == imported.items


def test_only_an_item_whose_history_ends_at_its_hash_passes_without_a_note(cli, original):
    for name, body in (("true", "Text"), ("edited", "Other")):
        save(name, body="Text")
        front = {"id": name, "title": f"Item {name}", "type": "Task", "status": "open"}
        last = {"after_hash": digest({"body": body, "front_matter": front})}
        (ROOT / f"history/{name}.jsonl").write_text(f"{{}}\n{json.dumps(last)}\n")
    save("cached", "search")

    imported = cli("import", ".")["data"]

    assert (imported["items"], [note["where"] for note in imported["notes"]]) == (2, ["edited"])


def test_a_redaction_leaves_an_imported_date_which_lists_need(cli, original):
    save("a", title="Since 2020-01-01", created_at="2020-01-01T00:00:00.000Z")
    cli("import", ".")

    assert "cannot be erased" in cli("redact", "2020-01-01")["warnings"][0]
    assert cli("list")["data"]["rows"][0]["title"] == "Since [redacted]"
