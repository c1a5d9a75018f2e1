"""The names of a Task's items and parts, and reading its records."""

import orjson

from memprove.rules.task import Task
from pm_core.ledger import View
from pm_core.ledger.event import Event
from pm_core.ledger.provider import MAX_CHANGES
from pm_core.refusal import Unavailable

TASK, OUTPUT = "task-", "output-"
RECORD, TREE, BUCKET, CAPTURE = "record", "tree", "bucket", "capture"

_NO_TIME = "0000-00-00T00:00:00Z"


def no_index(*_: object) -> tuple[()]:
    """A Task is read whole, to verify it, so nothing is derived ahead of time."""
    return ()


def outputs_of(task_id: str) -> str:
    return OUTPUT + task_id.removeprefix(TASK)


def fold(view: View, task_id: str, *, audited: bool = False) -> Task:
    """A Task from those of its records that can be read, in ledger order."""
    task = Task(task_id)
    for seq, stored, header, data in view.session.stream(
        "SELECT e.seq, e.digest, e.header, c.data FROM events e"
        f" LEFT JOIN changes c ON c.id = e.seq * {MAX_CHANGES} WHERE e.item = ? ORDER BY e.seq",
        (task_id,),
    ):
        task.sequence = seq
        try:
            if audited and b"\0" not in data:  # a NUL is what an erasure leaves
                task.apply(orjson.loads(data), orjson.loads(header)["at"])
            else:
                event = Event.checked(stored, header)
                task.apply(next(view.changes(seq, limit=1)).value, event.at if event else _NO_TIME)
        except (Unavailable, StopIteration, LookupError, TypeError, ValueError, AttributeError):
            task.damage = task.damage or f"event {seq}: its record cannot be read"
    return task
