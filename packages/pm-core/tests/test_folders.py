"""What a tracker remembers of its folders, and what a restore learns from them."""

import shutil
from pathlib import Path

import pytest

from pm_core import PmClient
from pm_core.ledger import SqliteFile
from pm_core.sync.bundle import pack, read_bundle
from pm_core.sync.sharing import join_tracker

LEAK = "4471-walrus"
HOME = Path(".agents/pm")


def lose_ledger():
    for path in HOME.glob("ledger.db*"):
        path.unlink()


def comments(cli):
    return [comment["text"] for comment in cli("get", "a")["data"]["comments"]]


@pytest.fixture
def drive(tmp_path, cli, monkeypatch):
    """A shared folder that the tracker here has joined."""
    with PmClient(tmp_path / "east") as east:
        east.init(), east.create("First", id="a"), east.sync(tmp_path / "drive")
    (tmp_path / "desk").mkdir()
    monkeypatch.chdir(tmp_path / "desk")
    cli("join", tmp_path / "drive")
    return tmp_path / "drive"


@pytest.fixture
def redacted(drive, cli):
    """A backup that holds a value which has since been redacted."""
    cli("comment", "a", f"The code is {LEAK}")
    cli("backup", "before.db")
    cli("redact", LEAK)
    return "before.db"


def test_a_ledger_rebuilt_from_a_folder_goes_on_syncing_with_it(drive, cli):
    lose_ledger()
    assert cli("sync", exit=5)["refusal"]["code"] == "ledger_missing"

    assert cli("sync", drive)["data"]["ledger_created"]

    assert cli("sync")["data"]["folder"] == str(drive)


def test_a_tracker_that_git_carries_keeps_its_own_folder_after_a_rebuild(cli, tmp_path):
    cli("init"), cli("sync"), cli("sync", "spare")
    lose_ledger()
    cli("sync", "spare")
    assert cli("sync")["data"]["folder"] == str(tmp_path / HOME / "sync")


def test_a_tracker_that_has_moved_never_syncs_with_another_folder_unasked(drive, cli, monkeypatch):
    monkeypatch.chdir(Path.cwd().rename(drive.with_name("moved")))

    refusal = cli("sync", exit=4)["refusal"]

    assert (refusal["code"], str(drive) in refusal["message"]) == ("tracker_moved", True)
    cli("join", drive)
    assert cli("sync")["data"]["folder"] == str(drive)


def test_a_joined_folder_that_is_not_mounted_is_never_made_anew(drive, cli):
    drive.rename(drive.with_name("away"))

    assert cli("sync", exit=2)["refusal"]["details"] == {"file": str(drive)}
    assert str(drive) in cli("redact", LEAK)["warnings"][0]
    assert not drive.exists()


def test_a_restore_keeps_a_join_that_was_made_after_the_backup(drive, cli):
    cli("backup", "copy.db"), cli("sync", "other"), cli("join", "other")
    cli("restore", "copy.db")
    assert cli("sync")["data"]["folder"] == str(Path("other").resolve())


@pytest.mark.parametrize("mishap", ["deleted", "overwritten"])
def test_a_restore_over_a_lost_ledger_erases_what_bundles_say_was_redacted(redacted, cli, mishap):
    cli("sync")
    lose_ledger()
    if mishap == "overwritten":
        (HOME / "ledger.db").write_bytes(b"not a database" * 1000)

    erased, unknown = cli("restore", redacted)["warnings"]

    assert ("erased again" in erased, "missing or damaged" in unknown) == (True, True)
    assert not any(LEAK.encode() in path.read_bytes() for path in HOME.glob("ledger.db*"))
    cli("sync")
    assert comments(cli) == ["The code is [redacted]"]
    assert cli("verify")["data"]["valid"]


def test_a_restore_says_that_it_cannot_know_of_a_redaction_that_was_never_synced(redacted, cli):
    lose_ledger()
    [warning] = cli("restore", redacted)["warnings"]
    assert "run `pm redact` again" in warning


