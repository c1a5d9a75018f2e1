"""A tracker as recorded state: `items.<id>.<field>`, with `comments`, `links` and `parts`."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from pm_core.ledger import FIELD, View
from pm_core.tracker.listing import COMMENT, LINK
from pm_episodes.contracts.paths import LazyMapping

ITEMS = "items"
COMMENTS = "comments"


def field_place(name: str) -> str:
    """A field of the user's own that is named like one of an item's parts is at `field:<name>`."""
    return f"field:{name}" if name in (COMMENTS, "links", "parts") else name


def item_state(view: View, item_id: str) -> dict[str, Any]:
    """An item's fields, its comments in order, its links by kind, and a plugin's parts."""
    state: dict[str, Any] = {COMMENTS: [], "links": {}, "parts": {}}
    for kind, key, value, _ in view.all_parts(view.item(item_id)):
        if kind == FIELD:
            state[field_place(key)] = value
        elif kind == COMMENT:
            state[COMMENTS].append(value)
        elif kind == LINK:
            link, _, target = key.partition(" ")
            state["links"].setdefault(link, []).append(target)
        else:
            state["parts"].setdefault(kind, {})[key] = value
    return state


class _Items(Mapping[str, Any]):
    """The items as they were at reset, but for those written since."""

    def __init__(self, initial: Mapping[str, Any], written: Mapping[str, Any]) -> None:
        self.initial, self.written = initial, written

    def __getitem__(self, key: str) -> Any:
        return (self.written if key in self.written else self.initial)[key]

    def __iter__(self) -> Iterator[str]:
        yield from self.initial
        yield from (key for key in self.written if key not in self.initial)

    def __len__(self) -> int:
        return len(self.initial) + sum(key not in self.initial for key in self.written)


class TrackerState(Mapping[str, Any]):
    """A view that costs only what is read from it. `deepcopy` makes it outlast the next action."""

    def __init__(
        self, initial: Mapping[str, Any], written: Collection[str], read: Callable[[str], Any]
    ) -> None:
        self._items = _Items(initial, LazyMapping(written, read))

    def __getitem__(self, key: str) -> Any:
        return {ITEMS: self._items}[key]

    def __iter__(self) -> Iterator[str]:
        yield ITEMS

    def __len__(self) -> int:
        return 1

    def __deepcopy__(self, memo: object) -> "TrackerState":
        written = dict(self._items.written)
        return TrackerState(self._items.initial, written, written.__getitem__)
