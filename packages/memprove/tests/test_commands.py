"""The command line: what it prints, and how it exits."""

import fcntl
import gc
import json
import os
import runpy
import shlex
import signal
import subprocess
import sys
import termios

import pytest

import memprove

PASSES = "run --test -- sh -c 'echo \"1 passed in 0.01s\"'"


def test_a_task_goes_from_a_run_to_completion(cli, project):
    ran = cli(PASSES)
    assert (ran.out, ran.err) == (
        "1 passed in 0.01s\n",
        "memprove: recorded PASS, 1 test case (pytest), label r1\n",
    )
    written = cli("checkpoint create --fact A --watch 'h*' --fact B --evidence last --next N").out
    assert json.loads(written)["claims"] == "#1–3"
    assert cli("decide D --rationale R --op k").out != cli("decide D --rationale R --op k").out

    project.sh("echo >> test_header.py")
    claims = json.loads(cli("resume").out)["claims"]
    assert [claim.get("verdict") for claim in claims] == ["verified", "stale", None, None]
    assert "evidence_stale" in cli("task complete", exit=1).err
    assert "reaffirmed #2; not verified: none" in cli("rerun").err
    cli("checkpoint create --reaffirm 2 --evidence r2 --withdraw 4 --next M")

    assert cli("resume --pack --claims 4").out == "#4 decision withdrawn: 「D」 because 「R」\n"
    assert cli("resume --text --claims 5").out == "#5 next action: 「M」 (from Session 1)\n"
    assert "#3 next action superseded by #5" in cli("resume --text --all").out
    assert "Query: 「fact」; 2 matches" in cli("resume --pack --budget 2000 --query fact").out
    assert json.loads(cli("task complete").out)["state"] == "completed"
    cli("end")
    assert json.loads(cli("task list").out)["rows"][0]["open_sessions"] == 0
    assert "final" in cli("begin", exit=1).err


def test_each_refusal_has_its_status_and_code_and_writes_nothing(cli):
    cli(PASSES)
    before = cli("ledger verify").out
    for status, said, line in [
        (2, "--budget:", "resume --pack --budget 999"),
        (2, "do not go together", "resume --query x"),
        (2, "0 claims", "resume --pack --claims 7"),
        (2, "must follow", "checkpoint create --watch x --next n"),
        (2, "matches no file", "checkpoint create --fact f --watch 'a\\' --next n"),
        (2, "--next", "checkpoint create"),
        (2, "`memprove --help`", "end --reason"),
        (2, "report", "run --test-format junit -- true"),
        (2, "new_task excludes", "begin --new-task T --takeover"),
        (2, "needs new_task", "begin --description D"),
        (2, "agent_name", "begin --agent-name 'a b'"),
        (1, "invalid_transition", "begin"),
        (1, "invalid_transition", "begin --new-task Another"),
        (1, "invalid_request", "session end 9 --abandoned"),
        (1, "invalid_transition", "task transition --to ready"),
        (1, "task_not_found", "sync ../shared --task nothing"),
        (1, "could not start", "run -- no-such-program"),
    ]:
        refused = cli(line, exit=status)
        assert not refused.out and said in refused.err, line

    assert cli("ledger verify").out == before


def test_run_exits_as_the_child_did_and_names_what_disturbed_it(cli):
    assert "FAIL, not a test run" in cli("run -- sh -c 'exit 7'", exit=7).err
    assert "「header.py」 changed while it ran" in cli("run -- touch header.py").err


def test_a_signal_reaches_the_child_and_is_no_pass(cli):
    script = "kill -TERM $PPID; exec sleep 60"
    assert "FAIL" in cli(f"run --test-cases 1 -- sh -c {shlex.quote(script)}", exit=143).err


def test_rerun_goes_on_past_a_command_that_cannot_start(cli, project):
    project.sh("mkdir gone")
    project.run(cwd="gone")
    project.fact()
    project.run()
    project.fact()
    project.sh("rmdir gone; echo >> header.py")

    said = cli("rerun", exit=1).err

    assert "#1 could not start" in said and "reaffirmed #3; not verified: #1" in said


def test_a_synced_clone_is_told_to_run_the_commands_itself(cli, proved, monkeypatch):
    assert json.loads(cli("sync ../shared").out)["sent"]
    proved.sh("git clone -q . ../clone; echo >> ../clone/header.py")
    monkeypatch.chdir("../clone")
    assert "task_not_found" in cli("resume", exit=1).err
    assert json.loads(cli("sync ../shared").out)["received"]

    assert "never recorded the commands of #1" in cli("rerun", exit=1).err


def test_only_a_blocked_task_is_cancelled(cli):
    cli("task transition --to cancelled", exit=1)
    cli("task transition --to blocked")
    assert json.loads(cli("task transition --to cancelled").out)["state"] == "cancelled"


def test_an_interrupt_exits_130_and_debugging_shows_the_error(cli, monkeypatch):
    monkeypatch.setenv("PM_DEBUG", "1")
    with pytest.raises(memprove.Problem):
        cli("begin")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(memprove, "resume", interrupt)
    assert not cli("resume", exit=130).out


def test_the_module_with_no_arguments_prints_help(monkeypatch, capfd):
    monkeypatch.setattr("sys.argv", ["memprove"])
    try:
        with pytest.raises(SystemExit, match="0"):
            runpy.run_module("memprove")
    finally:
        gc.unfreeze()
        gc.enable()
    assert "memprove begin --new-task" in capfd.readouterr().out


@pytest.mark.parametrize(("output", "status"), [("/dev/full", 1), ("a closed pipe", 141)])
def test_an_answer_that_cannot_be_printed_is_not_called_unwritten(project, output, status):
    reader, pipe = os.pipe()
    os.close(reader)
    with open(pipe, "wb") as closed, open("/dev/full", "wb") as full:
        done = subprocess.run(
            [sys.executable, "-m", "memprove", "decide", "Keep it."],
            cwd=project.folder,
            stdout=full if output == "/dev/full" else closed,
            stderr=subprocess.PIPE,
        )

    assert done.returncode == status and b"Nothing was written" not in done.stderr
    assert "Keep it." in project.pack()


def test_ctrl_c_at_a_terminal_reaches_the_command_once_even_with_stdin_redirected(project):
    counts = (
        "import signal, time; seen = []; signal.signal(2, lambda *_: seen.append(1));"
        "print('ready')\nwhile not seen: time.sleep(0.01)\ntime.sleep(0.3); exit(40 + len(seen))"
    )
    keyboard, terminal = os.openpty()

    def at_the_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.setsid()
        fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)

    command = [sys.executable, "-m", "memprove", "run", "--", sys.executable, "-c", counts]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "cwd": project.folder}
    with subprocess.Popen(command, preexec_fn=at_the_terminal, **options) as running:
        assert running.stdout.readline() == b"ready\n"
        os.write(keyboard, b"\x03")
    os.close(keyboard)
    os.close(terminal)

    assert running.returncode == 41