def test_a_restore_knows_the_redactions_of_a_ledger_that_an_earlier_one_set_aside(drive, cli):
    cli("backup", "oldest.db"), cli("comment", "a", LEAK), cli("backup", "later.db")
    cli("redact", LEAK)

    assert cli("restore", "oldest.db")["warnings"] == []
    cli("restore", "later.db")

    assert comments(cli) == ["[redacted]"]


@pytest.mark.parametrize("mishap", ["unmounted", "truncated", "edited"])
def test_a_restore_names_what_it_could_not_read(redacted, drive, cli, mishap):
    old = set(drive.iterdir())
    cli("sync")
    [new] = set(drive.iterdir()) - old
    lose_ledger()
    if mishap == "unmounted":
        shutil.rmtree(drive)
    elif mishap == "truncated":
        new.write_bytes(new.read_bytes()[:-1])
    else:
        [(name, data)] = pack("", {}, read_bundle(new).body.replace(b"The code", b"The mode"))
        (new := new.rename(drive / name)).write_bytes(data)

    warning = cli("restore", redacted)["warnings"][-1]

    assert str(drive if mishap == "unmounted" else new) in warning


def test_a_restore_waits_for_those_who_have_the_ledger_open(drive, cli, monkeypatch):
    monkeypatch.setitem(SqliteFile.__init__.__kwdefaults__, "timeout", 0.05)
    cli("backup", "copy.db"), cli("comment", "a", "Kept")
    with PmClient() as pm:
        pm.get("a")
        assert cli("restore", "copy.db", exit=5)["refusal"]["code"] == "contention"
    assert comments(cli) == ["Kept"]
    assert not list(HOME.glob("*restoring*"))


def test_a_redaction_names_damaged_bundles_and_ledgers_that_were_set_aside(drive, cli):
    cli("backup", "copy.db"), cli("comment", "a", LEAK)
    aside = cli("restore", "copy.db")["data"]["set_aside"]
    (drive / "damaged.pmb").write_bytes(b"?")

    answer = cli("redact", LEAK)

    assert answer["data"]["bundles"] == [str(drive / "damaged.pmb")]
    assert any(aside in warning for warning in answer["warnings"])


def test_a_redaction_names_fewer_items_rather_than_pass_the_budget(cli):
    cli("init")
    with PmClient() as pm:
        for number in range(30):
            pm.create(LEAK, id=f"item-with-a-long-name-{number}")

    answer = cli("redact", LEAK, "--budget", 250)

    assert 0 < answer["returned"] == len(answer["data"]["items"]) == 30 - answer["omitted"] < 30


def test_a_value_typed_at_a_terminal_is_asked_for_unseen(drive, cli, monkeypatch):
    cli("comment", "a", LEAK)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("click.termui.hidden_prompt_func", lambda _: LEAK)
    assert '"values":1' in cli("redact", "--json", raw=True).out


def test_a_tracker_in_memory_has_no_folder_of_its_own(pm, refused):
    assert refused(pm.sync).details == {"field": "folder"}


def test_joining_brings_the_types_that_any_bundle_names(tmp_path):
    with PmClient(tmp_path / "east") as east:
        east.init()
        for name in ("Story", "Spike"):
            east.host.settings = {**east.host.settings, "types": [name]}
            east.create(name, type=name), east.sync(tmp_path / "drive")

    join_tracker(tmp_path / "drive", path=tmp_path / "west")

    with PmClient(tmp_path / "west") as west:
        assert west.host.settings["types"] == ["Spike", "Story"]


def test_a_sync_never_rebuilds_a_ledger_that_is_only_damaged(drive, cli):
    (HOME / "ledger.db").write_bytes(damaged := b"not a database" * 1000)
    assert cli("sync", drive, exit=5)["refusal"]["code"] == "ledger_damaged"
    assert (HOME / "ledger.db").read_bytes() == damaged


def test_a_trackers_name_has_a_limit(cli):
    assert "96 characters" in cli("init", "n" * 97, exit=2)["refusal"]["message"]
    assert cli("init", "n" * 96)["data"]["created"]
