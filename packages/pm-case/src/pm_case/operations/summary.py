"""The denominators that head every report on a suite."""

from typing import Any, Literal

from pm_case.rules.standing import Standing
from pm_case.storage import executions
from pm_core.ledger import Item, View
from pm_core.model import Frozen
from pm_core.text import shorten

IDS_SHOWN = 3


class Summary(Frozen):
    """Planned coverage is what the selected cases would cover; it is never evidence.

    `population` counts rows: `cartesian`, `feasible` (exact, or `unknown`) and `selected`; a count
    too large for JSON is a string of digits. `case_counts` counts cases by comparable result, so a
    case in conflict is under both `pass` and `fail`, and `unobserved` has neither. `conflicts` and
    `incomparable` hold the first few case and execution ids of their counts.
    """

    model_digest: str
    subject_digest: str
    oracle_digest: str | None
    strength: int
    population: dict[str, int | str]
    feasible_tuples: int
    excluded_tuples: int
    planned_tuple_coverage: dict[str, int]
    recorded_execution_tuple_coverage: dict[str, int]
    case_counts: dict[str, int]
    passed: bool
    conflict_count: int
    conflicts: list[str]
    incomparable_count: int
    incomparable: list[str]
    evidence_grade: Literal["reported"] = "reported"
    source_freshness: Literal["unknown"] = "unknown"

    def briefly(self) -> dict[str, Any]:
        """The fields that give way last to a budget, cut."""
        population = {name: brief_count(count) for name, count in self.population.items()}
        return {"population": population, "conflicts": [], "incomparable": []}


def summarize(suite: Standing, incomparable: list[str]) -> dict[str, Any]:
    """The fields of a `Summary`."""
    census, conflicts = suite.census, suite.cases("conflict")
    total = census["feasible_tuples"]
    results = {result: suite.counting(result) for result in ("pass", "fail", "unresolved")}
    return {
        "model_digest": suite.model_digest,
        "subject_digest": suite.subject_digest,
        "oracle_digest": suite.oracle_digest,
        "strength": census["strength"],
        "population": {
            "cartesian": census["cartesian"],
            "feasible": census["feasible"],
            "selected": len(suite.statuses),
        },
        "feasible_tuples": total,
        "excluded_tuples": census["excluded_tuples"],
        "planned_tuple_coverage": {"covered": suite.planned_tuples, "total": total},
        "recorded_execution_tuple_coverage": {"covered": suite.executed_tuples, "total": total},
        "case_counts": results | {"unobserved": len(suite.statuses) - len(suite.executed)},
        "passed": suite.passed,
        "conflict_count": len(conflicts),
        "conflicts": conflicts[:IDS_SHOWN],
        "incomparable_count": suite.other_oracles.total(),
        "incomparable": incomparable[:IDS_SHOWN],
    }


def first_incomparable(view: View, item: Item, suite: Standing) -> list[str]:
    if not (oracles := sorted(suite.other_oracles)[:IDS_SHOWN]):
        return []
    marks = view.index.select(executions(item, oracles=oracles), limit=IDS_SHOWN)
    return [mark.subject for mark in marks]


def brief_count(count: int | str) -> int | str:
    return shorten(count, 20) if isinstance(count, str) else count
