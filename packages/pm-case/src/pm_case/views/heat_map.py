"""Laying pairs of factors out as a triangle."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pm_case.operations.charts import FactorPair

MAX_FACTORS = 20


class HeatMap(NamedTuple):
    factors: list[str]
    """All of the model's."""
    shown: int
    columns: list[str]
    rows: dict[str, list[FactorPair | None]]


def heat_map(pairs: Sequence[FactorPair]) -> HeatMap:
    """One cell for each pair. Of a wide model, the factors with the most gaps are drawn."""
    gaps: Counter[str] = Counter()
    for pair in pairs:
        for factor in (pair.first, pair.second):
            gaps[factor] += pair.planned + pair.unplanned
    kept = {factor for factor, _ in gaps.most_common(MAX_FACTORS)}
    cells = {(p.first, p.second): p for p in pairs if p.first in kept and p.second in kept}
    columns = list(dict.fromkeys(first for first, _ in cells))
    seconds = {second for _, second in cells}
    rows = {
        second: [cells.get((first, second)) for first in columns]
        for second in gaps
        if second in seconds
    }
    return HeatMap(list(gaps), len(kept), columns, rows)
