"""Writing and correcting claims."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from memprove.operations.vocabulary import Label, Statement, TaskWrite
from memprove.problems import problem
from memprove.quoting import numbers
from memprove.rules import checks
from memprove.rules.task import Claim, Kind, Run
from memprove.rules.watching import watches_any
from memprove.store.memory import Memory
from memprove.store.visit import Visit, Write
from pm_core.host import Host
from pm_core.model import Frozen
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_core.result import Committed

Evidence = Annotated[list[Label], Field(description="Runs: r1, r2 or last.")]
Numbers = Annotated[list[int], Field(description="Claim numbers.")]


class Note(Frozen):
    text: Statement
    evidence: Evidence = []
    supersedes: Numbers = []


class Fact(Note):
    watch: list[Label] = Field([], description="Only files that match these globs stale it.")
    cases: list[Statement] = Field([], description="Tests that must have passed in the run.")


class CheckpointRequest(TaskWrite):
    facts: list[Fact] = Field([], description="By default each cites the latest run.")
    open_items: list[Note] = []
    next: Statement = Field(description="The next action. It replaces the one before.")
    reaffirm: Numbers = []
    reaffirm_all: bool = Field(False, description="Reaffirm stale facts whose command has passed.")
    evidence: Evidence = Field([], description="Runs on which to reaffirm.")
    withdraw: Numbers = []
    withdraw_reason: Statement | None = None


class DecideRequest(TaskWrite, Note):
    rationale: Statement | None = None


class ClaimsWritten(Committed):
    claims: str = Field(description="The numbers of the new claims.")
    reaffirmed: str = ""
    unverified: str = Field("", description="Active facts that are not verified now.")


class Batch:
    """The claims and corrections of one write, checked as they are added."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.own = checks.check_write(memory.task, memory.own)
        self.claims: list[dict[str, Any]] = []
        self.named: set[int] = set()
        self._support = cache(self._supporting)

    def target(self, number: int, field: str) -> Claim:
        claim = self.memory.numbered.get(number)
        if not claim or claim.standing != "active" or number in self.named:
            raise problem(
                "invalid_request",
                f"{field}: #{number} is not an active claim of the Task, or is named twice.",
                "Take the numbers from `memprove resume --text`.",
            )
        self.named.add(number)
        return claim

    def add(self, kind: Kind, note: Note, **more: object) -> None:
        replaced = [self.target(number, "supersedes") for number in note.supersedes]
        for old in replaced:
            if old.kind == "fact" and kind != "fact":
                message = f"supersedes: only a fact can replace fact #{old.number}."
                raise problem("invalid_request", message, "Withdraw it, with a reason.")
            if old.kind != "open_item":
                checks.require_own(self.own, old, "supersede")
        members = {
            "id": self.memory.visit.host.ids(12),
            "kind": kind,
            "text": note.text,
            "evidence": [self.memory.run(label).id for label in note.evidence],
            "supersedes": [old.id for old in replaced],
        }
        self.claims.append({name: value for name, value in (members | more).items() if value})

    def add_fact(self, fact: Fact) -> None:
        runs = self._support(tuple(fact.evidence), tuple(fact.watch), tuple(fact.cases))
        self.add("fact", fact, evidence=[r.id for r in runs], watch=fact.watch, cases=fact.cases)

    def _supporting(
        self, labels: tuple[str, ...], watch: tuple[str, ...], cases: tuple[str, ...]
    ) -> list[Run]:
        memory, latest = self.memory, self.memory.task.latest_run
        runs = [memory.run(label) for label in labels] or ([latest] if latest else [])
        require_support(memory, runs, watch, cases)
        each_alone = ((glob,) for glob in watch if not glob.startswith("!"))
        if watch and not all(watches_any(g, memory.files(runs[0])) for g in {watch, *each_alone}):
            remedy = "Write each pattern as in .gitignore, from the workspace's top folder."
            raise invalid("watch", "matches no file that was tested.", remedy)
        return runs

    def numbers(self) -> str:
        first = len(self.memory.task.claims) + 1
        return numbers(range(first, first + len(self.claims)))


