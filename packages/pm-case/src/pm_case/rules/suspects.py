"""Locating a fault: the tuples that occur in failing cases and in no passing one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from heapq import heappush, heappushpop
from itertools import count
from math import comb
from operator import and_, or_
from typing import NamedTuple

from pm_case.rules.tuples import Block, Cells, Cover, Row, TupleSpace, cells_in

_FEW_SETS = 1000


class Suspect(NamedTuple):
    cells: Cells
    failures: int


def rank_suspects(
    space: TupleSpace, failing: Sequence[Row], passing: Sequence[Row], most: int
) -> tuple[list[Suspect], int]:
    """The `most` likeliest suspects, and how many there are.

    Tuples smaller than the strength count too, since a single value can be at fault. One that
    explains more failures ranks higher; of two that explain as many, the smaller does.
    """
    blocks = [smaller for block in space.blocks for smaller in _up_to(block)]
    wider = TupleSpace(space.levels, blocks, space.negative)
    rows_with: Counter[int] = Counter()
    for position, row in enumerate(failing):
        for cell in space.cells_of(row):
            rows_with[cell] |= 1 << position
    plain = ~reduce(or_, (rows_with[cell] for cell in space.negative), 0)
    # The weakest of the best so far is on top. Smaller tuples come first, and so win ties.
    best: list[tuple[int, int, Cells]] = []
    total, arrivals = 0, count()
    for stem, lasts in _uncleared(Cover(wider, failing), Cover(wider, passing)):
        total += lasts.bit_count()
        rows = reduce(and_, (rows_with[cell] for cell in stem), (1 << len(failing)) - 1)
        if len(best) == most and (not best or rows.bit_count() <= best[0][0]):
            continue  # no tuple is in more rows than its stem
        for last in cells_in(lasts):
            cells = (*stem, last)
            tested = plain if space.negative.isdisjoint(cells) else -1
            entry = ((rows & rows_with[last] & tested).bit_count(), -next(arrivals), cells)
            (heappush if len(best) < most else heappushpop)(best, entry)
    return [Suspect(cells, failures) for failures, _, cells in sorted(best, reverse=True)], total


def _up_to(block: Block) -> Iterator[Block]:
    """A block at each strength up to its own, but none with far more sets of factors than it has.

    Only the greatest strength loses any: it has one set, and every subset would be exponential.
    """
    factors = len(block.factors)
    most = max(comb(factors, block.strength), _FEW_SETS)
    sizes = range(1, block.strength + 1)
    return (block._replace(strength=size) for size in sizes if comb(factors, size) <= most)


def _uncleared(failed: Cover, passed: Cover) -> Iterator[tuple[Cells, int]]:
    for fan in failed.space.fans:
        cleared = passed.held(fan.factors)
        for stem, mask in sorted(failed.held(fan.factors).items()):
            if lasts := mask & fan.tail & ~cleared.get(stem, 0):
                yield stem, lasts
