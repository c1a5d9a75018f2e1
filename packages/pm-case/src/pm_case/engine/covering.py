"""Covering one stratum: laying it out for the kernel, and driving the kernel in short bursts."""

from array import array
from collections.abc import Callable, Sequence
from itertools import chain, combinations
from math import prod
from types import ModuleType
from typing import NamedTuple

from pm_case.engine.constructions import starting_rows
from pm_case.engine.kernel import search, tables
from pm_case.engine.kernel.state import (
    BEST,
    BOUND,
    BUDGET,
    LOCKED,
    PATIENCE,
    PRESET,
    RANDOM,
    ROWS,
    WHOLE,
    WORD,
    WORK,
    State,
    filled,
    flatten,
    new_state,
    with_room,
    zeros,
)
from pm_case.engine.space import Cells, Row, sums_of_products
from pm_case.engine.strata import Stratum

_BURST = 10_000_000
_INTERPRETED_TUPLES, _INTERPRETED_WORK = 2500, 150_000
_LONG_SUITE = 2000
_ORDERING_WORK = 2_000_000_000


class Allowance(NamedTuple):
    work: int
    patience: int
    """Steps without progress after which a growing suite gets another row."""
    compile: bool


class Cover(NamedTuple):
    kept: list[Row]
    added: list[tuple[int, Row]]
    """Each further row, after the number of tuples that it adds."""
    lower_bound: int


