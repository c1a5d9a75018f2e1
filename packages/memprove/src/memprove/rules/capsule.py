"""The Capsule: everything that follows from one state of the ledger and one probe."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from memprove.problems import Problem
from memprove.rules import checks
from memprove.rules.task import Claim, Run, Session
from memprove.rules.verdicts import ONTOLOGY, Judge, Ruling
from pm_digest import sha256

FORMAT = 1
MOST_BASES = 16


class Action(NamedTuple):
    name: str
    refusal: str | None
    """The Problem code that the write would get."""


class Base(NamedTuple):
    """A commit that facts are bound to, and the files that differ from what their runs tested."""

    commit: str | None
    runs: list[Run]
    changed: tuple[str, ...] | None


class Rerun(NamedTuple):
    run: Run
    facts: list[int]
    already: Run | None
    """A later run of the command on which the facts can be reaffirmed now."""


class Capsule:
    def __init__(self, judge: Judge, own: Session | None) -> None:
        self.judge, self.task, self.own = judge, judge.task, own
        self.verdict = judge.overall()
        self.rulings: dict[int, Ruling] = {
            fact.number: judge.fact(fact) for fact in self.task.active("fact")
        }

    def actions(self) -> Iterator[Action]:
        latest = self.task.latest_run

        def record_fact() -> None:
            checks.check_write(self.task, self.own)
            checks.check_evidence(self.judge, [latest] if latest else [])

        yield _attempt("complete the Task", lambda: checks.check_completion(self.judge, self.own))
        yield _attempt("begin a Session", lambda: checks.check_begin(self.task, self.own))
        yield _attempt("record a fact" + (f" on {latest.label}" if latest else ""), record_fact)

    def runs_of(self, claim: Claim) -> tuple[Run, ...]:
        return self.judge.fact(claim).runs

    def bases(self, facts: list[Claim]) -> tuple[list[Base], int]:
        """The bases of these facts' newest runs, and how many runs were left uncompared."""
        runs = {run.number: run for fact in facts for run in self.runs_of(fact)}
        present = self.judge.present
        by_tree: dict[object, list[Run]] = {}
        for _, run in sorted(runs.items()):
            modes = present and present.group_changed(run)
            by_tree.setdefault((run.commit, run.tree, modes), []).append(run)
        groups = list(by_tree.values())
        bases = [
            Base(g[0].commit, g, tuple(sorted({*self.judge.changed(g[0])})) if present else None)
            for g in groups[-MOST_BASES:]
        ]
        return bases, sum(map(len, groups[:-MOST_BASES]))

    @cached_property
    def reruns(self) -> list[Rerun]:
        """For each command behind a fact that is not verified, what it would confirm."""
        found: dict[object, Rerun] = {}
        supports: dict[object, list[Run] | None] = {}  # thousands of facts share one
        for fact in () if self.task.damage else self.judge.unverified():
            if (key := (id(self.rulings[fact.number]), fact.watch, fact.cases)) not in supports:
                supports[key] = self.judge.fresh_support(fact)
            fresh = supports[key]
            for run in fresh or self.runs_of(fact):
                group = run.id if fresh else run.command
                rerun = found.setdefault(group, Rerun(run, [], run if fresh else None))
                rerun.facts.append(fact.number)
        return list(found.values())

    def gaps(self) -> list[str]:
        task = self.task
        conditions = {
            "no_checkpoint": not any(c.kind == "next_action" for c in task.claims.values()),
            "no_verified_fact": not self.rulings and not task.damage,
            "record_integrity": task.damage,
            "workspace_unavailable": not self.judge.present and not task.damage,
        }
        return [code for code, holds in conditions.items() if holds]

    @cached_property
    def document(self) -> dict[str, Any]:
        """The JSON form. It is the same for every reader, so it has no `Can:` lines."""
        task, present = self.task, self.judge.present
        body = {
            "format": FORMAT,
            "ontology": ONTOLOGY,
            "sequence": task.sequence,
            "probe": present and {"head": present.commit, "content": present.tree},
            "task": {
                "id": task.id,
                "title": task.title,
                "description": task.description,
                "state": task.state,
            },
            "verdict": self.verdict.word,
            "reasons": list(self.verdict.reasons),
            "damage": task.damage,
            "sessions": [vars(session) for session in task.sessions.values()],
            "runs": [run._asdict() for run in task.runs.values()],
            "claims": list(map(self._claim, task.claims.values())),
            "gaps": self.gaps(),
        }
        # With these ASCII keys and no floats, sorted orjson is RFC 8785, at a tenth of the cost.
        return body | {"capsule_digest": sha256(orjson.dumps(body, option=orjson.OPT_SORT_KEYS))}

    def _claim(self, claim: Claim) -> dict[str, Any]:
        ruling = self.rulings.get(claim.number)
        members = {
            "number": claim.number,
            "id": claim.id,
            "kind": claim.kind,
            "text": claim.text,
            "standing": claim.standing,
            "session": claim.session and claim.session.number,
            "evidence": [run.number for run in (ruling.runs if ruling else self.runs_of(claim))],
        }
        if ruling:
            members["verdict"], members["reasons"] = ruling.verdict
        if claim.successor:
            members["superseded_by"] = claim.successor.number
        if claim.rationale or claim.watch or claim.cases or claim.withdrawal:
            details = ("rationale", "watch", "cases", "withdrawal")
            members |= {name: value for name in details if (value := getattr(claim, name))}
        return members


def _attempt(name: str, check: Callable[[], object]) -> Action:
    try:
        check()
    except Problem as refusal:
        return Action(name, refusal.code)
    return Action(name, None)
