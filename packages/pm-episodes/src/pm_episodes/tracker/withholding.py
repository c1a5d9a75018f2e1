"""Keeping withheld values out of a tracker altogether.

A request is divided before it runs, by the names of its fields and never by their values. The
agent's ledger is built from the public parts alone, so two recipes that differ only in withheld
values build the same bytes: no result, ranking, revision, cursor or refusal can tell them apart.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pm_core.refusal import invalid
from pm_episodes.contracts.paths import Steps, below, matches
from pm_episodes.tracker.state import COMMENTS, ITEMS, field_place

_PLACES = {name: name for name in ("description", "body", "assignee", "tags")}
_PLACES |= {"add_tags": "tags", "remove_tags": "tags"}
"""The members of a `create` or an `update` that can be withheld, and where each one writes."""
_ADDRESS = frozenset({"id", "op", "revision"})


class Divided(NamedTuple):
    """A request's two parts. Either is None if it has nothing to do."""

    public: Mapping[str, Any] | None
    withheld: Mapping[str, Any] | None


def withholds_item(item: object, withheld: Sequence[Steps]) -> bool:
    """Whether the whole of an item is withheld."""
    return () in _within(item, withheld)


def divide(action: str, request: Mapping[str, Any], withheld: Sequence[Steps]) -> Divided:
    """Divide a `create`, an `update` or a `comment`. Any other request goes where its item is."""
    patterns = _within(request.get("id"), withheld)

    def hidden(place: str) -> bool:
        return () in below(patterns, place)

    if () in patterns or (action == "comment" and hidden(COMMENTS)):
        return Divided(None, request)
    if not patterns or action not in ("create", "update"):
        return Divided(request, None)
    secret = {name: request[name] for name in _PLACES if name in request and hidden(_PLACES[name])}
    public = {name: value for name, value in request.items() if name not in secret}
    for name in ("fields", "unset"):  # these name the fields that they change
        theirs, rest = _partition(request.get(name), lambda field: hidden(field_place(str(field))))
        if theirs:
            secret[name], public[name] = theirs, rest
            if not rest:
                del public[name]
    if not secret:
        return Divided(request, None)
    return Divided(None if action == "update" and public.keys() <= _ADDRESS else public, secret)


def _within(item: object, withheld: Sequence[Steps]) -> list[Steps]:
    """An item whose id is yet to be drawn is reached only by `*`."""
    return below(withheld, ITEMS, item if isinstance(item, str) else "")


def _partition(given: object, hidden: Callable[[object], bool]) -> list[Any]:
    if not isinstance(given, dict | list):
        return [None, None]
    sides = [[name for name in given if hidden(name) == side] for side in (True, False)]
    return [{n: given[n] for n in side} for side in sides] if isinstance(given, dict) else sides


def require_withheld(withheld: Sequence[Steps], public: Any, vault: Any) -> None:
    """Refuse a pattern that would hide less than it seems to, given the items on each side."""
    shown, hidden = _written(public), _written(vault)
    for index, pattern in enumerate(withheld):
        if matches(shown, pattern):
            raise invalid(
                f"withheld_fields.{index}",
                "names a value that the tracker acts on, so an agent could work it out.",
                "Withhold a whole item, or its comments, description, body, tags, assignee or a "
                "field of your own. Put an expected status in such a field.",
            )
        if not matches(hidden, pattern):
            raise invalid(
                f"withheld_fields.{index}",
                "names nothing that the recipe writes.",
                "Write it as `items.<id>.<field>`, with `*` for any id.",
            )


def _written(items: Any) -> dict[str, Any]:
    """Every item has `comments`, `links` and `parts`, but empty ones hold nothing."""
    return {
        ITEMS: {
            name: {field: value for field, value in item.items() if value not in ([], {})}
            for name, item in items.items()
        }
    }