def cover(
    stratum: Stratum,
    kept: Sequence[Cells],
    allowance: Allowance,
    seed: int,
    report: Callable[[int, int], None],
) -> Cover:
    """Cover a stratum's tuples. `report` is told the work done and the number of rows."""
    state, places = _lay_out(stratum, kept)
    c = state.counters
    c[RANDOM] = (seed + 1) * 2654435761 % 0xFFFFFFFF + 1
    c[BUDGET], c[PATIENCE] = allowance.work, allowance.patience

    def kernel(interpreted: ModuleType) -> ModuleType:
        """Loading the compiled kernel takes longer than a short search does without it."""
        short = len(state.tallies) <= _INTERPRETED_TUPLES and c[WORK] < _INTERPRETED_WORK
        if short or not allowance.compile:
            return interpreted
        from pm_case.engine.kernel import compiled

        return compiled

    kernel(tables).index_sets(state, flatten(_dead_ends(stratum)))
    c[BOUND] = max(c[BOUND], len(kept))
    status = search.PAUSED
    while status != search.DONE:
        if status == search.NEEDS_ROOM:
            state = with_room(state, 2 * c[ROWS])
        elif status == search.NEEDS_WITNESS:
            hole = zip(*[iter(state.near[: 2 * state.width])] * 2, strict=True)
            _write(state, c[ROWS], _witness(stratum, tuple(sorted(h for h in hole if h[0] >= 0))))
        running = kernel(search)
        until = c[WORK] + (_INTERPRETED_WORK // 10 if running is search else _BURST)
        status = running.advance(state, until, status == search.NEEDS_WITNESS)
        report(c[WORK], c[BEST] or c[ROWS])
    rows = _ordered(state, len(kept), kernel(search))
    return Cover([rows[place][1] for place in places], rows[len(kept) :], c[BOUND])


def _lay_out(stratum: Stratum, kept: Sequence[Cells]) -> tuple[State, list[int]]:
    """The state with its first rows, and the place in it of each kept row."""
    space, domains = stratum.space, stratum.domains
    factors = range(len(domains))
    order = sorted(factors, key=lambda f: (f != stratum.pinned, -len(domains[f])))
    members, width, tuples = _sets(stratum, order)
    odds = (
        factor.weights.get(value, 1) if at in allowed else 0
        for factor, allowed in zip(space.model.factors, map(set, domains), strict=True)
        for at, value in enumerate(factor.values)
    )
    plain = _witness(stratum, ())
    constructed = [] if kept else _constructed(stratum, order)
    sequence = sorted(range(len(kept)), key=lambda at: len(kept[at]) < len(factors))
    first = [_witness(stratum, kept[at]) for at in sequence]
    first += [[row.get(f, plain[f]) for f in factors] for row in constructed]
    leading = tuple(sorted(f for f in members[:width] if f >= 0))
    if not constructed and stratum.count(leading) > _LONG_SUITE:  # each needs a row of its own
        held = {tuple((f, row[f]) for f in leading) for row in first}
        first += [_witness(stratum, t) for t in stratum.tuples(leading) if t not in held]
        preset = 1 + max(map(order.index, leading))
    else:
        preset = len(constructed[0]) if constructed else 0
    room = len(first) + 64
    state = new_state(space.levels, odds, order, members, width, space.rules, tuples, room)
    for at, values in enumerate(first or [plain]):
        _write(state, at, values)
    for place, at in enumerate(sequence):
        for factor, _ in kept[at]:
            state.loss[place * len(factors) + factor] = LOCKED
    state.counters[ROWS] = len(first) or 1
    state.counters[WHOLE] = sum(len(cells) == len(factors) for cells in kept)
    state.counters[PRESET] = preset
    return state, sorted(range(len(kept)), key=sequence.__getitem__)


def _sets(stratum: Stratum, order: list[int]) -> tuple[memoryview, int, int]:
    """The sets of factors in the order in which they are completed, their width, their tuples."""
    space = stratum.space
    if stratum.pinned is None and space.is_regular and not space.extra_sets:
        width = max(3, space.strength)
        padding = (-1,) * (width - space.strength)
        sets = combinations(reversed(order), space.strength)
        members = array("i", chain.from_iterable((padding + s for s in sets) if padding else sets))
        members.reverse()
        tuples = sums_of_products([[1, level] for level in space.levels], space.strength)
        return memoryview(members), width, tuples
    rank = {factor: at for at, factor in enumerate(order)}
    listed = [[f for f in s if f != stratum.pinned] or s for s in stratum.factor_sets()]
    listed.sort(key=lambda each: max(map(rank.__getitem__, each)))
    width = max(3, *map(len, listed))
    padded = chain.from_iterable([*each, *[-1] * (width - len(each))] for each in listed)
    return filled(padded), width, sum(prod(space.levels[f] for f in each) for each in listed)


def _constructed(stratum: Stratum, order: list[int]) -> list[dict[int, int]]:
    """Starting values for the leading factors, as far as no constraint touches them."""
    if stratum.pinned is not None or not stratum.space.is_regular:
        return []
    tied = {factor for each in stratum.components for factor in each.factors}
    free = order[: next((at for at, f in enumerate(order) if f in tied), None)]
    rows = starting_rows([len(stratum.domains[f]) for f in free], stratum.space.strength)
    return [{f: stratum.domains[f][v] for f, v in zip(free, row, strict=False)} for row in rows]


def _dead_ends(stratum: Stratum) -> list[Cells]:
    """Tuples such that every infeasible one, and no other, contains one of them."""
    assert stratum.total, "counting the feasible tuples is what finds the others"
    dead: list[Cells] = [
        ((factor, value),)
        for factor, level in enumerate(stratum.space.levels)
        for value in sorted(set(range(level)).difference(stratum.domains[factor]))
    ]
    return dead + [
        tuple(cell for cell in cells if cell[0] != stratum.pinned)
        for cells in chain.from_iterable(each.dead_ends for each in stratum.components)
        if all(value in stratum.domains[factor] for factor, value in cells)
    ]


def _witness(stratum: Stratum, cells: Cells) -> Sequence[int]:
    row = stratum.witness(cells)
    assert row is not None, "only feasible tuples are asked for"
    return row


def _write(state: State, at: int, row: Sequence[int]) -> None:
    state.grid[at * state.factors : (at + 1) * state.factors] = filled(row)


def _ordered(state: State, kept: int, kernel: ModuleType) -> list[tuple[int, Row]]:
    """The kept rows, then always the row that adds most; a vast suite's tail is only sorted."""
    rows, factors = state.counters[BEST], state.factors
    sets, words = len(state.members) // state.width, rows // WORD + 1
    bits, gains = zeros("q", (factors + 1) * words), filled([sets] * rows)
    affordable = _ORDERING_WORK // (sets + rows * (factors + 20))
    waiting = list(range(rows))
    placed: list[tuple[int, int]] = []
    while waiting and len(placed) < max(kept, affordable):
        row = len(placed) if len(placed) < kept else max(waiting, key=gains.__getitem__)
        waiting.remove(row)
        placed.append((gains[row], row))
        kernel.place_row(state, row, bits, gains)
    placed += sorted(((gains[row], row) for row in waiting), key=lambda each: -each[0])
    return [
        (gain, tuple(state.best[row * factors : (row + 1) * factors]))
        for at, (gain, row) in enumerate(placed)
        if gain or at < kept
    ]
