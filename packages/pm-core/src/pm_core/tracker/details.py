"""One item in full, now or at an earlier revision."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Item, Part, View
from pm_core.model import Digest, Frozen, ItemId, Request
from pm_core.operation import operation
from pm_core.result import PROSE_CUTS, Result, prose_limit
from pm_core.text import shorten
from pm_core.tracker.listing import COMMENT, LINK, STATES, incoming, items

_SHOWN = 50
_FIRST = ("title", "type", "status", "priority", "claimed_by", "assignee", "tags", "parent")
_INCOMING = {"blocked_by": "blocks", "related": "related"}


class GetRequest(Request):
    id: ItemId
    at: Digest | None = Field(None, description="An earlier revision, from `pm history`.")


class ExportRequest(GetRequest):
    kind: str | None = Field(None, min_length=1)
    key: str | None = Field(None, min_length=1)


class LinkRow(Frozen):
    kind: str
    id: str
    status: str | None


class Comment(Frozen):
    author: str
    at: str
    text: str


class ItemDetails(Result):
    """The newest comments are shown. At an old revision, only the item's own links are."""

    owner_id: str
    revision: str
    item: dict[str, Any]
    children: int | None
    link_count: int
    links: list[LinkRow]
    comment_count: int
    comments: list[Comment]

    def extent(self) -> tuple[int, int]:
        return 1, self.link_count - len(self.links) + self.comment_count - len(self.comments)

    def cuts(self) -> int:
        return PROSE_CUTS

    def cut(self, steps: int) -> Self:
        characters = prose_limit(steps)
        rows = characters // 50
        fields = islice(self.item.items(), len(_FIRST) + 3 + rows)
        comments = self.comments[max(len(self.comments) - rows // 2, 0) :]
        return self.cut_to(
            _whole(self.owner_id, self.revision if self.children is None else None),
            item={name: _shortened(value, characters, rows) for name, value in fields},
            links=self.links[:rows],
            comments=[c.model_copy(update={"text": shorten(c.text, characters)}) for c in comments],
        )


def _shortened(value: Any, characters: int, rows: int) -> Any:
    if isinstance(value, list):
        return [_shortened(member, characters, rows) for member in value[:rows]]
    if isinstance(value, dict):
        return {k: _shortened(v, characters, rows) for k, v in islice(value.items(), rows)}
    return shorten(value, max(characters, 96)) if isinstance(value, str) else value


def _whole(item_id: str, at: str | None) -> str:
    return f"Not all is shown; `pm export {item_id}{f' --at {at}' if at else ''}` prints it whole."


@operation
def get_item(host: Host, request: GetRequest) -> ItemDetails:
    """Show an item with its links and comments.

    Example: pm get login
    """
    with host.read() as view:
        item = view.item(request.id)
        children: int | None = None
        if request.at:
            item, parts = view.at(item, request.at, (LINK, COMMENT))
            links = [part.key for part in parts if part.kind == LINK]
            comments = [part for part in parts if part.kind == COMMENT]
            link_count, comment_count = len(links), len(comments)
        else:
            links = list(islice(_links(view, item), _SHOWN))
            link_count = view.count_parts(item, LINK) + view.index.count(incoming(item.id))
            comments = list(view.parts(item, COMMENT, limit=_SHOWN, descending=True))[::-1]
            comment_count = view.count_parts(item, COMMENT)
            children = view.index.count(items(STATES, f"parent:{item.id}"))
        return ItemDetails(
            owner_id=item.id,
            revision=item.revision,
            item=_fields(item),
            children=children,
            link_count=link_count,
            links=[_link_row(view, link) for link in links[:_SHOWN]],
            comment_count=comment_count,
            comments=[_comment(part) for part in comments[-_SHOWN:]],
            warnings=[_whole(item.id, request.at)] * (max(link_count, comment_count) > _SHOWN),
        )


def whole_parts(view: View, request: ExportRequest) -> Iterator[Part]:
    """An item's parts with nothing cut: all of them, or those of one kind or key."""
    item, kind, key = view.item(request.id), request.kind, request.key
    if request.at:
        parts = iter(view.at(item, request.at, [kind] if kind else None)[1])
    else:
        parts = view.parts(item, kind, prefix=key or "") if kind else view.all_parts(item)
    return (part for part in parts if kind in (None, part.kind) and key in (None, part.key))


def _fields(item: Item) -> dict[str, Any]:
    first = {name: item.fields[name] for name in _FIRST if name in item.fields}
    times = {"created_at": item.created_at, "updated_at": item.updated_at}
    return {"id": item.id, **first, **times, **item.fields}


def _links(view: View, item: Item) -> Iterator[str]:
    """Each link from or to the item, as `<kind> <other id>` read from the item's side."""
    yield from (part.key for part in view.parts(item, LINK, limit=_SHOWN))
    for mark in view.index.select(incoming(item.id), limit=_SHOWN):
        kind, _, source = mark.subject.partition(" ")
        yield f"{_INCOMING.get(kind, f'incoming:{kind}')} {source}"


def _link_row(view: View, link: str) -> LinkRow:
    kind, _, other_id = link.partition(" ")
    other = view.find(other_id)
    return LinkRow(kind=kind, id=other_id, status=other.fields.get("status") if other else None)


def _comment(part: Part) -> Comment:
    return Comment(**{name: part.value[name] for name in Comment.model_fields})
