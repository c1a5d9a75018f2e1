import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pm_core import PmClient
from pm_core.gitdir import find_repository

SETTINGS = Path(".agents/pm/settings.json")
BESIDE = Path(".agents/pm/ledger.db")


def code(envelope):
    return envelope["refusal"]["code"]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def repository(tmp_path, git, monkeypatch):
    git("init", "main")
    monkeypatch.chdir("main")
    git("commit", "--allow-empty", "-m", "Start")
    return tmp_path / "main"


def test_a_tracker_is_found_from_below_or_by_name(cli, tmp_path, monkeypatch):
    assert code(cli("list", exit=3)) == "tracker_not_found"
    Path("project/deep/er").mkdir(parents=True)
    monkeypatch.chdir("project")
    cli("init", "My Project!")
    monkeypatch.chdir("deep/er")
    assert cli("create", "A")["owner_id"].startswith("my-project-")

    monkeypatch.chdir(tmp_path)
    for path in ("project", "project/.agents/pm"):
        assert cli("--pm-path", path, "list")["returned"] == 1
    monkeypatch.setenv("PM_PATH", "project")
    assert cli("list")["returned"] == 1


def test_git_cannot_take_back_a_write(cli, git, repository):
    first = cli("init")["data"]
    cli("create", "Kept", "--id", "a")

    git("stash", "--include-untracked")
    git("clean", "-fdx")
    git("reset", "--hard")

    assert not SETTINGS.exists()
    assert cli("get", "a")["data"]["item"]["title"] == "Kept"
    assert cli("init", "renamed")["data"] == first | {"created": False}
    assert SETTINGS.exists()


@pytest.mark.parametrize("committed", [True, False])
def test_worktrees_share_one_ledger_and_its_claims(cli, git, repository, monkeypatch, committed):
    cli("init")
    cli("create", "A", "--id", "a")
    if committed:
        git("add", "-A")
        git("commit", "-m", "Add the tracker")
    git("worktree", "add", "../second")

    monkeypatch.chdir("../second")
    cli("claim", "a")
    assert git("status", "--porcelain") == ""
    monkeypatch.chdir(repository)
    assert code(cli("claim", "a", exit=4)) == "claim_conflict"


def test_the_first_command_after_git_init_moves_the_ledger(cli, git):
    cli("init")
    with PmClient() as pm:
        pm.create("A", id="a")
        git("init")
        cli("comment", "a", "While it is open elsewhere, it stays")
        assert BESIDE.exists()
        pm.comment("a", "and is still the one ledger")

    assert cli("get", "a")["data"]["comment_count"] == 2
    git("clean", "-fdx")
    assert cli("verify")["data"]["events"] == 3


@pytest.mark.parametrize("index_version", [2, 3, 4])
@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_database_that_git_tracks_is_never_adopted(cli, git, index_version, hashes):
    cli("init", "--no-merge-fence")
    for name in (".a", ".agents/pm/ledger.d", ".agents/" + "o" * 200, "z"):
        Path(name).touch()
    git("init", f"--object-format={hashes}")
    git("add", "--intent-to-add", ".a")
    git("add", ".agents", "z")
    git("update-index", "--index-version", index_version)

    assert find_repository(Path.cwd()).tracks("z")
    assert code(cli("list", exit=5)) == "ledger_untrusted"
    git("rm", "--cached", f"{BESIDE}*")
    assert cli("list")["ok"]


def test_a_missing_ledger_is_reported_and_begun_again_only_on_request(cli):
    cli("init")
    BESIDE.unlink()

    assert code(cli("create", "A", exit=5)) == code(cli("init", exit=5)) == "ledger_missing"
    assert not BESIDE.exists()
    cli("init", "--new-ledger")
    assert cli("list")["returned"] == 0


def test_init_never_orphans_a_ledger_that_lost_its_settings(cli):
    tracker_id = cli("init")["data"]["tracker_id"]
    cli("create", "A")
    SETTINGS.unlink()

    assert cli("init")["data"]["tracker_id"] == tracker_id
    assert cli("list")["returned"] == 1


def test_a_typescript_tracker_is_left_untouched(cli):
    SETTINGS.parent.mkdir(parents=True)
    SETTINGS.write_text('{"version": 1, "id_prefix": "pm-", "item_format": "toon"}')
    before = files()

    for command in (["init"], ["create", "A"], ["list"], ["context"]):
        assert "TypeScript" in cli(*command, exit=5)["refusal"]["message"]
    assert files() == before


