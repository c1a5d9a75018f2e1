"""Kernel: which rows cover which tuples, and what each cell would lose by changing."""

from pm_case.engine.kernel.state import (
    ACTIVE,
    BOUND,
    BUMPS,
    COUNT_MASK,
    HOLES,
    LOCKED,
    RANDOM,
    ROWS,
    SLOT_MASK,
    SLOT_SHIFT,
    WEIGHT_SHIFT,
    WHOLE,
    WORK,
    State,
)


def below(s: State, limit: int) -> int:
    """A random number from 0 up to the limit, by a generator that is the same everywhere."""
    x = s.counters[RANDOM]
    x ^= (x << 13) & 0xFFFFFFFF
    x ^= x >> 17
    x ^= (x << 5) & 0xFFFFFFFF
    s.counters[RANDOM] = x
    return (x * limit) >> 32


def index_sets(s: State, dead_ends: memoryview) -> None:
    """Number the tuples, link factors to their sets, and find the lower bound."""
    sets, size = s.sets, 2 * s.width + 1
    for at in range(sets * s.width):
        if s.members[at] >= 0:
            s.first_link[s.members[at] + 1] += size
    for factor in range(s.factors):
        s.first_link[factor + 1] += s.first_link[factor]
        s.last_link[factor] = s.first_link[factor]
    for each in range(sets):
        _link_set(s, each)
    for rank in range(s.factors):
        s.stages[rank + 1] += s.stages[rank]
        s.last_link[rank] = s.first_link[rank]
    for at in range(s.bases[sets]):
        s.tallies[at] = 1 << WEIGHT_SHIFT
    at = 0
    while dead_ends[at]:
        _exclude(s, dead_ends, at)
        at += 1 + 2 * dead_ends[at]
    for each in range(sets):
        for row in range(s.counters[WHOLE]):
            s.tallies[tuple_of(s, row, each)] = 2  # whole kept rows never move, so count as given
        s.counters[BOUND] = max(s.counters[BOUND], s.counters[WHOLE] + wanted(s, each))


def _link_set(s: State, each: int) -> None:
    stride, highest = 1, 0
    for place in range(s.width):
        factor = s.members[each * s.width + place]
        if factor < 0:
            break
        link = s.last_link[factor]
        s.last_link[factor] += 2 * s.width + 1
        s.links[link], s.links[link + 1], s.links[link + 2] = each, s.bases[each], stride
        link, other_stride = link + 3, 1
        for at in range(each * s.width, (each + 1) * s.width):
            other = s.members[at]
            if other < 0:
                break
            if other != factor:
                s.links[link], s.links[link + 1] = other, other_stride
                link += 2
            other_stride *= s.levels[other]
        stride *= s.levels[factor]
        highest = max(highest, s.rank[factor])
    s.bases[each + 1] = s.bases[each] + stride
    s.stages[highest + 1] += 1


def _exclude(s: State, dead_ends: memoryview, start: int) -> None:
    """Mark each tuple that contains an infeasible one as covered for good."""
    size, factor = dead_ends[start], dead_ends[start + 1]
    for at in range(start + 1, start + 1 + 2 * size, 2):
        s.pinned[dead_ends[at]] = dead_ends[at + 1] + 1
    for link in range(s.first_link[factor], s.first_link[factor + 1], 2 * s.width + 1):
        shared = 1
        for at in range(link + 3, link + 2 * s.width + 1, 2):
            if s.links[at + 1] and s.pinned[s.links[at]]:
                shared += 1
        if shared == size:
            _exclude_pinned(s, s.links[link])
    for at in range(start + 1, start + 1 + 2 * size, 2):
        s.pinned[dead_ends[at]] = 0


def _exclude_pinned(s: State, each: int) -> None:
    """Mark a set's tuples that have the pinned values, whatever its other factors' values."""
    rest, completion = 0, 0
    while rest == 0:
        index, stride, rest = s.bases[each], 1, completion
        for at in range(each * s.width, (each + 1) * s.width):
            factor = s.members[at]
            if factor < 0:
                break
            if s.pinned[factor]:
                index += (s.pinned[factor] - 1) * stride
            else:
                index += rest % s.levels[factor] * stride
                rest //= s.levels[factor]
            stride *= s.levels[factor]
        s.tallies[index] = 2
        completion += 1


def wanted(s: State, each: int) -> int:
    """The tuples of a set that nothing covers yet."""
    count = 0
    for index in range(s.bases[each], s.bases[each + 1]):
        if s.tallies[index] & COUNT_MASK == 0:
            count += 1
    return count


def decode(s: State, index: int, each: int, to: int) -> None:
    """Write a tuple's cells and weight into `near`."""
    rest = index - s.bases[each]
    for place in range(s.width):
        factor = s.members[each * s.width + place]
        s.near[to + 2 * place] = factor
        if factor >= 0:
            s.near[to + 2 * place + 1] = rest % s.levels[factor]
            rest //= s.levels[factor]
    s.near[to + 2 * s.width] = s.tallies[index] >> WEIGHT_SHIFT


