"""Listing Tasks, moving them between states, and verifying the whole ledger."""

from typing import ClassVar

from memprove.operations.claims import Evidence
from memprove.operations.vocabulary import TaskWrite
from memprove.rules import checks
from memprove.rules.task import State
from memprove.store.integrity import damage
from memprove.store.items import OUTPUT, TASK, fold
from memprove.store.memory import Memory
from memprove.store.visit import Visit, Write
from memprove.workspace import Workspace
from pm_core.host import Host
from pm_core.ledger.audit import all_item_ids, audit_store
from pm_core.model import Frozen, Request
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.result import Committed, Result


class TransitionRequest(TaskWrite):
    to: State


class CompleteRequest(TaskWrite):
    evidence: Evidence = []


class Moved(Committed):
    state: State


class TaskRow(Frozen):
    id: str
    title: str
    state: State
    open_sessions: int


class TaskPage(Page):
    scope: ClassVar[str] = "project"

    rows: list[TaskRow]


class Verification(Result):
    scope: ClassVar[str] = "project"

    valid: bool
    tasks: int
    sequence: int
    head: str | None
    first_failure: str | None


def _move(memory: Memory, state: State, labels: list[str]) -> Write:
    checks.require_move(memory.task, state)
    move: dict[str, object] = {"to": state, "step": memory.task.step + 1}
    if state == "completed":
        runs = checks.check_completion(memory.judge, memory.own, list(map(memory.run, labels)))
        move["evidence"] = [run.id for run in runs]
    elif state == "cancelled":
        checks.require_authority(memory.own, "cancel the Task")
    return Write({"move": move}, {"state": state})


@operation
def transition(host: Host, request: TransitionRequest) -> Moved:
    """Move the Task to another state."""
    visit = Visit(host, request.task)
    return visit.commit("transition", request, lambda m: _move(m, request.to, []), Moved)


@operation
def complete(host: Host, request: CompleteRequest) -> Moved:
    """Complete the Task. It needs passing tests on the present content, and no stale fact."""
    visit = Visit(host, request.task)
    return visit.commit(
        "complete", request, lambda memory: _move(memory, "completed", request.evidence), Moved
    )


@operation
def list_tasks(host: Host, request: PageRequest) -> TaskPage:
    """List the project's Tasks."""
    with host.read() as view:
        ids, pager = view.ids(TASK), Pager(request, view.position()[1])
        tasks = [fold(view, name) for name in ids[pager.offset : pager.offset + request.limit]]
    rows = [
        TaskRow(id=t.id, title=t.title, state=t.state, open_sessions=len(t.open_sessions()))
        for t in tasks
    ]
    return TaskPage(rows=rows, **pager.page(len(ids), len(rows)))


@operation
def verify_ledger(host: Host, request: Request) -> Verification:
    """Recompute every record of every Task, and say which is the first that fails."""
    workspace = Workspace.of(host)
    seen = {name: workspace.recall(name) for name in workspace.notes(TASK)}
    with host.read() as view:
        tasks = {name.replace(OUTPUT, TASK) for name in all_item_ids(view)} | seen.keys()
        failures = [finding.problem for finding in audit_store(view)] + [
            f"{name}: {found}"
            for name in sorted(tasks)
            if (found := damage(view, name, seen.get(name, {})))
        ]
        sequence, head = view.position()
    first = failures[0] if failures else None
    return Verification(
        valid=not first, tasks=len(tasks), sequence=sequence, head=head, first_failure=first
    )
