"""The lists that reports page through: cases, gaps, excluded tuples and suspects, as rows."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from pm_case.rules.standing import Standing
from pm_case.rules.tuples import places
from pm_case.storage import load
from pm_core.host import Host
from pm_core.refusal import invalid


class Listed(NamedTuple):
    id: str | None
    status: str
    assignment: dict[str, str]
    failures: int = 0


def list_cases(suite: Standing, case_ids: Sequence[str]) -> list[Listed]:
    rows = zip(case_ids, suite.rows(case_ids), strict=True)
    return [Listed(name, suite.statuses[name], suite.layout.assignment(row)) for name, row in rows]


def selected_cases(host: Host, suite_id: str) -> list[tuple[str, dict[str, str]]]:
    """Every selected case's id and values, for a harness to run. There must be some."""
    with host.read() as view:
        item, suite = load(view, suite_id)
        ids = suite.plan["case_ids"]
        if not ids:
            remedy = f"Run `pm case select {item.id} --op plan`."
            raise invalid("id", "that suite has no selected cases.", remedy)
        return list(zip(ids, map(suite.layout.assignment, suite.rows(ids)), strict=True))


def list_gaps(suite: Standing, skip: int, most: int, among: Collection[int] = ()) -> list[Listed]:
    found = list(islice(places(suite.gaps(among), skip), min(most, suite.gap_count - skip)))
    reasons = suite.gap_reasons(place.cells for place in found)
    return [
        Listed(suite.layout.tuple_id(place), reason, suite.layout.named(place.cells))
        for place, reason in zip(found, reasons, strict=True)
    ]


def list_excluded(
    suite: Standing, skip: int, most: int, among: Collection[int] = ()
) -> list[Listed]:
    strips = suite.exclusions(among)
    found = islice(places(strips, skip), min(most, suite.census["excluded_tuples"] - skip))
    return [
        Listed(suite.layout.tuple_id(place), "no_valid_completion", suite.layout.named(place.cells))
        for place in found
    ]


def list_suspects(suite: Standing, most: int) -> tuple[list[Listed], int]:
    """The likeliest suspects, and how many there are. A case in conflict counts as failing."""
    if not suite.failing:
        return [], 0
    from pm_case.rules.suspects import rank_suspects

    layout, failing = suite.layout, suite.rows(suite.failing)
    ranked, total = rank_suspects(layout.space, failing, suite.rows(suite.cases("pass")), most)
    return [
        Listed(
            layout.id_of(cells),
            f"in {failures} of {len(failing)} failing cases",
            layout.named(cells),
            failures,
        )
        for cells, failures in ranked
    ], total