def tuple_of(s: State, row: int, each: int) -> int:
    index, stride = s.bases[each], 1
    for at in range(each * s.width, (each + 1) * s.width):
        factor = s.members[at]
        if factor >= 0:
            index += s.grid[row * s.factors + factor] * stride
            stride *= s.levels[factor]
    return index


def linked_tuple(s: State, start: int, link: int) -> int:
    """The tuple that the row at `start` would have in a linked set, were the factor's value 0."""
    index = s.links[link + 1] + s.grid[start + s.links[link + 3]] * s.links[link + 4]
    index += s.grid[start + s.links[link + 5]] * s.links[link + 6]
    if s.width > 3:
        for at in range(link + 7, link + 2 * s.width + 1, 2):
            index += s.grid[start + s.links[at]] * s.links[at + 1]
    return index


def open_hole(s: State, index: int, each: int) -> None:
    place = s.counters[HOLES]
    s.counters[HOLES] += 1
    s.holes[2 * place], s.holes[2 * place + 1] = index, each
    s.tallies[index] |= place << SLOT_SHIFT


def _close_hole(s: State, index: int) -> None:
    place = s.tallies[index] >> SLOT_SHIFT & SLOT_MASK
    s.counters[HOLES] -= 1
    last = s.counters[HOLES]
    moved = s.holes[2 * last]
    s.holes[2 * place], s.holes[2 * place + 1] = moved, s.holes[2 * last + 1]
    s.tallies[moved] ^= (last ^ place) << SLOT_SHIFT
    s.tallies[index] &= ~(SLOT_MASK << SLOT_SHIFT)


def _charge(s: State, row: int, each: int, weight: int) -> None:
    for at in range(each * s.width, (each + 1) * s.width):
        if s.members[at] >= 0:
            s.loss[row * s.factors + s.members[at]] += weight


def count_in(s: State, row: int, index: int, each: int) -> None:
    """Count a row as covering a tuple that is not listed as a hole."""
    tally = s.tallies[index]
    if tally & COUNT_MASK == 0:
        _charge(s, row, each, tally >> WEIGHT_SHIFT)
    elif tally & COUNT_MASK == 1:
        _charge(s, tally >> SLOT_SHIFT & SLOT_MASK, each, -(tally >> WEIGHT_SHIFT))
    s.tallies[index] = (tally + 1) ^ (row << SLOT_SHIFT)


def _cover(s: State, row: int, index: int, each: int) -> None:
    if s.tallies[index] & COUNT_MASK == 0:
        _close_hole(s, index)
    count_in(s, row, index, each)


def _uncover(s: State, row: int, index: int, each: int) -> None:
    tally = (s.tallies[index] - 1) ^ (row << SLOT_SHIFT)
    s.tallies[index] = tally
    if tally & COUNT_MASK == 0:
        _charge(s, row, each, -(tally >> WEIGHT_SHIFT))
        open_hole(s, index, each)
    elif tally & COUNT_MASK == 1:
        _charge(s, tally >> SLOT_SHIFT & SLOT_MASK, each, tally >> WEIGHT_SHIFT)


def set_cell(s: State, row: int, factor: int, value: int) -> None:
    start, size = row * s.factors, 2 * s.width + 1
    old = s.grid[start + factor]
    for link in range(s.first_link[factor], s.last_link[factor], size):
        index = linked_tuple(s, start, link)
        _uncover(s, row, index + old * s.links[link + 2], s.links[link])
        _cover(s, row, index + value * s.links[link + 2], s.links[link])
    s.grid[start + factor] = value
    s.counters[WORK] += 2 * (s.last_link[factor] - s.first_link[factor]) // size


def count_row(s: State, row: int, covering: bool) -> None:
    """Add a row's tuples to the tallies, or take them out."""
    sets = s.stages[s.counters[ACTIVE]]
    for each in range(sets):
        if covering:
            _cover(s, row, tuple_of(s, row, each), each)
        else:
            _uncover(s, row, tuple_of(s, row, each), each)
    s.counters[WORK] += 2 * sets


def forget(s: State) -> None:
    """Halve every weight, so that old trouble counts for less than new."""
    for cell in range(s.counters[ROWS] * s.factors):
        s.loss[cell] &= LOCKED
    sets = s.stages[s.counters[ACTIVE]]
    for each in range(sets):
        for index in range(s.bases[each], s.bases[each + 1]):
            tally = s.tallies[index]
            weight = ((tally >> WEIGHT_SHIFT) + 1) >> 1
            s.tallies[index] = tally & ((1 << WEIGHT_SHIFT) - 1) | weight << WEIGHT_SHIFT
            if tally & COUNT_MASK == 1:
                _charge(s, tally >> SLOT_SHIFT & SLOT_MASK, each, weight)
    s.counters[WORK] += s.bases[sets] // 2
    s.counters[BUMPS] = 0
