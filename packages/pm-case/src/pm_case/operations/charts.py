"""The numbers behind two charts: coverage by pair of factors, and by the number of cases."""

from collections.abc import Iterable
from itertools import accumulate, repeat
from math import prod

from pydantic import Field

from pm_case.rules.tuples import Fan, by_factor_pair
from pm_case.storage import SuiteId, load
from pm_core.host import Host
from pm_core.model import Frozen
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest


class ChartRequest(PageRequest):
    id: SuiteId
    limit: int = Field(20, ge=1, le=1_000_000, description="Rows on a page.")


class FactorPair(Frozen):
    """The tuples that involve both factors, in four parts that do not overlap.

    `planned` ones are in a selected case but not executed, and `unplanned` ones are feasible but
    in no selected case. Single values, at strength 1, are counted with `first` equal to `second`.
    """

    first: str
    second: str
    executed: int
    planned: int
    unplanned: int
    infeasible: int


class FactorPairs(Page):
    rows: list[FactorPair]


class CurvePoint(Frozen):
    """The tuples covered by the first `cases` selected cases, and by those of them executed."""

    cases: int
    planned: int
    executed: int


class Curve(Page):
    feasible_tuples: int
    rows: list[CurvePoint]


@operation
def case_factor_pairs(host: Host, request: ChartRequest) -> FactorPairs:
    """Count executed, planned, unplanned and infeasible tuples for each pair of factors.

    `pm case packet ID --kind gap --factor A --factor B` lists one pair's gaps.

    Example: pm case pairs suite
    """
    with host.read() as view:
        item, suite = load(view, request.id)
        pager, space, names = Pager(request, item.revision), suite.layout.space, suite.layout.names

        def everything(fan: Fan) -> Iterable[int]:
            return repeat(fan.tail, prod(space.levels[factor] for factor in fan.factors))

        total = by_factor_pair(space, everything)
        infeasible = by_factor_pair(space, lambda fan: map(suite.excluded, space.stems(fan)))
        planned = by_factor_pair(space, lambda f: suite.planned_cover.held(f.factors).values())
        executed = by_factor_pair(space, lambda f: suite.executed_cover.held(f.factors).values())
    rows = [
        FactorPair(
            first=names[pair[0]],
            second=names[pair[1]],
            executed=executed[pair],
            planned=planned[pair] - executed[pair],
            unplanned=total[pair] - infeasible[pair] - planned[pair],
            infeasible=infeasible[pair],
        )
        for pair in sorted(total)[pager.offset : pager.offset + request.limit]
    ]
    page = pager.page(len(total), len(rows))
    return FactorPairs(owner_id=item.id, revision=item.revision, rows=rows, **page)


@operation
def case_curve(host: Host, request: ChartRequest) -> Curve:
    """Show how planned and executed coverage grow with the number of cases.

    Example: pm case curve suite
    """
    with host.read() as view:
        item, suite = load(view, request.id)
        pager = Pager(request, item.revision)
        gains = dict(zip(suite.executed, suite.executed_cover.gains(), strict=True))
        executed = accumulate(gains.get(case_id, 0) for case_id in suite.statuses)
        points = list(enumerate(zip(accumulate(suite.plan["gains"]), executed, strict=True), 1))
        rows = [
            CurvePoint(cases=cases, planned=covered[0], executed=covered[1])
            for cases, covered in points[pager.offset : pager.offset + request.limit]
        ]
        return Curve(
            owner_id=item.id,
            revision=item.revision,
            feasible_tuples=suite.census["feasible_tuples"],
            rows=rows,
            **pager.page(len(points), len(rows)),
        )
