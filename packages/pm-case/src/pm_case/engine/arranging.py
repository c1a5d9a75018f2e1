"""Arranging one stratum for the kernel: its sets of factors, first rows and infeasible tuples."""

from array import array
from collections.abc import Sequence
from itertools import chain, combinations
from math import prod

from pm_case.engine.constructions import starting_rows
from pm_case.engine.kernel.state import LOCKED, PRESET, ROWS, WHOLE, State, filled, new_state
from pm_case.engine.space import Cells, sums_of_products
from pm_case.engine.strata import Stratum

_LONG_SUITE = 2000


def lay_out(stratum: Stratum, kept: Sequence[Cells]) -> tuple[State, list[int]]:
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
    plain = valid_row(stratum, ())
    constructed = [] if kept else _constructed(stratum, order)
    sequence = sorted(range(len(kept)), key=lambda at: len(kept[at]) < len(factors))
    first = [valid_row(stratum, kept[at]) for at in sequence]
    first += [[row.get(f, plain[f]) for f in factors] for row in constructed]
    leading = tuple(sorted(f for f in members[:width] if f >= 0))
    if not constructed and stratum.count(leading) > _LONG_SUITE:  # each needs a row of its own
        held = {tuple((f, row[f]) for f in leading) for row in first}
        first += [valid_row(stratum, t) for t in stratum.tuples(leading) if t not in held]
        preset = 1 + max(map(order.index, leading))
    else:
        preset = len(constructed[0]) if constructed else 0
    room = len(first) + 64
    state = new_state(space.levels, odds, order, members, width, space.rules, tuples, room)
    for at, values in enumerate(first or [plain]):
        write_row(state, at, values)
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


def dead_ends(stratum: Stratum) -> list[Cells]:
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


def valid_row(stratum: Stratum, cells: Cells) -> Sequence[int]:
    row = stratum.witness(cells)
    assert row is not None, "only feasible tuples are asked for"
    return row


def write_row(state: State, at: int, row: Sequence[int]) -> None:
    state.grid[at * state.factors : (at + 1) * state.factors] = filled(row)
