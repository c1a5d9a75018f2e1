"""Many writers, killed processes and failing disks, against the installed `pm`."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from support.faults import obey_permissions, room_for
from support.writers import kill_at_random, race_16, start_writer

WRITER = """
import sys
from pm_core import PmClient

name, start, stop = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
pm = PmClient(author=name)
for n in range(start, stop):
    pm.create(f"{name} {n}", op=f"{name}-{n}")
    pm.comment("shared", f"{name} {n}", op=f"{name}-{n}")
    print(n, flush=True)
"""


@pytest.fixture
def user(shell):
    user = shell("pm-core")
    user.pm("init", "demo", "--defaults", "--agent-guidance", "skip", "--no-merge-fence")
    user.pm("create", "Shared", "--id", "shared")
    return user


def ledger(user):
    return user.folder / ".agents/pm/ledger.db"


def comments(user):
    lines = user.run("pm", "export", "shared", "--kind", "comment").stdout.splitlines()
    return sorted(json.loads(line)["value"]["text"] for line in lines)


def test_16_writer_processes_lose_nothing_and_apply_nothing_twice(user):
    race_16(user, WRITER, 40)

    assert comments(user) == sorted(f"w{name} {n}" for name in range(8) for n in range(40))
    assert user.pm("verify")["data"] == {"valid": True, "items": 321, "events": 641}


def test_of_simultaneous_claims_exactly_one_wins(user):
    claims = [user.start("pm", "claim", "shared", stdout=subprocess.DEVNULL) for _ in range(8)]
    assert sorted(claim.wait() for claim in claims) == [0] + [4] * 7


def test_kill_9_at_random_points_loses_no_acknowledged_write(user):
    acknowledged = kill_at_random(user, WRITER, 25)
    start_writer(user, WRITER, "w", acknowledged, acknowledged + 1).communicate()  # a retry

    assert comments(user) == sorted(f"w {n}" for n in range(acknowledged + 1))
    assert user.pm("verify")["data"]["items"] == acknowledged + 2


@pytest.mark.parametrize("a_writer_has_it_open", [False, True])
def test_in_a_read_only_folder_reads_work_and_writes_refuse(user, a_writer_has_it_open):
    with closing(sqlite3.connect(ledger(user))) as other:
        if a_writer_has_it_open:
            other.execute("SELECT * FROM meta").fetchall()
            user.pm("comment", "shared", "Only in the log")
        before = sorted(ledger(user).parent.iterdir())
        for path in (*before, ledger(user).parent):
            path.chmod(0o555)

        shown = user.pm("get", "shared", preexec_fn=obey_permissions)
        refused = user.pm("create", "A", exit=5, preexec_fn=obey_permissions)

        assert shown["data"]["comment_count"] == a_writer_has_it_open
        assert refused["refusal"]["code"] == "permission_denied"
        assert sorted(ledger(user).parent.iterdir()) == before
        ledger(user).parent.chmod(0o755)


def test_a_full_disk_refuses_and_the_same_command_then_succeeds(user):
    write = ("comment", "shared", "word " * 20_000, "--op", "k")
    for command in (write, ("backup", "copy.db")):
        refusal = user.pm(*command, exit=5, preexec_fn=room_for(40_000))["refusal"]
        assert refusal["code"] == "disk_full"

    assert [path.name for path in user.folder.iterdir()] == [".agents"]
    assert user.pm("verify")["data"]["events"] == 1
    assert not user.pm(*write)["data"]["replayed"]


def test_a_held_lock_blocks_no_read_and_a_write_gives_up_or_is_interrupted(user):
    with closing(sqlite3.connect(ledger(user), isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        interrupted = user.start("pm", "create", "B", stderr=subprocess.PIPE)
        assert user.pm("list")["returned"] == 1
        time.sleep(3)
        interrupted.send_signal(signal.SIGINT)
        assert (interrupted.communicate()[1], interrupted.returncode) == ("", 130)

        refusal = user.pm("create", "A", exit=5)["refusal"]

    assert (refusal["code"], refusal["retryable"]) == ("contention", True)
    assert user.pm("verify")["data"]["events"] == 1


@pytest.mark.parametrize("kept", [0, 50, 4096, 30_000])
def test_a_truncated_ledger_refuses_and_the_remedy_works(user, kept):
    user.pm("backup", "copy.db")
    os.truncate(ledger(user), kept)

    for command in (["list"], ["create", "A"], ["verify"]):
        assert "pm restore" in user.pm(*command, exit=5)["refusal"]["remedy"]

    assert ledger(user).stat().st_size == kept
    user.pm("restore", "copy.db")
    assert user.pm("verify")["data"]["events"] == 1


def test_an_answer_that_cannot_be_printed_leaves_a_write_that_replays(user):
    reader, closed_pipe = os.pipe()
    os.close(reader)
    user.run("pm", "create", "A", "--op", "a", stdout=closed_pipe, exit=141)
    os.close(closed_pipe)
    with open("/dev/full", "w") as full:
        assert "printed" in user.run("pm", "create", "B", "--op", "b", stdout=full, exit=5).stderr

    for title in "AB":
        assert user.pm("create", title, "--op", title.lower())["data"]["replayed"]
