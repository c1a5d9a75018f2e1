"""`memprove rerun`: running the commands behind unverified facts again."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from memprove.evidence.child import Echo
from memprove.operations.claims import reaffirmations
from memprove.operations.running import Recorded, origin_of, run
from memprove.operations.vocabulary import TaskRequest
from memprove.problems import Problem
from memprove.quoting import numbers
from memprove.rules import checks
from memprove.rules.task import Claim, Run
from memprove.store.memory import Memory
from memprove.store.visit import Visit, Write
from pm_core.host import Host
from pm_core.result import Committed, Result

Command = tuple[str, ...]


class Reran(Result):
    runs: list[Recorded]
    reaffirmed: str
    unverified: str
    foreign: str = Field(description="Facts whose command this clone never recorded.")
    unstarted: str = Field(description="Facts whose program or working directory is gone.")


def rerun(host: Host, *, task: str | None = None, echo: Echo = (1, 2)) -> Reran:
    """Run the commands behind the facts that are not verified, and reaffirm those that pass."""
    visit, origin = Visit(host, task), origin_of(host)
    with host.read() as view:
        memory = visit.open(view)
        checks.require_unfinished(memory.task)
        needs = _needs(memory)
        own = _recorded_here(memory, set().union(*needs.values()), origin)

    runs, unstarted = [], set[Command]()
    for command, kept in own.items():
        try:
            done = run(host, cwd=kept["cwd"], echo=echo, task=visit.task_id, **kept["request"])
        except Problem as refusal:
            if refusal.code != "invalid_request":
                raise
            unstarted.add(command)
        else:
            runs.append(done)
            if done.interrupted:
                break

    reaffirmed, unverified = _reaffirm(Visit(host, visit.task_id))
    return Reran(
        owner_id=visit.task_id,
        runs=runs,
        reaffirmed=numbers(fact.number for fact in reaffirmed),
        unverified=numbers(fact.number for fact in unverified),
        unstarted=numbers(number for number, commands in needs.items() if commands & unstarted),
        foreign=numbers(number for number, commands in needs.items() if commands - own.keys()),
    )


def _needs(memory: Memory) -> dict[int, set[Command]]:
    """The commands of each fact that only a new run can verify."""
    judge = memory.judge
    facts = (fact for fact in judge.unverified() if not judge.fresh_support(fact))
    return {fact.number: {run.command for run in judge.fact(fact).runs} for fact in facts}


def _recorded_here(
    memory: Memory, wanted: set[Command], origin: str
) -> dict[Command, Mapping[str, Any]]:
    """How this clone last ran each command, in the order in which they were first run.

    That comes from its private record, never from a Task's events, which may be anyone's.
    """
    history: dict[Command, list[Run]] = {}
    for earlier in memory.task.runs.values():
        if earlier.counted and earlier.command in wanted:
            history.setdefault(earlier.command, []).append(earlier)
    own = {}
    for command, runs in history.items():
        for kept in map(memory.captured, reversed(runs)):
            if kept.get("origin") == origin and (kept["cwd"], *kept["request"]["argv"]) == command:
                own[command] = kept
                break
    return own


def _reaffirm(visit: Visit) -> tuple[list[Claim], list[Claim]]:
    """Reaffirm what can be. Returns those facts, and the rest of the unverified."""
    done: list[Claim] = []
    left: list[Claim] = []

    def decide(memory: Memory) -> Write:
        checks.require_unfinished(memory.task)
        judge = memory.judge
        facts = judge.unverified()
        support = {fact: runs for fact in facts if (runs := judge.fresh_support(fact))}
        done[:], left[:] = support, (fact for fact in facts if fact not in support)
        return Write({"reaffirm": reaffirmations(support)})

    with visit.host.read() as view:
        decide(visit.open(view))
    if done:
        visit.commit("rerun", TaskRequest(), decide, Committed)
    return done, left
