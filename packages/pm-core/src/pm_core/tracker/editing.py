"""Creating items and changing their fields."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft, Item, View, fields
from pm_core.model import Argument, FieldName, Flags, Name, OpKey, Request
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_core.result import Committed
from pm_core.text import folded
from pm_core.tracker.graph import require_no_blocking_cycle, require_no_parent_cycle
from pm_core.tracker.owned import link_change, require_unused
from pm_core.tracker.transitions import transition
from pm_core.tracker.vocabulary import (
    MAX_TAGS,
    TYPES,
    Blockers,
    ItemWrite,
    Priority,
    Prose,
    Status,
    Tags,
    Title,
    Word,
    known_type,
    types_of,
)
from pm_digest import Json

MAX_FIELDS = 256
_OPTIONAL = frozenset({"description", "body", "parent", "assignee", "tags"})
_RESERVED = _OPTIONAL | {
    *("id", "title", "type", "status", "priority", "claimed_by", "close_reason", "package"),
    *("author", "created_at", "updated_at", "revision"),
}


class _Editable(Request):
    description: str | None = Field(None, max_length=1_000_000, description="A short account.")
    body: str | None = Field(None, max_length=1_000_000, description="Longer text.")
    parent: Name | None = Field(None, description="The parent item's id.")
    assignee: Word | None = Field(None, description="Who should do it; this is not a claim.")
    fields: Annotated[dict[FieldName, Prose], Flags("--field")] = Field(
        default_factory=dict, description="A field of your own, as NAME=VALUE."
    )


class CreateRequest(_Editable):
    title: Annotated[Title, Argument(words=True), Flags("--title")] = Field(
        description="A headline."
    )
    id: Name | None = Field(None, description="An id of your choice; by default a random one.")
    type: Word = Field("Task", description=f"{', '.join(TYPES)}, or one in the settings.")
    status: Status = "open"
    priority: Priority = Field(2, description="0 (most urgent) to 4.")
    tags: Annotated[Tags, Flags("--tags --tag")] = Field(
        default_factory=list, description="Comma-separated."
    )
    blocked_by: Blockers = Field(
        default_factory=list, description="Items that come first, comma-separated."
    )
    op: OpKey | None = None


class UpdateRequest(_Editable, ItemWrite):
    title: Title | None = Field(None, description="A headline.")
    type: Word | None = Field(None, description="As for `pm create`.")
    status: Status | None = Field(None, description="Any but closed, which needs `pm close`.")
    priority: Priority | None = Field(None, description="0 (most urgent) to 4.")
    tags: Tags | None = Field(None, description="Replace the tags.")
    add_tags: Tags = Field([], description="Add these tags.")
    remove_tags: Tags = Field([], description="Remove these tags.")
    unset: list[FieldName] = Field([], description="Remove a field, such as parent or assignee.")


@operation
def create_item(host: Host, request: CreateRequest) -> Committed:
    """Create an item.

    Example: pm create "Fix the login timeout" --type Issue --priority 1 --tags auth
    """
    if request.status == "closed":
        raise invalid("status", "closing needs a reason.", "Create it, then run `pm close`.")

    def decide(view: View) -> Draft:
        item_id = request.id or host.new_id(view)
        require_unused(view, item_id)
        values = _edited(host, view, item_id, request)
        values |= {"status": request.status, "tags": _tidy(request.tags), "author": host.author}
        _require_room({}, values)
        links = []
        for blocker in sorted({*request.blocked_by}):
            require_no_blocking_cycle(view, item_id, view.item(blocker, "blocked_by"))
            links.append(link_change("blocked_by", blocker))
        present = {name: value for name, value in values.items() if value is not None}
        return Draft(item_id, [*fields(**present), *links])

    return host.commit("create", request, decide, Committed, item=request.id)


@operation
def update_item(host: Host, request: UpdateRequest) -> Committed:
    """Change an item's fields.

    Example: pm update login --priority 0 --add-tags security
    """
    _require_coherent(request)

    def decide(view: View) -> Draft:
        item = request.guarded(view)
        _require_tracker_fields(item, request)
        values = _edited(host, view, item.id, request)
        if request.status:
            values |= transition(item, request.status)
        values["tags"] = _retagged(item, request)
        values |= dict.fromkeys(request.unset)
        _require_room(item.fields, values)
        changed = {name: value for name, value in values.items() if item.fields.get(name) != value}
        return Draft(item.id, fields(**changed))

    return host.commit("update", request, decide, Committed, item=request.id)


def _require_coherent(request: UpdateRequest) -> None:
    given = request.identity().keys() - ItemWrite.model_fields.keys()
    if not given:
        raise invalid("input", "names no change.", "See `pm update --help` for the fields.")
    if request.status == "closed":
        raise invalid("status", "closing needs a reason.", f"Run `pm close {request.id} REASON`.")
    if not _RESERVED.isdisjoint({*request.unset} - _OPTIONAL):
        optional = ", ".join(sorted(_OPTIONAL))
        raise invalid("unset", f"of the built-in fields, only {optional} can go.")
    being_set = {*(given & _OPTIONAL), *request.fields, *(["tags"] if request.add_tags else [])}
    if not being_set.isdisjoint(request.unset):
        raise invalid("unset", "names a field that is also being set.", "Do one or the other.")
    if not set(map(folded, request.add_tags)).isdisjoint(map(folded, request.remove_tags)):
        raise invalid("remove_tags", "names a tag that is also added.", "Do one or the other.")


def _require_room(before: Mapping[str, Json], values: Mapping[str, Json]) -> None:
    """An imported item may hold more fields than the limit, and keeps them."""
    own = {name for name, value in {**before, **values}.items() if value is not None} - _RESERVED
    if len(own) > max(MAX_FIELDS, len(before.keys() - _RESERVED)):
        raise invalid(
            "fields",
            f"an item has at most {MAX_FIELDS} of your own.",
            "Give fewer, or remove some with --unset.",
        )


def _edited(
    host: Host, view: View, item_id: str, request: CreateRequest | UpdateRequest
) -> dict[str, Json]:
    """The values that both requests give in the same way. Empty prose removes its field."""
    if not _RESERVED.isdisjoint(request.fields):
        raise invalid("fields", "names a built-in field.", "Set it with its own option.")
    values: dict[str, Json] = dict(request.fields)
    for name in ("title", "priority", "description", "body", "parent", "assignee"):
        if (value := getattr(request, name)) is not None:
            values[name] = None if value == "" else value
    if request.parent:
        require_no_parent_cycle(view, item_id, view.item(request.parent, "parent"))
    if request.type:
        types = types_of(host.settings)
        if not (spelling := known_type(request.type, types)):
            remedy = 'Use one of those, or add yours to "types" in .agents/pm/settings.json.'
            raise invalid("type", f"must be one of {', '.join(types[:40])}.", remedy)
        values["type"] = spelling
    return values


def _require_tracker_fields(item: Item, request: UpdateRequest) -> None:
    """A package's item keeps its type, and whatever other fields the package gave it."""
    own = {*request.fields, *request.unset} - _OPTIONAL
    if "package" in item.fields and (request.type or own):
        raise invalid(
            "type" if request.type else "fields",
            f"this item belongs to `pm {item.fields['package']}`.",
            "Change only its title, description, body, status, priority, tags, parent or assignee.",
        )


def _retagged(item: Item, request: UpdateRequest) -> list[str] | None:
    tags = item.fields.get("tags", []) if request.tags is None else request.tags
    removed = set(map(folded, request.remove_tags))
    kept = _tidy([tag for tag in [*tags, *request.add_tags] if folded(tag) not in removed])
    if kept and len(kept) > max(MAX_TAGS, len(tags)):
        raise invalid("add_tags", f"an item has at most {MAX_TAGS} tags.", "Remove some first.")
    return kept


def _tidy(tags: list[str]) -> list[str] | None:
    """Sort tags, and keep the first of those that differ only in letter case."""
    return sorted({folded(tag): tag for tag in reversed(tags)}.values()) or None
