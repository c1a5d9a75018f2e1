"""Timing commands side by side, so that every figure is a ratio within one run."""

import itertools
import json
import random
import subprocess
from statistics import median
from typing import NamedTuple

from support.installs import Shell, build_wheels, make_venv

FLOOR = ("python", "-c", "import click, sqlite3, pydantic\nclass M(pydantic.BaseModel): x: int")

# A child's peak memory starts at its parent's size, so a small process starts and times each one.
STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print((time.perf_counter() - started) * 1000, usage.ru_maxrss / 1024, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    """The median wall time of a whole process, and its highest peak memory."""

    ms: float
    mb: float


class Bench:
    def __init__(self, scratch):
        self.scratch = scratch
        self.wheels = build_wheels(scratch / "wheels")
        self._venvs = {}
        self._numbers = itertools.count()

    def shell(self, *requirements, git=False):
        """An empty folder, with these distributions installed from their wheels."""
        if requirements not in self._venvs:
            folder = self.scratch / f"venv{len(self._venvs)}"
            self._venvs[requirements] = make_venv(folder, self.wheels, requirements)
        return Shell(self._venvs[requirements], self.scratch / f"w{next(self._numbers)}", git=git)

    def compare(self, commands, rounds=21):
        """Time `{name: (shell, argv)}` in shuffled rounds after one to warm up.

        `argv` may be a function that returns the next command line; its own time is not counted.
        """
        samples = {name: [] for name in commands}
        order, shuffle = list(commands), random.Random(0).shuffle
        for _ in range(rounds + 1):
            shuffle(order)
            for name in order:
                shell, argv = commands[name]
                samples[name].append(time_once(shell, argv() if callable(argv) else argv))
        return {
            name: Timing(median(t.ms for t in timings[1:]), max(t.mb for t in timings))
            for name, timings in samples.items()
        }

    def script(self, shell, path, *arguments):
        """Run a script with the installed distributions, and return the JSON that it prints."""
        return json.loads(shell.run("python", path, *arguments).stdout)

    def table(self, title, header, rows):
        print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        for row in rows:
            cells = (f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row)
            print(f"| {' | '.join(cells)} |", flush=True)


def time_once(shell, argv, stdout=subprocess.DEVNULL, input=None):
    done = shell.run("python", "-S", "-c", STOPWATCH, *argv, stdout=stdout, input=input)
    return Timing(*map(float, done.stderr.splitlines()[-1].split()))
