"""The resume packet: every denominator, and one page of cases, gaps and excluded tuples."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field

from pm_case.operations.listings import Listed, list_cases, list_excluded, list_gaps, list_suspects
from pm_case.operations.summary import Summary, first_incomparable, summarize
from pm_case.rules.standing import Standing, compare
from pm_case.rules.tuples import size_of
from pm_case.storage import SuiteId, load
from pm_core.host import Host
from pm_core.model import Flags, Frozen, Name
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.refusal import invalid

Kind = Literal[
    "case", "gap", "excluded", "pending", "failing", "conflict", "suspect", "regressed", "fixed"
]


class PacketRequest(PageRequest):
    id: SuiteId
    kinds: Annotated[list[Kind], Flags("--kind")] = Field(
        ["case", "gap", "excluded"],
        min_length=1,
        description="The lists to page; by default case, gap and excluded.",
    )
    factors: Annotated[list[str], Flags("--factor")] = Field(
        [], max_length=1000, description="Only the gaps and excluded tuples over these factors."
    )
    against: Name | None = Field(None, description="The earlier suite, for regressed and fixed.")


class PacketRow(Frozen):
    """`id` is a case id or a tuple id. `status` is a case's result, or why a tuple is listed."""

    kind: str
    id: str | None
    status: str
    assignment: dict[str, str] | None


class Packet(Page):
    summary: Summary
    previously_returned: int
    rows: list[PacketRow]

    def cuts(self) -> int:
        return super().cuts() + 1

    def cut(self, steps: int) -> Self:
        if steps < self.cuts():
            return super().cut(steps)
        # Even one case of a very wide model can outgrow a page, which must still move on.
        one = super().cut(steps - 1) if steps > 1 else self
        return one.cut_to(
            f"Values are left out; `pm case export {self.owner_id}` prints every case whole.",
            summary=self.summary.model_copy(update=self.summary.briefly()),
            rows=[
                row.model_copy(update={"assignment": None}) if _is_wide(row) else row
                for row in one.rows
            ],
        )


def _is_wide(row: PacketRow) -> bool:
    return len(str(row.assignment)) > 1000


class _List(NamedTuple):
    total: int
    rows: Callable[[int, int], Sequence[Listed]]
    """Given how many to skip, and the most to give."""


@operation
def case_packet(host: Host, request: PacketRequest) -> Packet:
    """Resume a suite: its denominators, then a page of its cases, gaps and excluded tuples.

    Example: pm case packet suite --limit 5
    """
    with host.read() as view:
        item, suite = load(view, request.id)
        revision, earlier = item.revision, None
        if request.against:
            other, earlier = load(view, request.against, "against")
            revision += other.revision
        pager = Pager(request, revision)
        rows: list[PacketRow] = []
        total = 0
        for kind in dict.fromkeys(request.kinds):
            listing = _listing(kind, suite, earlier, request.factors)
            skip, room = max(pager.offset - total, 0), request.limit - len(rows)
            rows += (
                PacketRow(kind=kind, id=each.id, status=each.status, assignment=each.assignment)
                for each in (listing.rows(skip, room) if room and skip < listing.total else ())
            )
            total += listing.total
        return Packet(
            owner_id=item.id,
            revision=item.revision,
            summary=Summary(**summarize(suite, first_incomparable(view, item, suite))),
            previously_returned=pager.offset,
            rows=rows,
            **pager.page(total, len(rows)),
        )


def _listing(kind: Kind, suite: Standing, earlier: Standing | None, factors: list[str]) -> _List:
    among = suite.layout.factors(factors, "factors") if factors else []
    match kind:
        case "gap":
            total = size_of(suite.gaps(among)) if among else suite.gap_count
            return _List(total, lambda skip, most: list_gaps(suite, skip, most, among))
        case "excluded":
            total = size_of(suite.exclusions(among)) if among else suite.census["excluded_tuples"]
            return _List(total, lambda skip, most: list_excluded(suite, skip, most, among))
        case "suspect":
            total = list_suspects(suite, 0)[1]
            return _List(total, lambda skip, most: list_suspects(suite, skip + most)[0][skip:])
        case "regressed" | "fixed":
            if earlier is None:
                raise invalid("against", f"is needed to list {kind} cases.", "Add --against ID.")
            ids = getattr(compare(earlier, suite), kind)
        case "pending":
            ids = suite.cases("unobserved", "unresolved")
        case "failing":
            ids = suite.failing
        case "conflict":
            ids = suite.cases("conflict")
        case "case":
            ids = list(suite.statuses)
    return _List(len(ids), lambda skip, most: list_cases(suite, ids[skip : skip + most]))
