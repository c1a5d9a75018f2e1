"""The tracker's types, statuses and link kinds, and the request fields that name them."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pm_core.ledger import Item, View
from pm_core.model import ItemId, Name, OpKey, Request, Revision, trimmed
from pm_core.text import folded

TYPES = (
    *("Epic", "Feature", "Task", "Chore", "Issue", "Decision"),
    *("Event", "Reminder", "Milestone", "Meeting", "Plan"),
)
MAX_TAGS = 256
INVERSE_LINKS = {"blocks": "blocked_by", "child": "parent"}
_LINK_ALIASES = {
    "depends_on": "blocked_by",
    "related_to": "related",
    "child_of": "parent",
    "epic": "parent",
    "parent_child": "child",
    "task": "child",
}


def spelled(word: Any) -> Any:
    """Accept `In-Progress` for `in_progress`, and a few other spellings."""
    if not isinstance(word, str):
        return word
    word = word.strip().lower().replace("-", "_").replace(" ", "_")
    return {"cancelled": "canceled", **_LINK_ALIASES}.get(word, word)


def _split(values: Any) -> Any:
    """Accept `a,b` for two values."""
    values = [values] if isinstance(values, str) else values
    if isinstance(values, list) and all(isinstance(value, str) for value in values):
        parts = (part.strip() for value in values for part in value.split(","))
        return list(filter(None, parts))
    return values


Status = Annotated[
    Literal["draft", "open", "in_progress", "blocked", "closed", "canceled"],
    BeforeValidator(spelled),
]
LinkKind = Annotated[
    Literal[
        "blocks",
        "blocked_by",
        "parent",
        "child",
        "related",
        "implements",
        "verifies",
        "discovered_from",
        "supersedes",
        "incident_from",
        "recurs_from",
    ],
    BeforeValidator(spelled),
]
Word = Annotated[str, trimmed(96)]
Title = Annotated[str, trimmed(500)]
Blockers = Annotated[list[Name], Field(max_length=1000), BeforeValidator(_split)]
Tags = Annotated[list[Word], Field(max_length=MAX_TAGS), BeforeValidator(_split)]
Statuses = Annotated[list[Status], BeforeValidator(_split)]
Priority = Annotated[int, Field(ge=0, le=4)]
Prose = Annotated[str, trimmed(1_000_000)]


class ItemWrite(Request):
    """A write to an existing item, with the two optional guards."""

    id: ItemId
    op: OpKey | None = None
    revision: Revision | None = None

    def guarded(self, view: View) -> Item:
        """The item, provided that it is at the revision which the request names, if any."""
        item = view.item(self.id)
        item.require_revision(self.revision)
        return item


def types_of(settings: Mapping[str, Any]) -> list[str]:
    """The types that an item may be given."""
    return [*TYPES, *settings.get("types", ())]


def known_type(name: str, known: Iterable[str]) -> str | None:
    """A type's own spelling, given it in any letter case."""
    return next((each for each in known if folded(each) == folded(name)), None)
