"""What a run showed: its count of tests, its status, and which tests passed."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memprove.rules.task import Status


class Count(NamedTuple):
    """A skipped test is not counted."""

    passed: int
    failed: int
    names: Sequence[str] = ()
    """The tests that passed, where the runner named them."""


class Tests(NamedTuple):
    source: str
    """The runner, or whoever else gave the count."""
    tally: Count


def combined(counts: Sequence[Count]) -> Count:
    """The count of several runners, or of several reports."""
    names = [name for count in counts for name in count.names]
    return Count(sum(c.passed for c in counts), sum(c.failed for c in counts), names)


def reconciled(reported: Count, printed: Count) -> Count:
    """Two accounts of one run. A script may have started a runner that wrote no report."""
    names = list(dict.fromkeys([*reported.names, *printed.names]))
    return Count(max(reported.passed, printed.passed), max(reported.failed, printed.failed), names)


def status_of(tests: Tests | None, *, succeeded: bool, disturbed: bool) -> Status:
    """`tests` is None for a command that is not a test."""
    if disturbed:
        return "DISTURBED"
    if not succeeded or (tests and tests.tally.failed):
        return "FAIL"
    return "NOT_RUN" if tests and not tests.tally.passed else "PASS"


class Passed:
    """The tests that passed. A name may leave out its file, module, class or parameters."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_ending: dict[str, set[str]] = {}
        for name in map(_dotted, names):
            for spelling in (name, name.partition("[")[0]):
                self._by_ending.setdefault(_ending(spelling), set()).add(spelling)

    def __contains__(self, case: str) -> bool:
        wanted = _dotted(case)
        return any(name.endswith(wanted) for name in self._by_ending.get(_ending(wanted), ()))


def _dotted(name: str) -> str:
    return "." + re.sub(r"\.py::|::|[/\\]| > ", ".", name)


def _ending(name: str) -> str:
    return name.rpartition(".")[2]
