"""What differs on Windows. These tests need no shell and no git, so that they run there too."""

import os
import subprocess
import sys

import pytest

import memprove
from memprove.evidence import programs
from memprove.rules.content import Tree
from pm_digest import sha256

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="It needs Windows.")


@pytest.fixture
def host(tmp_path):
    (tmp_path / "café").mkdir()
    (tmp_path / "café/run.cmd").write_bytes(b"a")
    (tmp_path / "café/run.cmd").chmod(0o644)
    with memprove.open_workspace(tmp_path) as host:
        memprove.begin(host, new_task="Task")
        yield host


def python(host, code):
    return memprove.run(host, [sys.executable, "-S", "-c", code], test_cases=1)


def test_content_has_one_digest_on_every_platform(host):
    tree = Tree.of({"café/run.cmd": f"644 {sha256(b'a')}"})
    assert memprove.resume(host).capsule["probe"]["content"] == tree.digest


def test_an_edit_that_restores_the_size_and_the_time_is_seen(host):
    edit = (
        "import os, pathlib; p = pathlib.Path('café/run.cmd'); s = p.stat(); p.write_bytes({});"
        "os.utime(p, ns=(s.st_atime_ns, s.st_mtime_ns))"
    )
    assert python(host, "pass").status == "PASS"
    assert python(host, edit.format(b"a")).touched == ["café/run.cmd"]


def test_a_swapped_folder_is_seen_and_a_scratch_file_is_not(host):
    scratch = "import os; open('café/t', 'w').close(); os.remove('café/t')"
    assert python(host, scratch).status == "PASS"
    swap = "import os; os.rename('café', 'x'); os.rename('x', 'café')"
    assert python(host, swap).touched == ["café/"]


def test_windows_finds_a_program_by_its_ending_and_never_in_the_workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "WINDOWS", True)
    (tmp_path / "bin").mkdir()
    for name in ("git.exe", "bin/git.exe", "bin/npx", "bin/npx.cmd"):
        (tmp_path / name).touch(0o755)
    environment = {"PATH": os.pathsep + str(tmp_path / "bin"), "PATHEXT": ".EXE;.CMD"}

    def command(*argv):
        return programs.command(argv, tmp_path, environment)

    assert command("git", "a b") == command("git.exe", "a b")
    assert command("git", "a b") == [str(tmp_path / "bin/git.exe"), "a b"]
    assert command("npx", "-t", "a|b", 'c"', "d e\\", "").endswith(
        'npx.cmd -t "a|b" "c""" "d e\\\\" ""'
    )
    with pytest.raises(FileNotFoundError):
        command("absent")


def test_a_hooks_command_suits_each_shell_of_windows(monkeypatch):
    monkeypatch.setattr(programs, "WINDOWS", True)
    assert programs.shell_line([r"C:\env\memprove.exe", "hook"]) == "C:/env/memprove.exe hook"


@on_windows
def test_a_batch_file_gets_its_arguments_as_they_were_given(host, tmp_path):
    (tmp_path / "say.cmd").write_text(f'@"{sys.executable}" say.py %*')
    (tmp_path / "say.py").write_text("import sys; assert sys.argv[1:] == ['a|b', 'c & d']")

    assert memprove.run(host, ["./say", "a|b", "c & d"], test_cases=1).status == "PASS"


@on_windows
def test_a_crashs_exit_status_is_passed_on(host, tmp_path):
    crash = sys.executable, "-c", "raise SystemExit(-1073741819)"
    command = [sys.executable, "-m", "memprove", "run", "--", *crash]

    assert subprocess.run(command, cwd=tmp_path).returncode == 0xC0000005
