"""Changes that clones made in opposed ways: listing each side, and keeping one."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft, Event, Item, View
from pm_core.ledger.event import CREATION
from pm_core.ledger.fold import RESOLVE
from pm_core.ledger.index import NO_LIMIT
from pm_core.ledger.provider import MAX_CHANGES
from pm_core.model import Argument, Frozen, Name
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.refusal import Conflict, NotFound, invalid
from pm_core.result import Committed
from pm_core.sync.indexing import AnyIndex
from pm_core.text import as_text, shorten
from pm_core.tracker.vocabulary import ItemWrite, Word
from pm_digest import Json

_SIDES = (
    "SELECT d.item, d.kind, d.key, d.change, e.header FROM disputes d"
    f" JOIN events e ON e.seq = d.change / {MAX_CHANGES}"
)


class ConflictsRequest(PageRequest):
    id: Annotated[Name | None, Argument()] = Field(None, description="Only this item's.")


class SideRow(Frozen):
    id: str
    part: str
    side: str
    author: str
    value: str


class Conflicts(Page):
    """One row for each side. `pm export ID --at SIDE` prints the item as that side left it."""

    scope: ClassVar[str] = "tracker"

    rows: list[SideRow]


class ResolveRequest(ItemWrite):
    keep: str | None = Field(
        None, pattern="^[0-9a-f]{8,64}$", description="The side to keep, or its first 8 digits."
    )
    keep_author: Word | None = Field(None, description="Keep this author's side instead.")
    part: str | None = Field(None, description="Only this part, as `pm conflicts` names it.")


class Resolved(Committed):
    resolved: int
    remaining: int
    creation: str | None


class _Side(NamedTuple):
    item: str
    place: tuple[str, str]
    change: int
    event: Event

    @property
    def part(self) -> str:
        return "creation" if self.place == CREATION else " ".join(self.place)


@operation
def list_conflicts(host: Host, request: ConflictsRequest) -> Conflicts:
    """List each side of what clones changed in opposed ways.

    Example: pm conflicts login
    """
    with host.read() as view:
        revision = view.item(request.id).revision if request.id else view.position()[1]
        pager = Pager(request, revision)
        sides = _sides(view, request.id, request.limit, pager.offset)
        rows = [
            SideRow(
                id=side.item,
                part=side.part,
                side=side.event.digest,
                author=side.event.author,
                value=shorten(_described(view, side), 160),
            )
            for side in sides
        ]
        where, scope = _scope(request.id)
        [(total,)] = view.session.rows(f"SELECT count(*) FROM disputes d{where}", scope)
    return Conflicts(
        owner_id=request.id, revision=revision, rows=rows, **pager.page(total, len(rows))
    )


@operation
def resolve_conflict(host: Host, request: ResolveRequest) -> Resolved:
    """Keep one side of an item's conflicts. The other stays in its history.

    Example: pm resolve login --keep-author east --part "field priority"
    """
    if (request.keep is None) == (request.keep_author is None):
        raise invalid("keep", "give either --keep or --keep-author.")
    index = AnyIndex()

    def decide(view: View) -> Draft:
        item = view.item(request.id)
        item.require_revision(request.revision)
        index.require_covered(item)
        kept = list(_chosen(_sides(view, item.id), request))
        if not kept:
            raise NotFound(
                "not_found",
                "The item has no conflict with such a side. Nothing was written.",
                f"`pm conflicts {item.id}` lists the parts, sides and authors.",
            )
        return _keeping(view, item, kept)

    return host.commit(RESOLVE, request, decide, Resolved, item=request.id, index=index)


def _keeping(view: View, item: Item, kept: Sequence[_Side]) -> Draft:
    # Which creation stands decides what else is in dispute, so it is settled on its own.
    creation = kept[0].event.digest if kept[0].place == CREATION else None
    if not creation and CREATION in view.disputed(item):
        raise Conflict(
            "disputed",
            "Two items were created with this id. Nothing was written.",
            f"Keep one first: `pm resolve {item.id} --part creation --keep SIDE`.",
        )
    changes = [] if creation else [view.change(side.change) for side in kept]
    resolved = len(changes) or 1
    result: dict[str, Json] = {
        "resolved": resolved,
        "remaining": item.disputed - resolved,
        "creation": creation,
    }
    return Draft(item.id, changes, result, resolves=True)


def _chosen(sides: Sequence[_Side], request: ResolveRequest) -> Iterator[_Side]:
    for part, rivals in groupby(sides, key=lambda side: side.part):
        matches = [
            side
            for side in rivals
            if request.part in (None, part)
            and request.keep_author in (None, side.event.author)
            and side.event.digest.startswith(request.keep or "")
        ]
        if len(matches) > 1:
            raise invalid("keep", "names more than one side.", "Give --keep a whole side.")
        yield from matches


def _scope(item_id: str | None) -> tuple[str, tuple[str, ...]]:
    return (" WHERE d.item = ?", (item_id,)) if item_id else ("", ())


def _sides(view: View, item_id: str | None, limit: int = NO_LIMIT, offset: int = 0) -> list[_Side]:
    where, scope = _scope(item_id)
    rows = view.session.rows(
        f"{_SIDES}{where} ORDER BY d.item, d.kind, d.key, e.digest LIMIT ? OFFSET ?",
        (*scope, limit, offset),
    )
    return [_Side(item, (kind, key), n, Event.parse(head)) for item, kind, key, n, head in rows]


def _described(view: View, side: _Side) -> str:
    if side.place == CREATION:
        return str(view.at(view.item(side.item), side.event.digest, ())[0].fields.get("title", ""))
    value = view.change(side.change).value
    return "(removed)" if value is None else as_text(value)
