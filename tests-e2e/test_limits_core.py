"""One step past each limit in docs/tracker.md and docs/answers.md."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.installs import Shell
from support.limits import refuses, sparse_file

PROSE = "x" * 1_000_001


def several(option, count, value="n{}"):
    return [f"{option}={value.format(number)}" for number in range(count)]


@pytest.fixture(scope="module")
def user(venv, tmp_path_factory):
    user = Shell(venv("pm-screen"), tmp_path_factory.mktemp("limits") / "work")
    user.pm("init")
    user.pm(
        "create", "Full", "--id", "a", *several("--tag", 256), *several("--field", 256, "n{}=x")
    )
    return user


def words(text):
    """A text as several arguments, since one holds at most 128 KiB."""
    return [text[start : start + 99_999] for start in range(0, len(text), 100_000)]


LIMITS = {
    "id": (["create", "A", "--id", "x" * 97], "96"),
    "title": (["create", "x" * 501], "500"),
    "comment": (["comment", "a", *words(PROSE)], "1000000"),
    "reason": (["close", "a", *words(PROSE)], "1000000"),
    "tag": (["create", "A", "--tag", "x" * 97], "96"),
    "type": (["create", "A", "--type", "x" * 97], "96"),
    "assignee": (["create", "A", "--assignee", "x" * 97], "96"),
    "author": (["create", "A", "--author", "x" * 97], "96"),
    "tags": (["create", "A", *several("--tag", 257)], "256"),
    "tags added": (["update", "a", "--add-tags", "more"], "256"),
    "field name": (["create", "A", "--field", f"{'x' * 65}=x"], "64"),
    "fields": (["create", "A", *several("--field", 257, "n{}=x")], "256"),
    "fields added": (["update", "a", "--field", "more=x"], "256"),
    "blockers": (["create", "A", *several("--blocked-by", 1001)], "1000"),
    "operation key": (["create", "A", "--op", "x" * 257], "256"),
    "search": (["search", "x" * 1001], "1000"),
    "page": (["list", "--limit", 101], "100"),
    "cursor": (["list", "--cursor", "x" * 2049], "2048"),
    "depth": (["screen", "assess", "--input", "[" * 65 + "]" * 65], "64"),
    "integer": (["screen", "assess", "--input", f"[{2**53}]"], "9,007,199,254,740,991"),
}


@pytest.mark.parametrize(("arguments", "naming"), LIMITS.values(), ids=LIMITS)
def test_a_request_past_a_limit_refuses(user, arguments, naming):
    refuses(user, "pm", *arguments, code="invalid_input", naming=naming)


@pytest.mark.parametrize("field", ["description=text", "body=text", "fields={'note': text}"])
def test_prose_too_long_for_a_command_line_refuses_in_python(user, field):
    script = (
        f"import pm_core, sys\ntext = 'x' * {len(PROSE)}\n"
        f"try: pm_core.PmClient().create('A', {field})\n"
        "except pm_core.Refusal as refusal: print(refusal); sys.exit(refusal.exit_code)"
    )
    refuses(user, "python", "-c", script, code="invalid_input", naming="1000000")


def test_input_past_its_size_refuses_unread(user):
    with sparse_file(user.folder / "large.json", 2**30 + 1).open("rb") as file:
        command = ("pm", "screen", "assess", "--input", "-")
        refuses(user, *command, stdin=file, code="invalid_input", naming="1,073,741,824")


def test_settings_past_their_size_refuse(user):
    (user.folder / "other").mkdir()
    sparse_file(user.folder / "other/settings.json", 2**20 + 1)
    refuses(user, "pm", "list", "--pm-path", "other", code="invalid_input", naming="1,048,576")


def test_no_budget_lifts_the_ceiling(user):
    user.pm("comment", "a", "x" * 40_000)
    printed = user.run("pm", "get", "a", "--budget", 10**6, "--json").stdout
    assert len(printed.encode()) <= 32 * 1024
    assert not json.loads(printed)["output_complete"]


def test_a_lock_held_past_the_wait_refuses(user):
    with closing(sqlite3.connect(user.folder / ".agents/pm/ledger.db")) as rival:
        rival.execute("BEGIN IMMEDIATE")
        refuses(user, "pm", "create", "A", code="contention", naming="15 seconds", exit=5)
