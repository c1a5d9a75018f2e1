"""Kernel: growing a suite factor by factor, and shrinking it row by row.

Factors join with the most values first, so the hardest part is searched while moves are cheap.
Every row is whole and valid throughout. `advance` may be stopped and resumed at any amount of
work without changing the result.
"""

from pm_case.engine.kernel.moves import end_trial, repair, step, try_cell, try_hole
from pm_case.engine.kernel.state import (
    ACTIVE,
    BEST,
    BOUND,
    BUDGET,
    BUMPS,
    COUNT_MASK,
    DEADLINE,
    FEWEST,
    FLOOR,
    GROWN,
    HOLES,
    LOCKED,
    PATIENCE,
    PRESET,
    ROWS,
    STALL,
    WHOLE,
    WORK,
    State,
)
from pm_case.engine.kernel.tables import (
    below,
    count_in,
    count_row,
    forget,
    linked_tuple,
    open_hole,
    wanted,
)

DONE, PAUSED, NEEDS_ROOM, NEEDS_WITNESS = range(4)


def advance(s: State, until: int, witness: bool) -> int:
    """Search until that much work is done, or say what is needed to go on.

    After `NEEDS_WITNESS`, put a valid row that holds the first hole in `near` just past the
    grid's last row, and call again with `witness`.
    """
    c = s.counters
    while c[WORK] < until:
        growing = c[BEST] == 0
        if c[ROWS] >= s.room:
            return NEEDS_ROOM
        if witness:
            witness = False
            count_row(s, c[ROWS], True)
            c[ROWS] += 1
            c[FEWEST], c[STALL] = c[HOLES], 0
        elif c[HOLES] == 0 and c[ACTIVE] < s.factors:
            _add_factor(s)
        elif c[HOLES] == 0:
            for cell in range(c[ROWS] * s.factors):
                s.best[cell] = s.grid[cell]
            c[BEST], c[GROWN] = c[ROWS], c[GROWN] or c[WORK]
            if c[ROWS] <= c[BOUND] or not _drop_row(s):
                return DONE
        elif not growing and c[WORK] >= c[BUDGET]:
            return DONE
        else:
            stuck = c[ROWS] < c[FLOOR] or c[STALL] >= c[PATIENCE] or c[WORK] >= c[DEADLINE]
            if not step(s, growing and stuck) and growing and stuck:
                if not _copy_row(s):
                    return NEEDS_WITNESS
                witness, until = True, max(until, c[WORK] + 1)
            c[STALL] = 0 if c[HOLES] < c[FEWEST] else c[STALL] + 1
            c[FEWEST] = min(c[FEWEST], c[HOLES])
            if c[BUMPS] > 1000 + 16 * s.bases[s.stages[c[ACTIVE]]]:
                forget(s)
    return PAUSED


def _add_factor(s: State) -> None:
    c = s.counters
    factor, size = s.order[c[ACTIVE]], 2 * s.width + 1
    first, last = s.stages[c[ACTIVE]], s.stages[c[ACTIVE] + 1]
    for at in range(first * s.width, last * s.width):
        if s.members[at] >= 0:
            s.last_link[s.members[at]] += size
    for each in range(first, last):
        c[FLOOR] = max(c[FLOOR], c[WHOLE] + wanted(s, each))
    for row in range(c[WHOLE], c[ROWS]):
        start = row * s.factors
        if c[ACTIVE] >= c[PRESET] and s.loss[start + factor] < LOCKED:
            _choose_value(s, row, factor)
        for link in range(s.first_link[factor], s.last_link[factor], size):
            index = linked_tuple(s, start, link) + s.grid[start + factor] * s.links[link + 2]
            count_in(s, row, index, s.links[link])
    for each in range(first, last):
        for index in range(s.bases[each], s.bases[each + 1]):
            if s.tallies[index] & COUNT_MASK == 0:
                open_hole(s, index, each)
    c[ACTIVE] += 1
    c[WORK] += c[ROWS] * (last - first + 1)
    c[FEWEST], c[STALL] = c[HOLES], 0
    c[DEADLINE] = c[WORK] + max(c[BUDGET] // 2 - c[WORK], 0) // 6 + c[BUDGET] // (4 * s.factors)


def _choose_value(s: State, row: int, factor: int) -> None:
    """Give a joining factor the value that covers most. The user's weights settle ties."""
    level, first = s.levels[factor], s.symbols[factor]
    for value in range(level):
        s.gains[value] = 0
    for link in range(s.first_link[factor], s.last_link[factor], 2 * s.width + 1):
        index, stride = linked_tuple(s, row * s.factors, link), s.links[link + 2]
        for value in range(level):
            s.gains[value] += s.tallies[index + value * stride] & COUNT_MASK == 0
    while True:  # the row's present value is valid, so this ends there at the latest
        choice, most, odds = 0, 0, 0
        for value in range(level):
            if s.odds[first + value] and s.gains[value] >= most:
                odds = s.odds[first + value] + (odds if s.gains[value] == most else 0)
                most = s.gains[value]
                if below(s, odds) < s.odds[first + value]:
                    choice = value
        size = repair(s, row, try_cell(s, row, factor, choice, 0), s.counters[ACTIVE])
        end_trial(s, row, size, size > 0)
        if size > 0:
            return
        s.gains[choice] = -1


def _copy_row(s: State) -> bool:
    """Try to make a valid row for the first hole in `near` out of one that is there."""
    row = s.counters[ROWS]
    for _ in range(4):
        start = below(s, row) * s.factors
        for factor in range(s.factors):
            s.grid[row * s.factors + factor] = s.grid[start + factor]
        size = repair(s, row, try_hole(s, row), 0)
        end_trial(s, row, size, True)
        if size > 0:
            return True
    return False


def _drop_row(s: State) -> bool:
    """Remove the row that is least needed, unless all are kept rows."""
    victim, least = -1, LOCKED
    for row in range(s.counters[WHOLE], s.counters[ROWS]):
        loss = 0
        for cell in range(row * s.factors, (row + 1) * s.factors):
            loss += s.loss[cell]
        if loss < least:
            victim, least = row, loss
    if victim < 0:
        return False
    s.counters[ROWS] -= 1
    last = s.counters[ROWS]
    s.counters[WORK] += last * s.factors
    count_row(s, last, False)
    if victim != last:
        count_row(s, victim, False)
        for factor in range(s.factors):
            s.grid[victim * s.factors + factor] = s.grid[last * s.factors + factor]
        count_row(s, victim, True)
    return True
