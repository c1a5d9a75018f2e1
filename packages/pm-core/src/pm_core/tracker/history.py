"""An item's events, newest first."""

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import FIELD, Change, Event, Mark, View
from pm_core.ledger.index import NO_LIMIT
from pm_core.model import Frozen, ItemId, Key
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.text import as_text, shorten
from pm_core.tracker.listing import COMMENT, LINK

_CHANGES_SHOWN = 8


class HistoryRequest(PageRequest):
    id: ItemId
    op: Key | None = Field(None, description="Only the write made under this operation key.")


class EventRow(Frozen):
    revision: str
    at: str
    author: str
    action: str
    op: str | None
    changes: str


class History(Page):
    rows: list[EventRow]


@operation
def item_history(host: Host, request: HistoryRequest) -> History:
    """List what happened to an item. `pm get ID --at REVISION` shows it as it then was.

    Example: pm history login
    """
    with host.read() as view:
        item = view.item(request.id)
        pager = Pager(request, item.revision)
        if request.op:
            keyed = [*view.receipts(item.id, request.op), *view.receipts(None, request.op)]
            found = [(view.number(event), event) for event in keyed if event.item == item.id]
            total, events = len(found), found[pager.offset : pager.offset + request.limit]
        else:
            before = pager.after.rank if pager.after else NO_LIMIT
            total = item.events
            events = list(view.history(item, before=before, limit=request.limit))
        return History(
            owner_id=item.id,
            revision=item.revision,
            rows=[_row(view, seq, event) for seq, event in events],
            **pager.page(total, [Mark(seq, "") for seq, _ in events]),
        )


def _row(view: View, seq: int, event: Event) -> EventRow:
    changes = [shorten(_described(change), 80) for change in view.changes(seq, _CHANGES_SHOWN)]
    if event.changes > _CHANGES_SHOWN:
        changes.append(f"{event.changes - _CHANGES_SHOWN} more")
    if holder := event.result.get("taken_from"):
        changes.append(f"takeover from {holder}")
    return EventRow(
        revision=event.digest,
        at=event.at,
        author=event.author,
        action=event.action,
        op=event.op,
        changes="; ".join(changes),
    )


def _described(change: Change) -> str:
    kind, key, value = change
    if value is None:
        return f"-{key}" if kind in (FIELD, LINK) else f"-{kind} {key}"
    if kind == FIELD:
        return f"{key}={as_text(value)}"
    if kind == COMMENT:
        return f"comment: {value['text']}"
    return f"+{key}" if kind == LINK else f"+{kind} {key}"
