"""The rules that keep blocking links and parents free of cycles."""

from collections.abc import Callable, Iterable, Iterator

from pm_core.ledger import Item, View
from pm_core.refusal import Conflict
from pm_core.tracker.listing import STATES, blocked_by, items, waiting_for

Neighbours = Callable[[str], Iterable[str]]


def walk(start: str, neighbours: Neighbours) -> Iterator[str]:
    """`start`, and all that can be reached from it, each once."""
    seen, pending = {start}, [start]
    while pending:
        yield (node := pending.pop())
        fresh = set(neighbours(node)) - seen
        seen |= fresh
        pending += sorted(fresh)


def reaches(start: str, goal: str, successors: Neighbours) -> bool:
    """Whether `goal` is `start` or can be reached from it."""
    return goal in walk(start, successors)


def has_path(start: str, goal: str, successors: Neighbours, predecessors: Neighbours) -> bool:
    """As `reaches`, from both ends at once, so that it costs what the smaller side does."""
    steps = zip(walk(goal, predecessors), walk(start, successors), strict=False)
    return any(behind == start or ahead == goal for behind, ahead in steps)


def require_no_blocking_cycle(view: View, item_id: str, blocker: Item) -> None:
    view.guard_all("blockers")
    if has_path(
        blocker.id,
        item_id,
        lambda name: blocked_by(view, name),
        lambda name: waiting_for(view, name),
    ):
        raise _cycle("block itself")


def require_no_parent_cycle(view: View, item_id: str, parent: Item) -> None:
    def parents(name: str) -> Iterable[str]:
        found = view.find(name)
        return [found.fields["parent"]] if found and "parent" in found.fields else ()

    def children(name: str) -> Iterable[str]:
        return (mark.subject for mark in view.index.select(items(STATES, f"parent:{name}")))

    view.guard_all("parents")
    if has_path(parent.id, item_id, parents, children):
        raise _cycle("be its own ancestor")


def _cycle(consequence: str) -> Conflict:
    return Conflict(
        "cycle",
        f"That would make an item {consequence}. Nothing was written.",
        "Remove a link of the cycle with `pm unlink`; `pm get ID` shows an item's links.",
    )
