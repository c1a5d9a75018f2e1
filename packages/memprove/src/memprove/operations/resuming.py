"""Reading a Task's memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import Field

from memprove.operations.vocabulary import Label, TaskRequest
from memprove.pack import forms
from memprove.pack.ladder import DEFAULT_BUDGET, LEAST_BUDGET, MOST_BUDGET
from memprove.rules.capsule import Capsule
from memprove.rules.task import Claim, Task
from memprove.rules.verdicts import Judge
from memprove.store.integrity import witness
from memprove.store.visit import Visit
from pm_core.host import Host
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_core.result import Result


class PackRequest(TaskRequest):
    characters: int = Field(
        DEFAULT_BUDGET, ge=LEAST_BUDGET, le=MOST_BUDGET, description="The Pack's budget."
    )
    query: Label | None = Field(None, description="List only the claims that match these words.")


class ClaimsRequest(TaskRequest):
    claims: Annotated[str, Field(max_length=4096, description="Numbers and ranges: 3,5-7.")]


class TextRequest(TaskRequest):
    claims: Annotated[str, Field(max_length=4096)] | None = None
    all: bool = False


class Text(Result):
    text: str


class Resumed(Result):
    capsule: dict[str, Any]


@contextmanager
def _capsule(visit: Visit) -> Iterator[Capsule]:
    with visit.host.read() as view:
        memory = visit.open(view)
        if memory.task.damage:
            yield Capsule(Judge(memory.task, None), memory.own)
        else:
            witness(visit.workspace, view, visit.task_id, visit.seen)
            yield Capsule(memory.lenient_judge(), memory.own)


@operation
def resume(host: Host, request: TaskRequest) -> Resumed:
    """Read the whole Capsule: every Session, run and claim, with each fact's verdict now."""
    with _capsule(Visit(host, request.task)) as capsule:
        return Resumed(owner_id=capsule.task.id, capsule=capsule.document)


@operation
def read_pack(host: Host, request: PackRequest) -> Text:
    """Read the Context Pack: what is known, whether it still holds, and what to do next."""
    visit = Visit(host, request.task)
    with _capsule(visit) as capsule:
        text = forms.pack(capsule, request.characters, request.query)
    if request.query is None:
        note = {"task": visit.task_id, "sequence": capsule.task.sequence, "digest": text[-65:-1]}
        if visit.workspace.recall(visit.workspace.last_pack) != note:
            visit.workspace.keep_if_possible(visit.workspace.last_pack, **note)  # type: ignore[arg-type]
    return Text(owner_id=visit.task_id, text=text)


@operation
def read_claims(host: Host, request: ClaimsRequest) -> Text:
    """Read the full Pack lines of some claims, superseded and withdrawn ones too."""
    with _capsule(Visit(host, request.task)) as capsule:
        text = forms.chosen(capsule, _named(capsule.task, request.claims))
    return Text(owner_id=capsule.task.id, text=text)


@operation
def read_text(host: Host, request: TextRequest) -> Text:
    """Read the record as a person would: one line for each statement."""
    with _capsule(Visit(host, request.task)) as capsule:
        claims = None if request.claims is None else _named(capsule.task, request.claims)
        text = forms.for_person(capsule, claims, retired=request.all)
    return Text(owner_id=capsule.task.id, text=text)


def _named(task: Task, listed: str) -> list[Claim]:
    claims, wanted = list(task.claims.values()), set[int]()
    for piece in listed.split(","):
        found = re.fullmatch(r" *#?(\d{1,9})(?:[-–](\d{1,9}))? *", piece)
        low, high = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= low <= high <= len(claims):
            problem = f"must be numbers or ranges among the Task's {len(claims)} claims."
            raise invalid("claims", problem, "Write them as in `--claims 3,5-7`.")
        wanted.update(range(low - 1, high))
    return [claims[place] for place in sorted(wanted)]
