"""Counting and listing tuples with integer bit masks.

Every value of every factor is a numbered *cell*, and a tuple is an ascending run of cells. All
its cells but the last are its *stem*. The tuples that share a stem form a *strip*: one mask of
last cells, so that a whole strip is counted, compared or skipped in one operation.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, combinations, product, repeat
from math import prod
from typing import NamedTuple

Cells = tuple[int, ...]
Row = Sequence[int]
"""The number of each factor's value, in the order of the factors."""


class Block(NamedTuple):
    """Asks for every tuple over any `strength` of these factors, except those that are waived.

    A `weak` group waives the tuples that have more of its factors than its own strength.
    """

    factors: Sequence[int]
    strength: int
    weak: Sequence[tuple[Sequence[int], int]] = ()


class Fan(NamedTuple):
    """The strips whose stems are over the same factors. `first` numbers its first tuple."""

    factors: Cells
    tail: int
    first: int


class Strip(NamedTuple):
    """The tuples in `chosen`, out of those made by `stem` and a cell of `tail`."""

    stem: Cells
    tail: int
    first: int
    chosen: int


class Place(NamedTuple):
    """A tuple, and its number among all those of its space."""

    cells: Cells
    number: int


Exclusions = Callable[[Cells], int]
"""Gives, for a stem, the mask of the last cells with which no valid row holds it."""


