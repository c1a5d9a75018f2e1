"""The coverage report: the summary, then what most needs attention."""

from typing import Any, Self

from pydantic import Field

from pm_case.operations.listings import list_cases, list_excluded, list_gaps, list_suspects
from pm_case.operations.summary import Summary, first_incomparable, summarize
from pm_case.rules.doubts import doubt_warnings
from pm_case.rules.standing import Standing, compare
from pm_case.storage import SuiteId, load
from pm_core.host import Host
from pm_core.model import Frozen, Name, Request
from pm_core.operation import operation
from pm_core.result import Result

DEFAULT_ROWS = 1000
_LISTS = ("regressed", "fixed", "suspects", "gaps", "excluded")


class CoverageRequest(Request):
    id: SuiteId
    against: Name | None = Field(None, description="An earlier suite: list what changed since.")
    limit: int = Field(DEFAULT_ROWS, ge=0, le=100_000, description="Rows in each list.")


class TupleRow(Frozen):
    tuple_id: str
    assignment: dict[str, str]


class Gap(TupleRow):
    reason: str


class Suspect(Frozen):
    """Values that occur together in `failures` failing cases, and in no passing one."""

    assignment: dict[str, str]
    failures: int


class Changed(Frozen):
    case_id: str
    assignment: dict[str, str]


class Coverage(Result, Summary):
    """`comparison` counts the cases that this suite and the one it is set against both executed."""

    against: str | None = None
    comparison: dict[str, int] | None = None
    regressed: list[Changed] = []
    fixed: list[Changed] = []
    suspect_count: int
    suspects: list[Suspect]
    gap_count: int
    gaps: list[Gap]
    excluded: list[TupleRow]

    def extent(self) -> tuple[int, int]:
        changed = self.comparison or {}
        total = self.suspect_count + self.gap_count + self.excluded_tuples
        shown = sum(len(getattr(self, name)) for name in _LISTS)
        return shown, total + changed.get("regressed", 0) + changed.get("fixed", 0) - shown

    def cuts(self) -> int:
        return self.extent()[0] + 1

    def cut(self, steps: int) -> Self:
        # Rows go from the ends of the longest lists, and from the less urgent list first.
        lengths = [len(getattr(self, name)) for name in _LISTS]
        order = sorted((at, which) for which, n in enumerate(lengths) for at in range(n))
        kept = [which for _, which in order[:-steps]]
        return self.cut_to(
            f"Not all is shown; `pm case packet {self.owner_id} --kind KIND` pages each list.",
            **{name: getattr(self, name)[: kept.count(n)] for n, name in enumerate(_LISTS)},
            **(self.briefly() if steps == self.cuts() else {}),
        )


@operation
def case_coverage(host: Host, request: CoverageRequest) -> Coverage:
    """Report planned and executed coverage, the gaps, and the tuples that failures point to.

    Example: pm case coverage suite --against last-release
    """
    with host.read() as view:
        item, suite = load(view, request.id)
        members = report(suite, first_incomparable(view, item, suite), request.limit)
        if item.disputed:
            members["passed"] = False
            members["warnings"].append(f"Clones disagree here: see `pm conflicts {item.id}`.")
        if request.against:
            _, earlier = load(view, request.against, "against")
            members |= {"against": request.against, **_changes(earlier, suite, request.limit)}
            if len({earlier.oracle_digest, suite.oracle_digest} - {None}) > 1:
                members["warnings"].append("The two suites were judged by different oracles.")
        return Coverage(owner_id=item.id, revision=item.revision, **members)


def report(suite: Standing, incomparable: list[str], most: int) -> dict[str, Any]:
    """The fields of a `Coverage` of one suite, with at most `most` rows in each list."""
    suspects, suspect_count = list_suspects(suite, most)
    warnings = doubt_warnings(suite.census)
    if count := suite.other_oracles.total():
        warnings.append(f"{count} executions under other oracles are in no count.")
    if dropped := suite.dropped:
        warnings.append(f"{len(dropped)} observed cases are not selected; selecting keeps them.")
    return summarize(suite, incomparable) | {
        "suspect_count": suspect_count,
        "suspects": [{"assignment": s.assignment, "failures": s.failures} for s in suspects],
        "gap_count": suite.gap_count,
        "gaps": [
            {"tuple_id": gap.id, "assignment": gap.assignment, "reason": gap.status}
            for gap in list_gaps(suite, 0, most)
        ],
        "excluded": [
            {"tuple_id": each.id, "assignment": each.assignment}
            for each in list_excluded(suite, 0, most)
        ],
        "warnings": warnings,
    }


def _changes(earlier: Standing, suite: Standing, most: int) -> dict[str, Any]:
    compared, regressed, fixed, still_failing = compare(earlier, suite)
    lists = {"regressed": regressed, "fixed": fixed}
    counts = {name: len(ids) for name, ids in lists.items()}
    return {
        "comparison": {"compared": compared, **counts, "still_failing": len(still_failing)},
        **{
            name: [
                {"case_id": c.id, "assignment": c.assignment} for c in list_cases(suite, ids[:most])
            ]
            for name, ids in lists.items()
        },
    }
