"""Keeping withheld values out of a tracker altogether.

A request is divided before it runs, by the names of its fields and never by their values. The
agent's ledger is built from the public parts alone, so two recipes that differ only in withheld
values build the same bytes: no result, ranking, revision, cursor or refusal can tell them apart.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pm_episodes.contracts.paths import Steps, below

ITEMS = "items"
COMMENTS = "comments"
_OPTIONAL = ("description", "body", "assignee", "tags")
_TAG_EDITS = ("add_tags", "remove_tags")
_ADDRESS = frozenset({"id", "op", "revision"})


class Divided(NamedTuple):
    """A request's public part (None if nothing is left to run), and the rest, without its id."""

    public: Mapping[str, Any] | None
    withheld: Mapping[str, Any] = {}


def divide(action: str, request: Mapping[str, Any], withheld: Sequence[Steps]) -> Divided:
    """Divide a request for `create`, `update` or `comment`. Any other is public."""
    item = request.get("id")
    patterns = below(withheld, ITEMS, item if isinstance(item, str) else "")
    if not patterns or action not in ("create", "update", "comment"):
        return Divided(request)

    def hidden(name: object) -> bool:
        return () in below(patterns, str(name))

    if () in patterns or (action == "comment" and hidden(COMMENTS)):
        return Divided(None, {k: v for k, v in request.items() if k not in _ADDRESS})
    public, secret = dict(request), {}
    for name in (*_OPTIONAL, *_TAG_EDITS):
        if name in public and hidden("tags" if name in _TAG_EDITS else name):
            secret[name] = public.pop(name)
    for name in ("fields", "unset"):  # these name the fields that they change
        given = request.get(name)
        if isinstance(given, dict | list) and any(map(hidden, given)):
            secret[name], public[name] = _partition(given, hidden)
            if not public[name]:
                del public[name]
    if not secret:
        return Divided(request)
    return Divided(None if action == "update" and public.keys() <= _ADDRESS else public, secret)


def _partition(given: Any, hidden: Callable[[object], bool]) -> list[Any]:
    sides = [[name for name in given if hidden(name) == side] for side in (True, False)]
    return [{n: given[n] for n in side} for side in sides] if isinstance(given, dict) else sides


def set_aside(vault: dict[str, Any], part: Mapping[str, Any], valid: Mapping[str, Any]) -> None:
    """Apply a request's withheld part to its item's entry, with the values as validated."""
    values = {name: valid[name] for name in part if valid[name] is not None}
    if "text" in values:
        vault.setdefault(COMMENTS, []).append(values)
        return
    tags = {*values.pop("tags", vault.get("tags", ())), *values.pop("add_tags", ())}
    tags -= {*values.pop("remove_tags", ())}
    own = {
        name: value for name, value in values.pop("fields", {}).items() if name in part["fields"]
    }
    gone = [name for name in values.pop("unset", ()) if name in part["unset"]]
    vault |= {**values, **own, "tags": sorted(tags)}
    for name in gone + [name for name, value in vault.items() if value in ("", [])]:
        vault.pop(name, None)