@pytest.mark.parametrize(
    ("change", "exit"),
    [
        ({"id": "../../elsewhere"}, 2),
        ({"prefix": "$(x)"}, 2),
        ({"types": "Story"}, 2),
        ({"format": None}, 2),
        ({"format": "pm-suite/2"}, 5),
        ({"tracker": {"output_budget": "many"}}, 2),
    ],
)
def test_settings_are_checked_before_use(cli, repository, change, exit):
    cli("init")
    SETTINGS.write_text(json.dumps(json.loads(SETTINGS.read_text()) | change))
    assert not cli("list", exit=exit)["ok"]


def test_links_in_a_clone_cannot_lead_writes_out_of_it(cli, repository, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    Path(".agents").symlink_to(outside)
    assert code(cli("init", exit=5)) == "tracker_untrusted"

    Path(".agents").unlink()
    Path("AGENTS.md").symlink_to(outside / "notes.md")
    assert cli("init", "--agent-guidance", "add")["warnings"]
    assert list(outside.iterdir()) == []


def test_guidance_is_added_once_and_the_rest_of_the_file_is_kept(cli):
    Path("AGENTS.md").write_bytes(b"Caf\xe9 rules\r\n")
    for _ in range(2):
        cli("init", "--agent-guidance", "add")

    text = Path("AGENTS.md").read_bytes()

    assert text.startswith(b"Caf\xe9 rules\r\n")
    assert text.count(b"Run `pm context` first") == 1


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_guidance_keeps_the_files_line_ends_and_all_after_a_stray_marker(cli, newline):
    own = newline.join([b"<!-- pm:begin -->", b"Our own rules"])
    Path("AGENTS.md").write_bytes(own)
    for _ in range(2):
        cli("init", "--agent-guidance", "add")

    text = Path("AGENTS.md").read_bytes()

    assert text.startswith(own + 2 * newline)
    assert (text.count(b"\n"), text.count(b"<!-- pm:end -->")) == (text.count(newline), 1)


def test_guidance_is_never_mixed_into_a_file_of_another_encoding(cli):
    Path("AGENTS.md").write_text("Our own rules", "utf-16")
    assert "UTF-16" in cli("init", "--agent-guidance", "add")["warnings"][0]
    assert Path("AGENTS.md").read_text("utf-16") == "Our own rules"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_are_read_as_an_editor_saved_them(cli, encoding):
    cli("init")
    SETTINGS.write_text(json.dumps(json.loads(SETTINGS.read_text()) | {"types": ["Ré"]}), encoding)
    assert cli("create", "A", "--type", "ré")["ok"]


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b'{\n"a": 1,\n}', "line "),
        (b"[]", "object"),
        (b"\xff", "UTF-8"),
        (b" " * 2**21, "1,048,576"),
    ],
    ids=["syntax", "list", "bytes", "long"],
)
def test_unreadable_settings_say_why(cli, data, named):
    cli("init")
    SETTINGS.write_bytes(data)
    assert named in cli("list", exit=2)["refusal"]["message"]


def test_a_ledger_is_not_adopted_while_gits_index_is_cut_short(cli, git):
    cli("init")
    git("init")
    git("add", "-A")
    index = Path(".git/index")
    index.write_bytes(index.read_bytes()[:80])
    assert "index" in cli("list", exit=5)["refusal"]["message"]


def test_two_trackers_that_stood_in_one_place_are_not_guessed_between(cli, repository):
    first = cli("init")["data"]["tracker_id"]
    shutil.copytree(f".git/pm/{first}", ".git/pm/other")
    SETTINGS.unlink()
    assert code(cli("list", exit=5)) == "tracker_ambiguous"


def test_a_newer_store_is_refused_by_its_format(cli):
    cli("init")
    with closing(sqlite3.connect(BESIDE)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "format 99" in cli("list", exit=5)["refusal"]["message"]


@pytest.mark.parametrize("mishap", ["none", "deleted", "overwritten"])
def test_a_backup_restores_and_nothing_is_destroyed(cli, mishap):
    cli("init")
    cli("create", "Before")
    cli("backup", "copy.db")
    cli("create", "After")
    assert "exists" in cli("backup", "copy.db", exit=2)["refusal"]["message"]
    if mishap == "deleted":
        BESIDE.unlink()
    elif mishap == "overwritten":
        BESIDE.write_bytes(b"not a database" * 1000)

    aside = cli("restore", "copy.db")["data"]["set_aside"]

    assert cli("verify")["data"]["events"] == 1
    if mishap == "none":
        assert cli("restore", aside)["data"]["events"] == 2


def test_only_this_trackers_backup_is_restored(cli):
    cli("init")
    cli("backup", "copy.db")
    shutil.rmtree(".agents")
    cli("init")
    for name in ("copy.db", "absent.db"):
        assert cli("restore", name, exit=2)["refusal"]["details"] == {"file": name}
