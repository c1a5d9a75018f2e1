"""The rows that a suite must keep: mandatory cases, observed ones, and seed rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_

from pm_case.engine.feasibility import breach, completable, witness
from pm_case.engine.space import Cell, Cells, Space
from pm_case.rules.tuples import cells_in


def kept_rows(space: Space, fixed: Iterable[Cells]) -> list[Cells]:
    """The cells of each row to keep. Partial rows that fit together share one, so none repeats."""
    rows: dict[Cells, None] = {}
    for at, given in enumerate((*(tuple(enumerate(row)) for row in space.mandatory), *fixed)):
        if (cells := completable(space, given)) is None:
            raise breach(space, f"kept row {at + 1}", given)
        rows[cells] = None
    whole = len(space.levels)
    if all(len(cells) == whole for cells in rows):
        return list(rows)
    everything, partial = _Index(), _Index()
    for at, cells in enumerate(rows):
        everything.add(at, cells)
    kept: list[Cells] = []
    for cells in rows:
        if len(cells) == whole:
            kept.append(cells)
        elif cells and everything.holding(cells).bit_count() == 1:
            at, joined = next(_joins(space, kept, partial, cells), (len(kept), cells))
            kept[at : at + 1] = [joined]
            partial.add(at, cells)
    return kept


class _Index:
    """Finds rows by their cells. A set of rows is the bits of an integer."""

    def __init__(self) -> None:
        self._rows = 0
        self._with_cell: Counter[Cell] = Counter()
        self._with_factor: Counter[int] = Counter()

    def add(self, row: int, cells: Cells) -> None:
        bit = 1 << row
        self._rows |= bit
        for cell in cells:
            self._with_cell[cell] |= bit
            self._with_factor[cell[0]] |= bit

    def holding(self, cells: Cells) -> int:
        return reduce(and_, (self._with_cell[cell] for cell in cells))

    def fitting(self, cells: Cells) -> int:
        """The rows that give none of these factors another value."""
        fits = (self._with_cell[cell] | ~self._with_factor[cell[0]] for cell in cells)
        return reduce(and_, fits, self._rows)


def _joins(
    space: Space, kept: list[Cells], partial: _Index, cells: Cells
) -> Iterator[tuple[int, Cells]]:
    """The partial kept rows that can take these cells too, each with them added."""
    for at in cells_in(partial.fitting(cells)):
        if space.negatives(kept[at]) == space.negatives(cells):
            joined = tuple(sorted({*cells, *kept[at]}))
            if witness(space, joined) is not None:
                yield at, joined
