"""Every write of every package, under every fault.

Each story is played once, keeping a copy of the folder before each write. A fault is then tried
on that copy. The write must be whole or absent, and repeating it must finish the job.
"""

import itertools
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import pytest

from support import stories
from support.distributions import FOLDERS, ROOT
from support.faults import obey_permissions, room_for
from support.installs import Shell

STOPPING = Path(stories.__file__).with_name("stopping.py")
WRITTEN = {".db", ".json", ".md", ".pmb", ".svg", ".xlsx"}
RUNS = {"memprove run", "memprove rerun"}
NEVER_END = {"pm mcp", "pm ui", "pm episode serve", "memprove mcp serve"}


def ledgers(folder):
    return sorted(folder.rglob("ledger.db"))


def state(folder):
    """The events in each ledger, and how many finished files of each kind are in each folder."""
    found = Counter()
    for path in ledgers(folder):
        with closing(sqlite3.connect(path)) as ledger:
            assert ledger.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            [[found[path.relative_to(folder)]]] = ledger.execute("SELECT count(*) FROM events")
    for path in folder.rglob("*.*"):
        cached = "workspaces" in path.parts  # what memprove remembers of the files' hashes
        if path.is_file() and path.suffix in WRITTEN and not cached:
            assert path.stat().st_size, f"{path} is empty"
            found[path.parent.relative_to(folder), path.suffix] += 1
    return found


class Write(NamedTuple):
    user: Shell
    step: stories.Step
    copy: Path
    before: Counter
    after: Counter

    def rewind(self):
        """Put the folder back. memprove knows its own by inode, so the first one is kept."""
        folder = self.user.folder
        home, kept = folder / ".memprove", folder.with_name("kept")
        if home.exists() and not kept.exists():
            home.rename(kept)
        shutil.rmtree(folder)
        shutil.copytree(self.copy, folder)
        if home.exists():
            for path in kept.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            for path in home.iterdir():
                path.rename(kept / path.name)
            kept.replace(home)
        return folder

    def run(self, *launcher, exit=None, **options):
        return self.user.run(
            *launcher, *self.step.argv, input=self.step.input, exit=exit, **options
        )

    def state(self):
        return state(self.user.folder)

    def stop(self, signal, moment):
        """Send a signal at the nth moment of writing, and return the exit status."""
        done = self.run("python", "-P", STOPPING, int(signal), moment)
        assert self.state() <= self.before | self.after, moment
        return done.returncode

    def repeat(self):
        """Once the fault has passed, the same command leaves what one clean run leaves."""
        if self.state() != self.after or "--op" in self.step.argv:
            self.run(exit=0)
        # A run is recorded when it starts, so one that was cut short stays beside its repeat.
        extra = self.state() - self.after
        assert self.state() >= self.after and (not extra or self.step.command in RUNS), extra

    def judge(self, done, code):
        """A command either does its whole job, or refuses with this code and can be repeated."""
        if done.returncode == 0:
            assert self.state() == self.after
        else:
            assert code in done.stdout + done.stderr, done
            assert self.state() <= self.before | self.after
            self.repeat()


@pytest.fixture(scope="module")
def played(venv, tmp_path_factory):
    """Every step, and the first `Write` of each command that writes."""
    steps, writes = [], {}
    installed = venv("pm-screen[rank]", *FOLDERS.keys() - {"pm-screen"})
    for story in stories.STORIES.values():
        user = Shell(installed, tmp_path_factory.mktemp(story.__name__) / "work")

        def run(step, user=user):
            copy, before = user.folder.with_name(f"before{len(steps)}"), state(user.folder)
            shutil.copytree(user.folder, copy)
            printed = stories.play(user, step)
            steps.append(step)
            if step.writes:
                write = Write(user, step, copy, before, state(user.folder))
                # A first sync only sends; one that also takes in is another kind of write.
                takes_in = step.command == "pm sync" and write.after != before
                writes.setdefault(step.line if takes_in else step.command, write)
            else:
                assert state(user.folder) == before, step
            return printed

        stories.tell(story(user.folder, stories.TINY, "a"), run)
    return steps, list(writes.values())


