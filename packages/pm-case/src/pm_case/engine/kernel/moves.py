"""Kernel: one step of the search, which forces a hole into the row where that costs least."""

from pm_case.engine.diagrams import FALSE, TRUE
from pm_case.engine.kernel.state import (
    BUMPS,
    HOLES,
    LOCKED,
    MAX_WEIGHT,
    NEAR,
    ROWS,
    STEP,
    WEIGHT_SHIFT,
    WHOLE,
    WORK,
    State,
)
from pm_case.engine.kernel.tables import below, decode, set_cell

_TABU_STEPS = 3
_STEPS_PER_RAISE = 10  # weights that move at every fruitless step drown out the count of holes
_ROWS_SEEN = 8192


def try_cell(s: State, row: int, factor: int, value: int, size: int) -> int:
    """Write a cell on trial, behind the tallies' back, and return the plan's new size."""
    cell = row * s.factors + factor
    s.plan[size], s.plan[size + 1], s.plan[size + 2] = factor, s.grid[cell], value
    s.grid[cell] = value
    s.pinned[factor] = 1
    return size + 3


def try_hole(s: State, row: int) -> int:
    """Write the first hole in `near` into a row on trial."""
    size = 0
    for at in range(0, 2 * s.width, 2):
        if s.near[at] >= 0:
            size = try_cell(s, row, s.near[at], s.near[at + 1], size)
    return size


def end_trial(s: State, row: int, size: int, keep: bool) -> None:
    for at in range(0, abs(size), 3):
        s.pinned[s.plan[at]] = 0
        if not keep:
            s.grid[row * s.factors + s.plan[at]] = s.plan[at + 1]


def repair(s: State, row: int, size: int, frozen: int) -> int:
    """Extend a trial until the row is valid, sparing factors ranked under `frozen`.

    Return the plan's size, negated if that failed.
    """
    start, done = row * s.factors, 0
    while done < size:
        if s.plan[done + 1] != s.plan[done + 2]:
            symbol = s.symbols[s.plan[done]] + s.plan[done + 2]
            s.counters[WORK] += s.first_watcher[symbol + 1] - s.first_watcher[symbol]
            for at in range(s.first_watcher[symbol], s.first_watcher[symbol + 1]):
                rule = s.watchers[at]
                node = root = s.spans[rule + 1] - 1
                while node > TRUE:
                    node = s.children[s.nodes[2 * node + 1] + s.grid[start + s.nodes[2 * node]]]
                if node == TRUE:
                    continue
                if _cheapest_path(s, start, rule, frozen) >= LOCKED:
                    return -size
                node = root
                while node > TRUE:
                    factor, value = s.nodes[2 * node], s.costs[2 * node + 1]
                    if value != s.grid[start + factor]:
                        size = try_cell(s, row, factor, value, size)
                    node = s.children[s.nodes[2 * node + 1] + value]
        done += 3
    return size


def _cheapest_path(s: State, start: int, rule: int, frozen: int) -> int:
    """The least loss at which a row can be made to meet one rule; `costs` holds the way."""
    s.costs[2 * FALSE] = cheapest = LOCKED
    for node in range(s.spans[rule], s.spans[rule + 1]):
        factor, first = s.nodes[2 * node], s.nodes[2 * node + 1]
        choice = s.grid[start + factor]
        cheapest = s.costs[2 * s.children[first + choice]]
        if cheapest and not s.pinned[factor] and s.rank[factor] >= frozen:
            price, level = 4 * s.loss[start + factor] + 1 + below(s, 4), s.levels[factor]
            value = below(s, level)
            for _ in range(level):
                value = value + 1 if value + 1 < level else 0
                cost = price + s.costs[2 * s.children[first + value]]
                if cost < cheapest and s.odds[s.symbols[factor] + value]:
                    cheapest, choice = cost, value
            s.counters[WORK] += level
        s.costs[2 * node], s.costs[2 * node + 1] = cheapest, choice
        s.counters[WORK] += 2
    return cheapest