def mask_of(cells: Iterable[int], width: int) -> int:
    data = bytearray(width // 8 + 1)
    for cell in cells:
        data[cell >> 3] |= 1 << (cell & 7)
    return int.from_bytes(data, "little")


def cells_in(mask: int) -> Iterator[int]:
    digits = f"{mask:b}"[::-1]
    cell = -1
    while (cell := digits.find("1", cell + 1)) >= 0:
        yield cell


class TupleSpace:
    """The tuples that a model asks for, feasible or not, in one fixed order.

    A row with a `negative` cell tests only the tuples that hold that cell.
    """

    def __init__(
        self, levels: Sequence[int], blocks: Sequence[Block], negative: Iterable[int] = ()
    ) -> None:
        self.levels, self.blocks, self.negative = levels, blocks, frozenset(negative)
        self.offsets = [0, *accumulate(levels)]
        self.width = self.offsets[-1]

    def factor_of(self, cell: int) -> int:
        return bisect_right(self.offsets, cell) - 1

    def span(self, factor: int) -> int:
        """The mask of one factor's cells."""
        return ((1 << self.levels[factor]) - 1) << self.offsets[factor]

    def cells_of(self, row: Row) -> Cells:
        return tuple(map(int.__add__, self.offsets, row))

    def covers(self, row: Row, cells: Cells) -> bool:
        """Whether a valid row tests a tuple."""
        held = set(self.cells_of(row))
        return held.issuperset(cells) and (held & self.negative).issubset(cells)

    def stems(self, fan: Fan) -> Iterator[Cells]:
        return product(*(range(self.offsets[f], self.offsets[f + 1]) for f in fan.factors))

    @cached_property
    def fans(self) -> list[Fan]:
        tails: dict[Cells, int] = {}
        for block in self.blocks:
            for stem, tail in self._tails(block):
                tails[stem] = tails.get(stem, 0) | tail
        fans, first = [], 0
        for stem in sorted(tails, key=_order):
            fans.append(Fan(stem, tails[stem], first))
            first += prod(self.levels[f] for f in stem) * tails[stem].bit_count()
        return fans

    def _tails(self, block: Block) -> Iterator[tuple[Cells, int]]:
        """The factors of each of a block's stems, with the cells that can end it."""
        factors = sorted(block.factors)
        whole = sum(map(self.span, factors))
        weak = [({*group}, most, sum(map(self.span, group))) for group, most in block.weak]
        for stem in combinations(factors[:-1], block.strength - 1):
            past = self.offsets[stem[-1] + 1] if stem else 0
            tail = whole >> past << past
            for group, most, cells in weak:
                if (shared := len(group.intersection(stem))) >= most:
                    tail = tail & ~cells if shared == most else 0
            if tail:
                yield stem, tail

    def cells_at(self, number: int) -> Cells | None:
        """The tuple with this number, if there is one."""
        fan = self.fans[bisect_right(self.fans, number, key=lambda fan: fan.first) - 1]
        rest, last = divmod(number - fan.first, fan.tail.bit_count())
        cells = [list(cells_in(fan.tail))[last]]
        for factor in reversed(fan.factors):
            rest, value = divmod(rest, self.levels[factor])
            cells.append(self.offsets[factor] + value)
        return None if rest else tuple(reversed(cells))

    def number_of(self, cells: Cells) -> int | None:
        """The number of a tuple, or None if the model does not ask for it."""
        *stem, last = cells
        factors = tuple(map(self.factor_of, stem))
        fan = self.fans[
            bisect_right(self.fans, _order(factors), key=lambda f: _order(f.factors)) - 1
        ]
        if fan.factors != factors or not fan.tail >> last & 1:
            return None
        strip = 0
        for factor, cell in zip(factors, stem, strict=True):
            strip = strip * self.levels[factor] + cell - self.offsets[factor]
        return fan.first + strip * fan.tail.bit_count() + _below(fan.tail, last)


def _order(factors: Cells) -> tuple[int, Cells]:
    return len(factors), factors


def _below(mask: int, cell: int) -> int:
    return (mask & (1 << cell) - 1).bit_count()


class Cover:
    """The tuples that some rows hold."""

    def __init__(self, space: TupleSpace, rows: Iterable[Row]) -> None:
        self.space = space
        cells = [space.cells_of(row) for row in rows]
        self._masks = [mask_of(row, space.width) for row in cells]
        self._columns = list(zip(*cells, strict=True))
        self._negatives = [
            (position, space.factor_of(cell), 1 << cell)
            for position, row in enumerate(cells if space.negative else ())
            for cell in space.negative.intersection(row)
        ]

    def _by_stem(self, factors: Cells) -> Iterator[tuple[Cells, int]]:
        """Each row's stem over these factors, and the cells that it tests with that stem."""
        masks = self._masks.copy()
        for position, factor, alone in self._negatives:
            if factor not in factors:
                masks[position] = alone
        if not (factors and masks):
            return zip(repeat(()), masks)
        stems = zip(*(self._columns[factor] for factor in factors), strict=True)
        return zip(stems, masks, strict=True)

    def held(self, factors: Cells) -> dict[Cells, int]:
        """For each stem over these factors, the cells that occur in a row with it."""
        held: dict[Cells, int] = {}
        for stem, mask in self._by_stem(factors):
            held[stem] = held.get(stem, 0) | mask
        return held

    def count(self) -> int:
        fans = self.space.fans if self._masks else ()
        return sum(
            (mask & fan.tail).bit_count()
            for fan in fans
            for mask in self.held(fan.factors).values()
        )

    def gains(self) -> list[int]:
        """How many tuples each row adds to those before it."""
        gains = [0] * len(self._masks)
        for fan in self.space.fans:
            missing: dict[Cells, int] = {}
            for position, (stem, mask) in enumerate(self._by_stem(fan.factors)):
                before = missing.get(stem, fan.tail)
                if new := before & mask:
                    missing[stem] = before ^ new
                    gains[position] += new.bit_count()
        return gains


def missing(cover: Cover, excluded: Exclusions, among: Collection[int] = ()) -> Iterator[Strip]:
    """The feasible tuples that no row holds; with `among`, those over all these factors."""
    for fan, wanted in _narrowed(cover.space, among):
        held = cover.held(fan.factors)
        for stem, first in _numbered(cover.space, fan):
            chosen = wanted & ~held.get(stem, 0)
            if chosen and (chosen := chosen & ~excluded(stem)):
                yield Strip(stem, fan.tail, first, chosen)


def ruled_out(
    space: TupleSpace, excluded: Exclusions, among: Collection[int] = ()
) -> Iterator[Strip]:
    """The tuples that no valid row holds; with `among`, those over all these factors."""
    for fan, wanted in _narrowed(space, among):
        for stem, first in _numbered(space, fan):
            if chosen := wanted & excluded(stem):
                yield Strip(stem, fan.tail, first, chosen)


def _narrowed(space: TupleSpace, among: Collection[int]) -> Iterator[tuple[Fan, int]]:
    for fan in space.fans:
        wanted = fan.tail
        for factor in among:
            if factor not in fan.factors:
                wanted &= space.span(factor)
        if wanted:
            yield fan, wanted


def _numbered(space: TupleSpace, fan: Fan) -> Iterator[tuple[Cells, int]]:
    size = fan.tail.bit_count()
    return ((stem, fan.first + n * size) for n, stem in enumerate(space.stems(fan)))


def size_of(strips: Iterable[Strip]) -> int:
    return sum(strip.chosen.bit_count() for strip in strips)


def places(strips: Iterable[Strip], skip: int = 0) -> Iterator[Place]:
    """The chosen tuples one by one, after the first `skip`."""
    for stem, tail, first, chosen in strips:
        if skip >= (size := chosen.bit_count()):
            skip -= size
            continue
        for last in list(cells_in(chosen))[skip:]:
            yield Place((*stem, last), first + _below(tail, last))
        skip = 0


def by_factor_pair(
    space: TupleSpace, masks: Callable[[Fan], Iterable[int]]
) -> Counter[tuple[int, int]]:
    """Count tuples under each pair of their factors. A single value counts under `(f, f)`."""
    counts: Counter[tuple[int, int]] = Counter()
    for fan in space.fans:
        # Cells are counted a whole mask at a time: plane n holds bit n of every cell's count.
        planes: list[int] = []
        for mask in masks(fan):
            carry = mask & fan.tail
            for n, plane in enumerate(planes):
                planes[n], carry = plane ^ carry, plane & carry
            if carry:
                planes.append(carry)
        inner = list(combinations(fan.factors, 2))
        for last in range(fan.factors[-1] + 1 if fan.factors else 0, len(space.levels)):
            span = space.span(last)
            if found := sum((plane & span).bit_count() << n for n, plane in enumerate(planes)):
                for pair in (*inner, *((f, last) for f in fan.factors or (last,))):
                    counts[pair] += found
    return counts
