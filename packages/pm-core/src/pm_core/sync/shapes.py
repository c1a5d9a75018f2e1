"""What the tracker's own parts must be for every read to work.

A request cannot make any other shape. A bundle or an imported file can, and is held to these.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from pm_core.ledger import FIELD, Change
from pm_core.tracker.listing import COMMENT, LINK, READY, STATES

MAX_NAME = 400
"""Characters in what items are listed by. At four bytes each, PostgreSQL can index them."""

Check = Callable[[Any], bool]


def is_text(value: object) -> bool:
    return isinstance(value, str)


def is_name(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value and len(value) <= MAX_NAME


def is_time(value: Any) -> bool:
    try:
        return datetime.fromisoformat(value).tzinfo is not None
    except (TypeError, ValueError):
        return False


def list_of(check: Check) -> Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


FIELDS: Mapping[str, Check] = {
    **dict.fromkeys(("type", "assignee", "claimed_by", "parent", "package"), is_name),
    "title": is_text,
    "status": lambda value: value in STATES and value != READY,
    "priority": lambda value: type(value) is int and 0 <= value <= 4,
    "tags": list_of(is_name),
    "created_at": is_time,
}


def well_shaped(change: Change) -> bool:
    kind, key, value = change
    if value is None:
        return True
    if kind == FIELD:
        return key not in FIELDS or FIELDS[key](value)
    if kind == COMMENT:
        members = ("author", "at", "text")
        return isinstance(value, dict) and all(is_text(value.get(name)) for name in members)
    return kind != LINK or (isinstance(value, dict) and bool(value) and key.count(" ") == 1)