def _pick_hole(s: State) -> int:
    """Decode a random hole into `near`, then some that share a cell with it. Return their end."""
    holes, size = s.counters[HOLES], 2 * s.width + 1
    place, end = below(s, holes), size
    decode(s, s.holes[2 * place], s.holes[2 * place + 1], 0)
    for _ in range(min(holes - 1, NEAR)):
        place = place + 1 if place + 1 < holes else 0
        decode(s, s.holes[2 * place], s.holes[2 * place + 1], end)
        shares = False
        for a in range(0, size - 1, 2):
            for b in range(end, end + size - 1, 2):
                if s.near[a] >= 0 and s.near[a] == s.near[b] and s.near[a + 1] == s.near[b + 1]:
                    shares = True
        if shares:
            end += size
    s.counters[WORK] += 4 * min(holes, NEAR)
    return end


def _gain(s: State, start: int, end: int) -> int:
    """The weight of the holes in `near` that a row fills."""
    gain = 0
    for hole in range(0, end, 2 * s.width + 1):
        weight = s.near[hole + 2 * s.width]
        for at in range(hole, hole + 2 * s.width, 2):
            if s.near[at] >= 0 and s.grid[start + s.near[at]] != s.near[at + 1]:
                weight = 0
                break
        gain += weight
    s.counters[WORK] += 6 + end // (2 * s.width + 1)
    return gain


def step(s: State, harmless: bool) -> bool:
    """Fill a random hole, and say whether that was possible. A `harmless` move opens no other."""
    s.counters[STEP] += 1
    end, first, rows = _pick_hole(s), s.counters[WHOLE], s.counters[ROWS]
    most = 0
    for at in range(2 * s.width, end, 2 * s.width + 1):
        most += s.near[at]
    best_row, best_size, best_score, best_age = -1, 0, -LOCKED // 2, 0
    recent = s.counters[STEP] - (0 if harmless else _TABU_STEPS)
    row = first + below(s, rows - first)
    for _ in range(min(rows - first, _ROWS_SEEN)):
        row = row + 1 if row + 1 < rows else first
        start, loss, age = row * s.factors, 0, 0
        for at in range(0, 2 * s.width, 2):
            if s.near[at] >= 0 and s.grid[start + s.near[at]] != s.near[at + 1]:
                loss += s.loss[start + s.near[at]]
                age = max(age, s.changed[start + s.near[at]])
        if most - loss < best_score or age > recent or (harmless and loss):
            continue
        size = repair(s, row, try_hole(s, row), 0)
        if size > 0:
            loss = 0
            for at in range(0, size, 3):
                if s.plan[at + 1] != s.plan[at + 2]:
                    loss += s.loss[start + s.plan[at]]
            score = _gain(s, start, end) - loss
            better = score > best_score or (score == best_score and age < best_age)
            if better and not (harmless and loss):
                best_row, best_size, best_score, best_age = row, size, score, age
                for at in range(size):
                    s.chosen[at] = s.plan[at]
        end_trial(s, row, size, False)
    s.counters[WORK] += 10 + min(rows - first, _ROWS_SEEN)
    for at in range(0, best_size, 3):
        if s.chosen[at + 1] != s.chosen[at + 2]:
            set_cell(s, best_row, s.chosen[at], s.chosen[at + 2])
            s.changed[best_row * s.factors + s.chosen[at]] = s.counters[STEP]
    if best_score <= 0 and not harmless and below(s, _STEPS_PER_RAISE) == 0:
        _raise_weights(s)
    return best_row >= 0


def _raise_weights(s: State) -> None:
    holes = min(s.counters[HOLES], 4 * NEAR)
    for place in range(holes):
        if s.tallies[s.holes[2 * place]] >> WEIGHT_SHIFT < MAX_WEIGHT:
            s.tallies[s.holes[2 * place]] += 1 << WEIGHT_SHIFT
    s.counters[BUMPS] += holes
