"""Verdicts: what the evidence says of the content that is there now. They are never stored."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, Literal, NamedTuple

from memprove.rules.outcomes import Passed
from memprove.rules.task import Claim, Run, Task
from memprove.rules.watching import watches_any

ONTOLOGY = 1
"""The version of these rules."""

Word = Literal["verified", "stale", "unconfirmed", "tampered"]
_SEVERITY: Sequence[Word] = ("verified", "stale", "unconfirmed", "tampered")
_REASONS = (
    "worktree_changed",
    "environment_changed",
    "ledger_chain_invalid",
    "evidence_unavailable",
    "evidence_not_passed",
)


class Verdict(NamedTuple):
    word: Word
    reasons: tuple[str, ...] = ()


VERIFIED = Verdict("verified")
TAMPERED = Verdict("tampered", ("ledger_chain_invalid",))
UNAVAILABLE = Verdict("unconfirmed", ("evidence_unavailable",))
NOT_PASSED = Verdict("unconfirmed", ("evidence_not_passed",))


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The most severe verdict, with everyone's reasons. Nothing at all confirms nothing."""
    if not (distinct := set(verdicts)):
        return UNAVAILABLE
    reasons = {reason for verdict in distinct for reason in verdict.reasons}
    word = max((verdict.word for verdict in distinct), key=_SEVERITY.index)
    return Verdict(word, tuple(filter(reasons.__contains__, _REASONS)))


class Present(NamedTuple):
    """What a probe of the workspace can answer."""

    commit: str | None
    tree: str
    changed: Callable[[str], Iterable[str]]
    """The paths that differ from a recorded tree."""
    installed: Callable[[Mapping[str, Any]], str]
    """The fingerprint, now, of a recorded Python environment."""
    group_changed: Callable[[Run], frozenset[str]] = lambda _: frozenset()
    """The paths whose group-write bit differs from when a run was made in this worktree."""
    passed: Callable[[Run], Sequence[str]] = lambda _: ()
    """The tests that a run of this clone named as passed."""


class Ruling(NamedTuple):
    """A fact's verdict, and the runs that it rests on."""

    verdict: Verdict
    runs: tuple[Run, ...]


class Judge:
    """Rules on one Task against one probe; `present` is None if the workspace could not be read."""

    def __init__(self, task: Task, present: Present | None) -> None:
        self.task, self.present = task, present
        self._reports = {path for run in task.runs.values() for path in run.reports}
        self._history: dict[tuple[str, ...], list[Run]] = {}
        for run in task.runs.values():
            self._history.setdefault(run.command, []).append(run)
        # Thousands of facts share a few runs, so each question is answered once.
        self._drift = cache(self._find_drift)
        self._latest = cache(self._find_latest)
        self._ruling = cache(self._rule)
        self._earlier = cache(self._find_earlier)
        self._changed = cache(lambda run_id: list(self.changed(task.runs[run_id])))
        self._passed = cache(
            lambda run_id: Passed(present.passed(task.runs[run_id]) if present else ())
        )

    def changed(self, run: Run) -> Iterator[str]:
        """The files that are not as they were when the run was made. One may come twice."""
        if present := self.present:
            edited = present.changed(run.tree) if run.tree != present.tree else ()
            paths = chain(edited, present.group_changed(run))
            yield from (path for path in paths if path not in self._reports)

    def latest(self, run: Run, watch: tuple[str, ...] = ()) -> Run | None:
        """The last word of the run's command on the present content."""
        return self._latest(run.command, watch)

    def current_runs(self) -> list[Run]:
        """Each command's last word on the present content."""
        return [run for command in self._history if (run := self._latest(command, ()))]

    def run(self, run: Run, watch: tuple[str, ...] = ()) -> Verdict:
        if self.task.damage:
            return TAMPERED
        if not self.present:
            return UNAVAILABLE
        latest = self.latest(run, watch)
        failing = not run.passed_tests or (latest is not None and latest.status != "PASS")
        if drift := self._drift(run.id, watch):
            return Verdict("stale", drift + NOT_PASSED.reasons * failing)
        return NOT_PASSED if failing else VERIFIED

    def fact(self, fact: Claim) -> Ruling:
        """Any binding may verify a fact, so undoing an edit brings back the earlier evidence."""
        newest = self._ruling(fact.bindings[-1], fact.watch)
        if newest.verdict == VERIFIED or len(fact.bindings) == 1:
            return newest
        return self._earlier(fact) or newest

    def has_cases(self, runs: Sequence[Run], cases: Sequence[str]) -> bool:
        """Whether each of these tests passed in one of the runs."""
        return all(any(case in self._passed(run.id) for run in runs) for case in cases)

    def fresh_support(self, fact: Claim, cited: Sequence[Run] = ()) -> list[Run] | None:
        """Runs that verify a fact now: those cited, or else the latest of each of its commands."""
        runs = list(cited) or [self.latest(run, fact.watch) or run for run in self.fact(fact).runs]
        holds = all(self.run(run, fact.watch) == VERIFIED for run in runs)
        return runs if holds and self.has_cases(runs, fact.cases) else None

    def overall(self) -> Verdict:
        """The Task's verdict: that of its active facts together."""
        if self.task.damage:
            return TAMPERED
        return worst(self.fact(fact).verdict for fact in self.task.active("fact"))

    def unverified(self) -> list[Claim]:
        return [fact for fact in self.task.active("fact") if self.fact(fact).verdict != VERIFIED]

    def _rule(self, binding: tuple[str, ...], watch: tuple[str, ...]) -> Ruling:
        runs = tuple(self.task.runs[name] for name in binding if name in self.task.runs)
        verdicts = [self.run(run, watch) for run in runs]
        return Ruling(worst(verdicts) if len(runs) == len(binding) else TAMPERED, runs)

    def _find_earlier(self, fact: Claim) -> Ruling | None:
        rulings = (self._ruling(binding, fact.watch) for binding in reversed(fact.bindings))
        return next((ruling for ruling in rulings if ruling.verdict == VERIFIED), None)

    def _find_drift(self, run_id: str, watch: tuple[str, ...]) -> tuple[str, ...]:
        run, reasons = self.task.runs[run_id], []
        if watches_any(watch, self._changed(run_id)) if watch else any(self.changed(run)):
            reasons.append("worktree_changed")
        python = run.python
        if self.present and python and self.present.installed(python) != python["digest"]:
            reasons.append("environment_changed")
        return tuple(reasons)

    def _find_latest(self, command: tuple[str, ...], watch: tuple[str, ...]) -> Run | None:
        """A disturbed run says nothing of any content, and a bare command clears no failed test."""
        runs = (
            run
            for run in reversed(self._history[command])
            if run.status == "FAIL" or (run.counted and run.status != "DISTURBED")
        )
        return next((run for run in runs if not self._drift(run.id, watch)), None)
