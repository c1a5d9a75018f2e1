"""Making a plan: the generator's rows, with their ids and what each one adds."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from pm_case import engine
from pm_case.model import Effort
from pm_case.rules.layout import Layout, case_id
from pm_case.rules.tuples import Cover, Row
from pm_core.model import Frozen
from pm_core.refusal import Refusal
from pm_digest import digest

watcher: ContextVar["engine.Progress | None"] = ContextVar("watcher", default=None)
"""Who is told of a search's progress. The command line sets it."""


class Search(NamedTuple):
    """All that decides a plan, besides the model and the rows to keep."""

    max_cases: int | None = None
    effort: Effort = "default"
    seed: int = 0


class Planned(NamedTuple):
    stored: dict[str, Any]
    """The `plan` part, whose digest is the `proposal_digest`."""
    rows: Sequence[Row]


class Case(Frozen):
    case_id: str
    assignment: dict[str, str]


class CasePlan(Frozen):
    """Cases in order of what they add. No complete suite that has the kept cases is smaller
    than `lower_bound`, and `optimal` says that this one is complete and reaches it."""

    algorithm: str
    effort: str
    seed: int
    model_digest: str
    max_cases: int | None
    case_count: int
    lower_bound: int
    optimal: bool
    complete: bool
    cartesian_assignments: int | str
    feasible_assignments: int | str
    feasible_tuples: int
    excluded_tuples: int
    covered_tuples: int
    uncovered_tuples: int
    proposal_digest: str
    cases: list[Case]


def make_plan(
    space: engine.Space,
    layout: Layout,
    search: Search,
    observed: Sequence[Row] = (),
    seeds: Sequence[Mapping[str, str]] = (),
) -> Planned:
    """Keep the mandatory and observed cases, and add what they leave uncovered."""
    kept = list(dict.fromkeys([*space.mandatory, *map(tuple, observed)]))
    if search.max_cases is not None and search.max_cases < len(kept):
        raise Refusal(
            "model_limit",
            f"max_cases: is less than the {len(kept)} mandatory and observed cases, which stay.",
            f"Use --max-cases {len(kept)} or more.",
            {"field": "max_cases", "minimum": len(kept)},
        )
    fixed = [*(tuple(enumerate(row)) for row in kept), *map(space.cells, seeds)]
    suite = engine.generate(space, search.effort, fixed, search.seed, watcher.get())
    rows = suite.rows[: search.max_cases]
    stored = {
        **search._asdict(),
        "algorithm": suite.algorithm,
        "model_digest": layout.model_digest,
        "lower_bound": suite.lower_bound,
        "case_ids": [case_id(layout.model_digest, layout.assignment(row)) for row in rows],
        "gains": Cover(layout.space, rows).gains(),
    }
    return Planned(stored, rows)


def describe(plan: Planned, layout: Layout, census: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `CasePlan`."""
    stored, covered = plan.stored, sum(plan.stored["gains"])
    complete = covered == census["feasible_tuples"]
    cases = zip(stored["case_ids"], plan.rows, strict=True)
    return {name: stored[name] for name in stored.keys() - {"case_ids", "gains"}} | {
        "case_count": len(plan.rows),
        "optimal": complete and len(plan.rows) == stored["lower_bound"],
        "complete": complete,
        "cartesian_assignments": census["cartesian"],
        "feasible_assignments": census["feasible"],
        "feasible_tuples": census["feasible_tuples"],
        "excluded_tuples": census["excluded_tuples"],
        "covered_tuples": covered,
        "uncovered_tuples": census["feasible_tuples"] - covered,
        "proposal_digest": digest(stored),
        "cases": [Case(case_id=name, assignment=layout.assignment(row)) for name, row in cases],
    }
