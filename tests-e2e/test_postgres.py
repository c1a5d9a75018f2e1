"""The installed packages on a PostgreSQL server."""

import inspect
import runpy
import subprocess
from contextlib import ExitStack

import psycopg
import pytest

from support.data import ROOT
from support.pages import run_examples
from support.postgres import running_server

WRITERS, WRITES = 32, 12
WRITER = f"""
import sys, time
from pm_core import PmClient, Refusal

name, pm = sys.argv[1], PmClient()
print("ready", flush=True)
sys.stdin.readline()
for n in range({WRITES}):
    item, text = f"i{{n % 4}}", f"{{name}}-{{n}}"
    while True:
        try:
            done = pm.comment(item, text, op=text)
            break
        except Refusal as refusal:
            assert refusal.code in ("server_unreachable", "outcome_unknown"), refusal
            print("refused", flush=True)
            time.sleep(0.5)
    print(done.committed_revision, flush=True)
"""
HISTORY = """
from pm_core import create_directory_host

with create_directory_host().read() as view:
    for item in map(view.item, view.ids()):
        print(*(event.digest for _, event in view.history(item) if event.op))
        print(*(part.value["text"] for part in view.parts(item, "comment")))
"""


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
        yield running


@pytest.fixture
def on_server(shell, server):
    def open_shell(*_, git=False):
        user = shell(
            "pm-core[postgres]", "pm-screen", "pm-case", "pm-episodes", "memprove", git=git
        )
        user.env["PM_DATABASE_URL"] = server.url
        return user

    return open_shell


def test_32_writers_and_a_killed_server_lose_no_write_and_apply_none_twice(on_server, server):
    user = on_server()
    user.pm("init")
    for number in range(4):
        user.pm("create", "Shared", "--id", f"i{number}")
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        writers = []
        for number in range(WRITERS):
            writer = stack.enter_context(user.start("python", "-c", WRITER, f"w{number}", **pipes))
            stack.callback(writer.kill)
            writers.append(writer)
        assert {writer.stdout.readline() for writer in writers} == {"ready\n"}
        for writer in writers:
            writer.stdin.close()
        printed = [writer.stdout.readline().strip() for writer in writers[:4] for _ in range(2)]
        server.kill()
        server.start()
        printed += [line for writer in writers for line in writer.stdout.read().split()]
        assert {writer.wait() for writer in writers} == {0}

    assert "refused" in printed, "the server must die while they are writing"
    acknowledged = [line for line in printed if line != "refused"]
    texts = [f"w{number}-{n}" for number in range(WRITERS) for n in range(WRITES)]
    assert sorted(user.run("python", "-c", HISTORY).stdout.split()) == sorted(acknowledged + texts)
    assert user.pm("verify")["data"]["events"] == 4 + WRITERS * WRITES


@pytest.mark.parametrize(
    ("module", "flow"),
    [
        ("screen", "a_spelled_out_definition_is_assessed_and_each_refusal_has_its_exit_status"),
        ("screen", "three_overlapping_exports_end_in_a_prisma_diagram_that_adds_up"),
        ("case", "an_agent_that_remembers_nothing_finishes_a_suite"),
        ("case", "of_writers_at_one_revision_exactly_one_wins"),
    ],
)
def test_a_packages_own_flow_passes_on_the_server(on_server, module, flow):
    tests = runpy.run_path(ROOT / f"tests-e2e/test_{module}.py")
    user = inspect.unwrap(tests["user"])(on_server)
    tests[f"test_{flow}"](user)
    assert user.pm("verify")["data"]["valid"]
    assert not list(user.folder.rglob("ledger.db"))


@pytest.mark.parametrize(
    ("module", "flow"),
    [
        ("memprove", "a_task_goes_from_begin_to_complete"),
        ("episodes", "tasks_and_digests_are_the_same_in_any_process_zone_and_locale"),
    ],
)
def test_a_package_with_ledgers_of_its_own_leaves_the_server_alone(on_server, server, module, flow):
    def beside_a_tracker(*_, git=False):
        user = on_server(git=git)
        user.pm("init")
        written.append(next_transaction())
        return user

    def next_transaction():
        """The server numbers each transaction that writes anything."""
        with psycopg.connect(server.url) as connection:
            return connection.execute("SELECT pg_snapshot_xmax(pg_current_snapshot())").fetchone()

    written = []
    tests = runpy.run_path(ROOT / f"tests-e2e/test_{module}.py")
    tests[f"test_{flow}"](inspect.unwrap(tests["user"])(beside_a_tracker))

    assert written == [next_transaction()]


def test_the_screening_guide_runs_on_the_server(on_server):
    assert "included" in run_examples(ROOT / "docs/screen.md", on_server(git=True))[1]


def test_without_its_extra_the_server_is_refused_with_a_remedy(shell, server):
    refused = shell("pm-core").pm("init", env={"PM_DATABASE_URL": server.url}, exit=5)
    assert "psycopg" in refused["refusal"]["remedy"]
