"""How items are listed: the tracker's indexer, and the selections that read what it wrote.

Each item is in one *state*: its status, except that an open item which anyone may start is
`ready`. It is tagged with that state alone and with the state plus each *facet* (`type:Task`),
so that a list by status and one facet is counted by lookup at any size.
"""

from collections.abc import Iterator, Sequence, Set
from datetime import UTC, datetime, timedelta

from pm_core.ledger import FIELD, TRACKER, Change, Entry, Item, Selection, Text, View
from pm_core.ledger.event import chunked
from pm_core.text import folded

LINK = "link"
"""The kind of part that holds a link. Its key is `<kind> <target id>`."""
COMMENT = "comment"

READY = "ready"
TERMINAL = ("closed", "canceled")
ACTIVE = (READY, "draft", "open", "in_progress", "blocked")
STATES = (*ACTIVE, *TERMINAL)

_FACETS = ("type", "priority", "parent", "assignee", "claimed_by", "package")
_LISTED = frozenset({"status", "tags", *_FACETS})
_HEADING = frozenset({"title", "tags"})
_UNSEARCHED = frozenset({"status", "author", "created_at", *_FACETS})
_PROSE = frozenset({"description", "body", "close_reason"})
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def is_active(item: Item) -> bool:
    return item.fields.get("status") not in TERMINAL


def linked(view: View, item: Item, kind: str) -> list[str]:
    """The ids to which an item has a link of this kind."""
    return _targets(view, item.id, kind)


def blocked_by(view: View, item_id: str) -> list[str]:
    """The ids of an item's blockers, open or not."""
    return _targets(view, item_id, "blocked_by")


def waiting_for(view: View, item_id: str) -> list[str]:
    """The ids of the items that name this one as a blocker."""
    marks = view.index.select(incoming(item_id, "blocked_by"))
    return [mark.subject.partition(" ")[2] for mark in marks]


def _targets(view: View, item_id: str, kind: str) -> list[str]:
    return [key.partition(" ")[2] for key in view.keys(item_id, LINK, f"{kind} ")]


def open_blockers(view: View, item: Item) -> Iterator[str]:
    blockers = map(view.find, blocked_by(view, item.id))
    return (blocker.id for blocker in blockers if blocker and is_active(blocker))


def items(states: Sequence[str], *facets: str) -> Selection:
    """The items in any of these states that have all these facets."""
    suffixes = [f" {facet}" for facet in facets] or [""]
    return Selection(TRACKER, [[state + suffix for state in states] for suffix in suffixes])


def types_in_use(view: View) -> list[str]:
    tags = (tag for state in STATES for tag in view.index.tags(TRACKER, f"{state} type:"))
    return sorted({tag.partition(":")[2] for tag in tags})


def incoming(item_id: str, tag: str = "any") -> Selection:
    """The links to an item, of one kind or all. Each subject is `<kind> <source id>`."""
    return Selection(f"{item_id} links", [[tag]])


def index_item(view: View, item: Item, changes: Sequence[Change]) -> Iterator[Entry | Text]:
    changed = {key for kind, key, _ in changes if kind == FIELD}
    relist = not changed.isdisjoint(_LISTED)
    for kind, key, value in changes:
        if kind == COMMENT:
            yield Text(item.id, key, "", value["text"] if value else "")
        elif kind == LINK:
            link, _, target = key.partition(" ")
            listed = ("any", link) if value else ()
            yield Entry(incoming(target).scope, f"{link} {item.id}", 0, listed)
            relist = relist or link == "blocked_by"
    if relist:
        yield _entry(view, item)
        if _may_hold_or_free_others(view, item):
            yield from _waiting_entries(view, item)
    if _searched(item, changed):
        yield _text(item)


def _may_hold_or_free_others(view: View, item: Item) -> bool:
    """Whether others wait for the item, and it has ended or begun since it was last listed."""
    if not view.index.holds(incoming(item.id).scope, "blocked_by"):
        return False
    listed = view.index.entries(TRACKER, [item.id]).get(item.id)
    return is_active(item) != bool(listed and {*ACTIVE}.intersection(listed.tags))


def _waiting_entries(view: View, blocker: Item) -> Iterator[Entry]:
    """New entries for the open items whose readiness may have turned on this blocker."""
    outdated = READY if is_active(blocker) else "open"
    for names in chunked(waiting_for(view, blocker.id)):
        waiting = [item for item in map(view.find, names) if item and is_active(item)]
        listed = view.index.entries(TRACKER, names)
        for item in waiting:
            if item.id in listed and outdated in listed[item.id].tags:
                yield _entry(view, item)


def _searched(item: Item, names: Set[str]) -> Set[str]:
    """Those of these fields that a search looks in. A package's own fields are its business."""
    return names & (_HEADING | _PROSE) if "package" in item.fields else names - _UNSEARCHED


def _text(item: Item) -> Text:
    fields = item.fields
    names = sorted(_searched(item, fields.keys()) - _HEADING)
    title = " ".join([fields.get("title", ""), *fields.get("tags", ())])
    prose = (fields[name] for name in names if isinstance(fields.get(name), str))
    return Text(item.id, "", title, "\n".join(prose))


def _entry(view: View, item: Item) -> Entry:
    fields = item.fields
    state = fields.get("status", "open")
    # A package's items are continued through its own commands, which `pm context` names.
    free = state == "open" and "claimed_by" not in fields and "package" not in fields
    if free and not any(open_blockers(view, item)):
        state = READY
    facets = [f"{name}:{fields[name]}" for name in _FACETS if name in fields]
    facets += [f"tag:{folded(tag)}" for tag in fields.get("tags", ())]
    facets += [flag for flag in ("claimed_by", "package") if flag in fields]
    created_at = fields.get("created_at", item.created_at)  # an imported item brings its own
    age = (datetime.fromisoformat(created_at) - _EPOCH) // timedelta(microseconds=1)
    rank = (fields.get("priority", 2) << 59) + age
    return Entry(TRACKER, item.id, rank, [state, *(f"{state} {facet}" for facet in facets)])
