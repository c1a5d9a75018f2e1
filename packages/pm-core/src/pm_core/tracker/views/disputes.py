"""What clones changed in opposed ways, side by side."""

from itertools import groupby

import orjson

from pm_core.ledger import FIELD
from pm_core.tracker.conflicts import SideRow, list_conflicts, resolve_conflict
from pm_core.tracker.details import get_item
from pm_core.ui import Redirect, Visit, WebPage, link

SIDES = 100


def conflicts(visit: Visit) -> WebPage:
    """The first disputes. Settling them brings up the rest."""
    page = list_conflicts(visit.host, visit.pick("id"), limit=SIDES)
    rows = [_whole(visit, row) for row in page.rows]
    disputes = [list(sides) for _, sides in groupby(rows, lambda row: (row.id, row.part))]
    if page.remaining:  # the last may lack a side, and nobody should choose without seeing it
        disputes = disputes[:-1] or disputes
    items = {name: get_item(visit.host, id=name) for name in {row.id for row in page.rows}}
    values = {"disputes": disputes, "items": items, "more": page.remaining}
    return WebPage("pm_core.tracker.views:conflicts.html", "Sync conflicts", values)


def _whole(visit: Visit, row: SideRow) -> SideRow:
    """A side with all of a field's text, since two may differ only in what the list leaves out."""
    kind, _, name = row.part.partition(" ")
    if kind != FIELD or not row.value.endswith("characters)"):
        return row
    value = get_item(visit.host, id=row.id, at=row.side).item[name]
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    return row.model_copy(update={"value": text})


def resolve(visit: Visit) -> Redirect:
    done = resolve_conflict(visit.host, visit.pick("id", "op", "revision", "part", "keep"))
    notice = "That was already saved." if done.replayed else "Kept. The other stays in the history."
    return Redirect(link("conflicts"), notice)
