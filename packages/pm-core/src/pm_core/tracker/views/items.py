"""Listing and searching items, and one item with its links, comments and history."""

from collections.abc import Mapping
from typing import Any

import orjson

from pm_core.sync.notices import notices
from pm_core.tracker.comments import comment_item
from pm_core.tracker.conflicts import list_conflicts
from pm_core.tracker.details import get_item
from pm_core.tracker.history import item_history
from pm_core.tracker.listing import READY, STATES
from pm_core.tracker.lists import list_items, search_items
from pm_core.ui import Redirect, Visit, WebPage, link

ROWS = 50
RECENT_EVENTS = 10
PROSE = ("description", "body", "acceptance_criteria", "close_reason")
MARGIN_CHARACTERS = 100


def home(visit: Visit) -> WebPage:
    query = visit.pick("type", "parent", "cursor") | {"limit": ROWS}
    if status := visit.get("status"):
        query |= {"all": True} if status == "all" else {"status": [status]}
    words = visit.get("words")
    page = search_items(visit.host, query, words=words) if words else list_items(visit.host, query)
    values = {
        "page": page,
        "standing": _standing(visit),
        "asked": visit.pick("words", "status", "type", "parent"),
        "statuses": [state for state in STATES if state != READY],
    }
    return WebPage("pm_core.tracker.views:list.html", "Items", values)


def item(visit: Visit) -> WebPage:
    details = get_item(visit.host, visit.pick("id", "at"))
    events = item_history(visit.host, id=details.owner_id, limit=RECENT_EVENTS)
    values = {
        "details": details,
        **_laid_out(details.item),
        "events": events,
        "at": visit.get("at"),
        "standing": _standing(visit, details.owner_id),
    }
    title = details.item.get("title", details.owner_id)
    return WebPage("pm_core.tracker.views:item.html", title, values)


def _laid_out(fields: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """An item's fields by where they are shown: as paragraphs, folded away, or in the margin."""
    prose = {name: fields[name] for name in PROSE if isinstance(fields.get(name), str)}
    nested, facts = {}, {}
    for name, value in fields.items():
        if name == "title" or name in prose:
            continue
        members = value if isinstance(value, list) else [value]
        if any(isinstance(member, dict | list) for member in members):
            nested[name] = orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
        elif isinstance(value, str) and len(value) > MARGIN_CHARACTERS:
            prose[name] = value
        else:
            facts[name] = value
    return {"prose": prose, "nested": nested, "facts": facts}


def _standing(visit: Visit, item_id: str | None = None) -> dict[str, object]:
    """What sync has to say of an item, or of the tracker."""
    disputed = list_conflicts(visit.host, id=item_id, limit=1).total
    return {"id": item_id, "notices": notices(visit.host, item_id), "disputed": disputed}


def history(visit: Visit) -> WebPage:
    events = item_history(visit.host, visit.pick("id", "cursor"), limit=ROWS)
    title = f"History of {events.owner_id}"
    return WebPage("pm_core.tracker.views:history.html", title, {"events": events})


def comment(visit: Visit) -> Redirect:
    done = comment_item(visit.host, visit.pick("id", "op", "text"))
    notice = "That comment was already saved." if done.replayed else "Comment saved."
    return Redirect(link("item", id=done.owner_id), notice)
