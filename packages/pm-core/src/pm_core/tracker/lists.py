"""Listing and searching items."""

from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, Self

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import TRACKER, Item, Selection, View
from pm_core.ledger.event import chunked
from pm_core.model import Argument, Flags, Frozen, Name, trimmed
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.text import folded
from pm_core.tracker.listing import ACTIVE, READY, STATES, items, types_in_use
from pm_core.tracker.vocabulary import Priority, Statuses, Tags, Word, known_type, types_of


class ItemRow(Frozen):
    id: str
    type: str
    status: str
    priority: int
    claimed_by: str | None
    title: str

    @classmethod
    def of(cls, item: Item) -> Self:
        given = item.fields.get
        return cls(
            id=item.id,
            type=item.type,
            status=given("status", "open"),
            priority=given("priority", 2),
            claimed_by=given("claimed_by"),
            title=given("title", ""),
        )


class ItemPage(Page):
    scope: ClassVar[str] = "tracker"

    rows: list[ItemRow]


class NextRequest(PageRequest):
    type: Word | None = Field(None, description="Of this type.")
    tags: Annotated[Tags, Flags("--tag --tags")] = Field([], description="With all these tags.")
    priority: Priority | None = Field(None, description="Of this priority, 0 to 4.")
    parent: Name | None = Field(None, description="Children of this item.")
    assignee: Word | None = Field(None, description="Assigned to this name.")

    def states(self) -> Sequence[str]:
        return [READY]


class ListRequest(NextRequest):
    status: Statuses = Field([], description="Any of these; by default all that have not ended.")
    all: bool = Field(False, description="Closed and canceled items too.")
    claimed_by: Word | None = Field(None, description="Claimed by this author.")

    def states(self) -> Sequence[str]:
        if self.status:
            return (*dict.fromkeys(self.status), *([READY] if "open" in self.status else []))
        return STATES if self.all else ACTIVE


class SearchRequest(ListRequest):
    words: Annotated[str, trimmed(1000), Argument(words=True)] = Field(description="To find.")
    status: Statuses = Field([], description="Any of these; by default all.")
    all: bool = Field(True, description="Closed and canceled items too.")


@operation
def list_items(host: Host, request: ListRequest) -> ItemPage:
    """List items, most urgent and then oldest first.

    Example: pm list --type Issue --tag auth
    """
    return _page(host, request)


@operation
def next_items(host: Host, request: NextRequest) -> ItemPage:
    """List the work that can start now: open, unblocked and unclaimed.

    Example: pm next --limit 3
    """
    return _page(host, request)


@operation
def search_items(host: Host, request: SearchRequest) -> ItemPage:
    """Find the items whose fields, or one of whose comments, hold all the words.

    Example: pm search login timeout
    """
    with host.read() as view:
        revision = view.position()[1]
        pager = Pager(request, revision)
        selection, warnings = _selection(host, view, request)
        words = [word for word in request.words.split() if any(map(str.isalnum, word))]
        found = view.index.search(list(dict.fromkeys(words))) if words else []
        if selection != items(STATES):
            found = list(_among(view, found, selection))
        shown = found[pager.offset : pager.offset + request.limit]
        rows = [ItemRow.of(view.item(name)) for name in shown]
    page = pager.page(len(found), len(rows))
    return ItemPage(revision=revision, rows=rows, warnings=warnings, **page)


def _page(host: Host, request: NextRequest) -> ItemPage:
    with host.read() as view:
        revision = view.position()[1]
        pager = Pager(request, revision)
        selection, warnings = _selection(host, view, request)
        marks = view.index.select(selection, after=pager.after, limit=request.limit)
        rows = [ItemRow.of(view.item(mark.subject)) for mark in marks]
        page = pager.page(view.index.count(selection), marks)
    return ItemPage(revision=revision, rows=rows, warnings=warnings, **page)


def _selection(host: Host, view: View, request: NextRequest) -> tuple[Selection, list[str]]:
    """The items that a request's filters name, and a warning for each that looks mistyped."""
    named = request.model_dump(include={"priority", "parent", "assignee", "claimed_by"})
    warnings = []
    if request.type:
        types = [*types_of(host.settings), *types_in_use(view)]
        named["type"] = known_type(request.type, types) or request.type
        if named["type"] not in types:
            warnings.append("type: no item has that type, and the settings do not name it.")
    if request.parent and not view.find(request.parent):
        warnings.append("parent: no item has that id.")
    facets = [f"{name}:{value}" for name, value in named.items() if value is not None]
    facets += [f"tag:{folded(tag)}" for tag in request.tags]
    return items(request.states(), *facets), warnings


def _among(view: View, ids: Sequence[str], selection: Selection) -> Iterator[str]:
    groups = [set(group) for group in selection.groups]
    for some in chunked(ids):
        entries = view.index.entries(TRACKER, some)
        for name in filter(entries.__contains__, some):
            if not any(group.isdisjoint(entries[name].tags) for group in groups):
                yield name