def require_support(
    memory: Memory, runs: Sequence[Run], watch: tuple[str, ...], cases: Sequence[str]
) -> None:
    checks.check_evidence(memory.judge, runs, watch)
    if not memory.judge.has_cases(runs, cases):
        raise problem(
            "invalid_request",
            "cases: a named test is not among those that the cited runs reported as passed.",
            "Check its name. unittest lists its tests only with -v, jest with --verbose, and "
            "vitest with --reporter=verbose.",
        )


def reaffirmations(support: dict[Claim, list[Run]]) -> list[dict[str, Sequence[str]]]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for fact, runs in support.items():
        groups.setdefault(tuple(run.id for run in runs), []).append(fact.id)
    return [{"claims": facts, "evidence": runs} for runs, facts in groups.items()]


@operation
def checkpoint(host: Host, request: CheckpointRequest) -> ClaimsWritten:
    """Record facts, open items, corrections and the next action, all or nothing."""

    def decide(memory: Memory) -> Write:
        batch, task = Batch(memory), memory.task
        for fact in request.facts:
            batch.add_fact(fact)
        for item in request.open_items:
            batch.add("open_item", item)
        withdrawn = [batch.target(number, "withdraw") for number in request.withdraw]
        for claim in withdrawn:
            checks.require_own(batch.own, claim, "withdraw")
            if claim.kind == "fact" and not request.withdraw_reason:
                raise invalid("withdraw_reason", "is required to withdraw a fact.")
        support = _reaffirmed(batch, request)
        before = [claim.id for claim in task.active("next_action")]
        batch.add("next_action", Note(text=request.next), supersedes=before)
        record = {
            "claims": batch.claims,
            "reaffirm": reaffirmations(support),
            "withdraw": withdrawn
            and {"claims": [claim.id for claim in withdrawn], "reason": request.withdraw_reason},
        }
        result = {"claims": batch.numbers(), "reaffirmed": numbers(f.number for f in support)}
        task.apply(record, host.now())
        result["unverified"] = numbers(fact.number for fact in memory.judge.unverified())
        return Write({name: value for name, value in record.items() if value}, result)

    return Visit(host, request.task).commit("checkpoint", request, decide, ClaimsWritten)


def _reaffirmed(batch: Batch, request: CheckpointRequest) -> dict[Claim, list[Run]]:
    memory, support = batch.memory, {}
    cited = [memory.run(label) for label in request.evidence]
    if cited and not (request.reaffirm or request.reaffirm_all):
        raise invalid("evidence", "must follow a statement, or go with a reaffirmation.")
    for number in request.reaffirm:
        fact = batch.target(number, "reaffirm")
        if fact.kind != "fact":
            raise problem("invalid_request", f"reaffirm: #{number} is not a fact.", "Leave it out.")
        if not (runs := memory.judge.fresh_support(fact, cited)):
            raise problem(
                "evidence_stale",
                f"reaffirm: the tests behind #{number} have not passed on the present content.",
                "Run `memprove rerun`, or cite another passing run with --evidence. If a --case "
                "test is gone or skipped, supersede or withdraw the fact.",
            )
        support[fact] = runs
    for fact in memory.judge.unverified() if request.reaffirm_all else ():
        if fact.number not in batch.named and (runs := memory.judge.fresh_support(fact, cited)):
            support[fact] = runs
    return support


@operation
def decide(host: Host, request: DecideRequest) -> ClaimsWritten:
    """Record a decision, with its rationale. It needs no run."""

    def draft(memory: Memory) -> Write:
        batch = Batch(memory)
        checks.require_authority(batch.own, "decide")
        batch.add("decision", request, rationale=request.rationale)
        return Write({"claims": batch.claims}, {"claims": batch.numbers()})

    return Visit(host, request.task).commit("decide", request, draft, ClaimsWritten)
