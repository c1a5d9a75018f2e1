"""Noticing that a Task's records were edited, or cut off the end of the ledger."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from memprove.store.items import outputs_of
from memprove.workspace import Workspace
from pm_core.ledger import View
from pm_core.ledger.audit import audit_history
from pm_core.ledger.reaudit import Mark, mark_sound, sound_since

MARK_EVERY = 100
"""How many events are recomputed on each read before they are marked as sound."""


def audit(view: View, item_id: str) -> str | None:
    """The first thing wrong with an item, from recomputing all of it."""
    for found in audit_history(view, item_id):
        return f"event {found.event}: {found.problem}" if found.event else found.problem
    return None


def audit_from_mark(workspace: Workspace, view: View, item_id: str) -> str | None:
    """The same, but a long history that was found sound before is only hashed."""
    name, mark = f"sound-{item_id}", None
    with suppress(TypeError, ValueError, AttributeError):  # no note, or a damaged one
        noted = Mark(**workspace.recall(name))
        mark = noted if sound_since(view, item_id, noted) else None
    if not mark and (found := audit(view, item_id)):
        return found
    sql = "SELECT count(*) FROM events WHERE item = ? AND seq > ?"
    if view.session.rows(sql, (item_id, mark.seq if mark else 0))[0][0] >= MARK_EVERY:
        workspace.keep_if_possible(name, **mark_sound(view, item_id)._asdict())
    return None


def damage(
    view: View,
    task_id: str,
    seen: Mapping[str, Sequence[str]],
    examine: Callable[[View, str], str | None] = audit,
) -> str | None:
    """What is wrong with a Task's items, given the heads that this workspace saw before."""
    for item_id in (task_id, outputs_of(task_id)):
        heads = seen.get(item_id, ())
        if item_id != task_id and not heads and not view.heads(item_id):
            continue  # nothing has been run in this clone
        if found := examine(view, item_id):
            return found
        sql = "SELECT 1 FROM events WHERE digest = ? AND item = ?"
        if not all(view.session.rows(sql, (head, item_id)) for head in heads):
            return "events that this workspace saw were cut off the end of the ledger"
    return None


def witness(workspace: Workspace, view: View, task_id: str, seen: Mapping[str, Any]) -> None:
    """Remember how far a sound Task goes, so that cutting it short is noticed."""
    heads = {name: list(view.heads(name)) for name in (task_id, outputs_of(task_id))}
    if heads != seen:
        workspace.keep_if_possible(task_id, **heads)
