"""Generating a suite: the fewest valid rows that cover every feasible tuple."""

from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple, get_args

from pm_case.engine.covering import Round, cover
from pm_case.engine.seeding import kept_rows
from pm_case.engine.space import Cells, Row, Space
from pm_case.engine.strata import Stratum
from pm_case.model import MAX_CASES, Effort
from pm_core.refusal import Refusal

ALGORITHM = "weighted-search-v2"
Progress = Callable[[int, int], None]
"""Told, many times a second, the percentage of work done and the rows in the best suite so far.

The first time, before a kernel that may have to be compiled is loaded, there are no rows.
"""

SMALL_TUPLES = 500
"""A model with no more feasible tuples is searched without the compiler, unless thoroughly."""
# One round for each effort. An effort also runs the rounds before its own, so is never worse.
_PAIR_ROUNDS = Round(20_000_000, 20), Round(220_000_000, 200), Round(5_000_000_000, 2000)
_HIGHER_ROUNDS = Round(150_000_000, 20), Round(700_000_000, 1000), Round(20_000_000_000, 10_000)


class Suite(NamedTuple):
    rows: list[Row]
    """The kept rows, then the others, each adding as many tuples as any that follows it."""
    lower_bound: int
    """No complete suite that has the kept rows is smaller."""
    algorithm: str = ALGORITHM

    @property
    def optimal(self) -> bool:
        return len(self.rows) == self.lower_bound


def generate(
    space: Space,
    effort: Effort = "default",
    fixed: Iterable[Cells] = (),
    seed: int = 0,
    progress: Progress | None = None,
) -> Suite:
    """Cover a space. The same arguments give the same suite on any machine.

    It starts with the model's mandatory cases and then the `fixed` rows, without repeats. Those
    must be valid, and may be partial.
    """
    space.check_size()
    _check_rows(space)
    kept = kept_rows(space, fixed)
    by_stratum: dict[Stratum, list[Cells]] = {s: [] for s in space.strata.values() if s.total}
    for cells in kept:
        by_stratum[space.stratum_of(cells)].append(cells)
    tuples = sum(stratum.total for stratum in by_stratum)
    may_compile = tuples > SMALL_TUPLES or effort == "thorough"
    rounds = _rounds(space, tuples)[: get_args(Effort).index(effort) + 1]
    work = sum(each.work for each in rounds)
    done = bound = 0
    filled: dict[Cells, Row] = {}
    added: list[tuple[int, Row]] = []

    def report(spent: int, rows: int) -> None:
        if progress:
            progress(min(99, 100 * (done + spent) // work), len(filled) + len(added) + rows)

    if may_compile:
        report(0, 0)
    for stratum, own in by_stratum.items():
        shares = [each._replace(work=each.work * stratum.total // tuples) for each in rounds]
        found = cover(stratum, own, shares, seed, may_compile, report)
        filled.update(zip(own, found.kept, strict=True))
        added += found.added
        done += sum(each.work for each in shares)
        bound += found.lower_bound
    added.sort(key=lambda each: -each[0])
    return Suite([*map(filled.__getitem__, kept), *(row for _, row in added)], bound)


def _check_rows(space: Space) -> None:
    if prod(sorted(space.levels)[-space.widest :]) > MAX_CASES and any(
        stratum.count(factors) > MAX_CASES
        for stratum in space.strata.values()
        for factors in stratum.factor_sets()
    ):
        raise Refusal(
            "model_limit",
            f"A suite for this model would have more than {MAX_CASES:,} cases.",
            "Lower the strength, or merge values that behave alike.",
            {"field": "strength", "limit": MAX_CASES},
        )


def _rounds(space: Space, tuples: int) -> list[Round]:
    """The round that each effort adds. A unit of work is about one look at a tuple."""
    if tuples <= SMALL_TUPLES:
        work = min(500 * tuples, 150_000)
        return [Round(work, 10), Round(3 * work, 10), Round(4000 * work, 200)]
    # A look costs more once the tallies outgrow the processor's caches.
    slowness = 1_000_000 + min(tuples, 1_500_000)
    quick, default, thorough = _HIGHER_ROUNDS if space.widest > 2 else _PAIR_ROUNDS
    # A vast model's first round needs more, and takes it from the second.
    advance = quick.work * tuples // 20_000_000
    return [
        Round(max(work * 1_000_000 // slowness + more, 0), patience)
        for (work, patience), more in ((quick, advance), (default, -advance), (thorough, 0))
    ]
