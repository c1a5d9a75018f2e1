"""One step past each limit in memprove's guide, under a cap on memory and CPU time."""

import json
import os

import pytest

from support.installs import Shell
from support.limits import capped, refuses

STATEMENT, LABEL = "x" * 4097, "x" * 257
CHECKPOINT = "checkpoint create --next n"


@pytest.fixture(scope="module")
def user(venv, tmp_path_factory):
    user = Shell(venv("memprove"), tmp_path_factory.mktemp("limits") / "work")
    user.run("memprove", "begin", "--new-task", "Task")
    return user


@pytest.mark.parametrize(
    ("line", "value", "naming"),
    [
        (f"{CHECKPOINT} --fact", STATEMENT, "4096"),
        (f"{CHECKPOINT} --fact f --case", STATEMENT, "4096"),
        ("begin --new-task T --description", STATEMENT, "4096"),
        ("decide D --rationale", STATEMENT, "4096"),
        ("end --reason", STATEMENT, "4096"),
        ("resume --pack --claims", "1," * 2048 + "1", "4096"),
        ("begin --new-task", LABEL, "256"),
        ("resume --pack --query", LABEL, "256"),
        (f"{CHECKPOINT} --fact f --watch", LABEL, "256"),
        ("decide D --op", LABEL, "256"),
        ("resume --task", LABEL, "256"),
        ("session end", LABEL, "256"),
        ("task complete --evidence", LABEL, "256"),
        ("begin --agent-name", "x" * 65, "64"),
        ("resume --pack --budget", 1_000_001, "1000000"),
        ("resume --pack --budget", 999, "1000"),
        ("run --test-cases 1000000001 --", "python", "1000000000"),
        ("task list --limit", 101, "100"),
        ("task list --cursor", "x" * 2049, "2048"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_option_past_its_limit_is_refused(user, line, value, naming):
    refuses(user, "memprove", *line.split(), value, code="invalid_input", naming=naming)


def test_a_long_client_session_is_refused(user):
    long = {"MEMPROVE_CLIENT_SESSION": "x" * 129}
    refuses(user, "memprove", "resume", env=long, code="invalid_input", naming="128")


def test_a_git_that_never_answers_is_given_up_on(shell):
    user = shell("memprove", git=True)
    user.run("git", "init", "-q")
    user.run("memprove", "begin", "--new-task", "Task")
    (user.folder / "git").write_text("#!/bin/sh\nexec sleep 700\n")
    (user.folder / "git").chmod(0o755)
    hung = {"PATH": f"{user.folder}{os.pathsep}{user.env['PATH']}"}

    command = "memprove", "task", "complete"
    refuses(user, *command, env=hung, exit=1, code="workspace_unavailable", naming="30 seconds")


def test_tests_are_counted_from_the_end_of_output_of_any_length(user):
    flood = (
        "print('5 passed in 1s'); line = 'x' * (2**20 - 1)\n"
        "for _ in range(64): print(line)\nprint('1 passed in 1s')"
    )
    command = "memprove", "run", "--test-format", "pytest", "--", "python", "-c", flood

    with open(os.devnull, "w") as nowhere:
        ran = user.run(*command, stdout=nowhere, preexec_fn=capped)

    assert "recorded PASS, 1 test case " in ran.stderr


def test_the_hook_answers_for_its_own_folder_past_a_mebibyte_of_input(user):
    event = json.dumps({"cwd": "/", "padding": "x" * (2**20 + 2**16)})

    answer = user.run("memprove", "hook", "session-start", input=event, preexec_fn=capped)

    assert "\nPack: " in answer.stdout