@pytest.fixture
def each_write(played, subtests):
    def check_all(check):
        for write in played[1]:
            with subtests.test(write.step.command):
                write.rewind()
                check(write)

    return check_all


def test_the_stories_leave_out_no_command(played):
    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    commands = set(re.findall(r"^### `([a-z]+(?: [a-z-]+\b)+)", reference, re.MULTILINE))

    assert commands - {step.command for step in played[0]} == {*NEVER_END, "pm package install"}


def test_killed_at_each_moment_of_writing(each_write):
    def check(write):
        for moment in itertools.count(1):
            if (status := write.stop(signal.SIGKILL, moment)) == 0:
                break
            assert status == -signal.SIGKILL
            write.repeat()
            write.rewind()
        assert moment > 1, "it was never stopped"

    each_write(check)


def test_interrupted_by_ctrl_c_while_writing(each_write):
    def check(write):
        assert write.stop(signal.SIGINT, 1) == 130
        assert not list(write.user.folder.rglob("*.tmp"))
        write.repeat()

    each_write(check)


@pytest.mark.parametrize("room", [0, 33_000])
def test_on_a_full_disk(each_write, room):
    each_write(lambda write: write.judge(write.run(preexec_fn=room_for(room)), "disk_full"))


def test_in_a_read_only_folder(each_write):
    def check(write):
        paths = [*write.user.folder.glob("**/"), *ledgers(write.user.folder)]
        for path in paths:
            path.chmod(path.stat().st_mode & ~0o222)
        done = write.run(preexec_fn=obey_permissions)
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)
        assert done.returncode and write.state() == write.before
        write.judge(done, "permission_denied")

    each_write(check)


def test_with_a_truncated_ledger(each_write):
    def check(write):
        halves = {path: path.stat().st_size // 2 for path in ledgers(write.user.folder)}
        for path, size in halves.items():
            os.truncate(path, size)
        done = write.run()
        if write.step.command == "pm restore":
            assert (done.returncode, write.state()) == (0, write.after)
        elif halves and write.step.command != "pm join":
            assert done.returncode and "ledger_damaged" in done.stdout + done.stderr, done
            assert {path: path.stat().st_size for path in halves} == halves

    each_write(check)


def test_with_too_small_a_budget_nothing_is_done_unless_it_is_reported(each_write):
    def check(write):
        if write.step.argv[0] == "pm":
            small = write._replace(step=write.step._replace(line=f"{write.step.line} --budget 1"))
            assert (write.before if small.run().returncode else write.after) == write.state()

    each_write(check)


def test_into_a_closed_pipe(each_write):
    def check(write):
        reader, pipe = os.pipe()
        os.close(reader)
        with open(pipe) as _:
            done = write.run(stdout=pipe)
        assert done.returncode in (0, 141), done
        assert write.state() == write.after

    each_write(check)


def test_while_another_process_holds_the_lock(played, tmp_path, subtests):
    """They all wait at once, each in a folder of its own."""
    with ExitStack() as stack:
        waiting = []
        for number, write in enumerate(played[1]):
            at_home = write.step.command == "memprove rerun"  # it runs nothing for a copy
            folder = (
                write.rewind() if at_home else shutil.copytree(write.copy, tmp_path / str(number))
            )
            for path in ledgers(folder):
                holder = stack.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
                holder.execute("BEGIN IMMEDIATE")
            pipes = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.STDOUT,
            }
            process = stack.enter_context(write.user.start(*write.step.argv, cwd=folder, **pipes))
            process.stdin.write(write.step.input or "")
            process.stdin.close()
            waiting.append((write, folder, process))

        for write, folder, process in waiting:
            with subtests.test(write.step.command):
                said = process.stdout.read()
                if process.wait() == 0:
                    assert state(folder) == write.after
                else:
                    assert "contention" in said
                    assert state(folder) <= write.before | write.after
