"""Choosing a Task, opening it, and appending to it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from memprove.evidence.probe import Probe, probe
from memprove.problems import no_task, problem
from memprove.rules.task import Task
from memprove.store.integrity import audit_from_mark, damage, witness
from memprove.store.items import CAPTURE, RECORD, TASK, fold, no_index, outputs_of
from memprove.store.memory import Memory
from memprove.workspace import Workspace
from pm_core.host import Host
from pm_core.ledger import Change, Draft, Intent, View
from pm_core.model import Request
from pm_core.result import Committed
from pm_digest import Json

Answer = TypeVar("Answer", bound=Committed)


class Write(NamedTuple):
    """What a write has decided: its record, what it answers, and any further parts."""

    record: Mapping[str, Any]
    result: Mapping[str, Json] = {}
    parts: Sequence[Change] = ()


class Visit:
    """One operation's dealings with one Task: by default, the workspace's current one."""

    def __init__(self, host: Host, task: str | None = None, *, new: bool = False) -> None:
        self.host, self.workspace, self.new = host, Workspace.of(host), new
        self.context = self.workspace.recall(self.workspace.context)
        self.task_id = TASK + host.ids(12) if new else self._choose(task)
        # Read before any snapshot is taken, so that it cannot be ahead of one.
        self.seen = self.workspace.recall(self.task_id)

    def _choose(self, named: str | None) -> str:
        if named is None and (
            usual := (self.context or self.workspace.recall("latest")).get("task")
        ):
            return str(usual)
        with self.host.read() as view:
            if named is None:
                found = [name for name in view.ids(TASK) if fold(view, name).state == "in_progress"]
            else:
                found = view.ids(TASK + named.removeprefix(TASK), limit=2)
        if len(found) == 1:
            return found[0]
        if named is None:
            raise no_task()
        raise problem(
            "task_not_found",
            "task: no one Task has that id.",
            "Copy an id from `memprove task list`.",
        )

    @cached_property
    def probe(self) -> Probe:
        return probe(self.workspace)

    def open(self, view: View) -> Memory:
        if self.new:
            return Memory(self, view, Task(self.task_id))
        found = damage(view, self.task_id, self.seen, partial(audit_from_mark, self.workspace))
        task = fold(view, self.task_id, audited=not found)
        task.damage = found or task.damage
        return Memory(self, view, task)

    def commit(
        self,
        action: str,
        request: Request,
        decide: Callable[[Memory], Write],
        answer: type[Answer],
    ) -> Answer:
        """Append the record that `decide` drafts. It runs again if the Task moved meanwhile."""

        def draft(view: View) -> Draft:
            view.find(self.task_id)  # what is read here is the write's guard
            memory = self.open(view)
            record, result, parts = decide(memory)
            by = {"by": memory.own.id} if memory.own else {}
            change = Change(RECORD, self.host.ids(16), {**by, **record})
            return Draft(self.task_id, [change, *parts], result)

        scope = None if self.new else self.task_id
        done = self._write(action, scope, request, draft, answer)
        with self.host.read() as view:
            if not done.replayed:
                witness(self.workspace, view, done.owner_id, self.seen)
        if not self.workspace.recall("latest"):  # a Task that came by sync is now this one's
            self.workspace.keep_if_possible("latest", task=done.owner_id)
        return done

    def capture(self, request: Request, run_id: str, captured: Json) -> None:
        item = outputs_of(self.task_id)
        draft = Draft(item, [Change(CAPTURE, run_id, captured)])
        self._write("capture", item, request, lambda _: draft, Committed)

    def _write(
        self,
        action: str,
        item: str | None,
        request: Request,
        draft: Callable[[View], Draft],
        answer: type[Answer],
    ) -> Answer:
        host = self.host
        intent = Intent(action, host.author, item, getattr(request, "op", None), request.identity())
        return host.ledger.write(
            intent, draft, answer=answer.from_receipt, index=no_index, at=host.now(), ids=host.ids
        )
