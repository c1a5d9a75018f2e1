"""Covering one stratum: driving the kernel in short bursts, through rounds of growing effort."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from types import ModuleType
from typing import NamedTuple

from pm_case.engine.arranging import dead_ends, lay_out, valid_row, write_row
from pm_case.engine.kernel import ordering, search, tables
from pm_case.engine.kernel.state import (
    BEST,
    BOUND,
    BUDGET,
    GROWN,
    PATIENCE,
    RANDOM,
    ROWS,
    WORK,
    filled,
    flatten,
    with_room,
)
from pm_case.engine.space import Cells, Row
from pm_case.engine.strata import Stratum

_BURST = 10_000_000
_INTERPRETED_TUPLES, _INTERPRETED_WORK = 2500, 150_000
_ORDERING_WORK, _INTERPRETED_ORDERING_WORK = 2_000_000_000, 20_000_000


class Round(NamedTuple):
    work: int
    patience: int
    """Steps without progress after which a growing suite gets another row."""


class Covering(NamedTuple):
    kept: list[Row]
    added: list[tuple[int, Row]]
    """Each further row, after the number of tuples that it adds."""
    lower_bound: int


def cover(
    stratum: Stratum,
    kept: Sequence[Cells],
    rounds: Sequence[Round],
    seed: int,
    may_compile: bool,
    report: Callable[[int, int], None],
) -> Covering:
    """Cover a stratum's tuples. `report` is told the work done and the number of rows.

    Each round starts again with more patience if it can afford to, and otherwise goes on
    shrinking. The smallest suite of any round stands, so a further round never does harm.
    """
    attempt = _Attempt(stratum, kept, seed, rounds[0].patience, may_compile)
    best: list[Row] = []
    done = 0
    for work, patience in rounds:
        if patience > attempt.patience and work >= attempt.growth:
            attempt = _Attempt(stratum, kept, seed, patience, may_compile)
        for spent, rows in attempt.run(work):
            report(done + min(spent, work), len(best) or rows)
        best = min(best or attempt.best, attempt.best, key=len)
        done += work
        if len(best) <= attempt.lower_bound:
            break
    placed = [best[place] for place in attempt.places]
    return Covering(placed, attempt.ordered(best), attempt.lower_bound)


class _Attempt:
    """One suite, grown and then shrunk for as long as it is given work."""

    def __init__(
        self, stratum: Stratum, kept: Sequence[Cells], seed: int, patience: int, may_compile: bool
    ) -> None:
        self._stratum, self._may_compile = stratum, may_compile
        self._state, self.places = lay_out(stratum, kept)
        self.patience = patience
        c = self._state.counters
        c[RANDOM], c[PATIENCE] = (seed + 1) * 2654435761 % 0xFFFFFFFF + 1, patience
        self._kernel(tables).index_sets(self._state, flatten(dead_ends(stratum)))
        self.lower_bound = c[BOUND] = max(c[BOUND], len(kept))

    def run(self, work: int) -> Iterator[tuple[int, int]]:
        """Spend more work, and after each burst give how much, and the number of rows."""
        c = self._state.counters
        start, status = c[WORK], search.PAUSED
        c[BUDGET] = start + work
        while status != search.DONE:
            if status == search.NEEDS_ROOM:
                self._state = with_room(self._state, 2 * c[ROWS])
            elif status == search.NEEDS_WITNESS:
                write_row(self._state, c[ROWS], valid_row(self._stratum, self._hole()))
            kernel = self._kernel(search)
            until = c[WORK] + (_INTERPRETED_WORK // 10 if kernel is search else _BURST)
            status = kernel.advance(self._state, until, status == search.NEEDS_WITNESS)
            yield c[WORK] - start, c[BEST] or c[ROWS]

    @property
    def growth(self) -> int:
        """The work that it took to complete the suite for the first time."""
        return self._state.counters[GROWN]

    @property
    def best(self) -> list[Row]:
        factors, cells = self._state.factors, self._state.best
        starts = range(0, self._state.counters[BEST] * factors, factors)
        return [tuple(cells[start : start + factors]) for start in starts]

    def ordered(self, rows: list[Row]) -> list[tuple[int, Row]]:
        """After the kept rows, always the one that adds most. A vast suite's tail is sorted."""
        kept, factors = len(self.places), self._state.factors
        if len(rows) == kept:
            return []
        state = self._state._replace(best=filled(chain(*rows)))
        state.counters[BEST], sets = len(rows), state.sets
        placing = ordering.new_placing(len(rows), factors, sets)
        each = sets + len(rows) * (factors + 20)
        affordable = (_ORDERING_WORK if self._may_compile else _INTERPRETED_ORDERING_WORK) // each
        kernel = self._kernel(ordering, each * len(rows) // 10)
        for row in range(kept if kept < affordable else 0):
            kernel.place_row(state, placing, row)
        gain, waiting, placed = placing.gains.__getitem__, [*range(kept, len(rows))], []
        for _ in range(min(len(waiting), affordable - kept)):
            row = max(waiting, key=gain)
            waiting.remove(row)
            placed.append((gain(row), rows[row]))
            kernel.place_row(state, placing, row)
        return placed + [(gain(row), rows[row]) for row in sorted(waiting, key=gain, reverse=True)]

    def _hole(self) -> Cells:
        near = self._state.near[: 2 * self._state.width]
        return tuple(
            sorted(cell for cell in zip(near[::2], near[1::2], strict=True) if cell[0] >= 0)
        )

    def _kernel(self, interpreted: ModuleType, ahead: int = 0) -> ModuleType:
        """Loading the compiled kernel takes longer than a short search does without it."""
        work = self._state.counters[WORK] + ahead
        short = len(self._state.tallies) <= _INTERPRETED_TUPLES and work < _INTERPRETED_WORK
        if short or not self._may_compile:
            return interpreted
        from pm_case.engine.kernel import compiled

        return compiled
