"""The search's state: flat integer buffers, which compiled and interpreted code share."""

import mmap
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Literal, NamedTuple

from pm_case.engine.diagrams import TRUE, Rule
from pm_case.engine.space import Cells

# Places in `State.counters`.
RANDOM, WORK, STEP, ROWS, HOLES, ACTIVE, BEST, BOUND, FEWEST, STALL, BUMPS, DEADLINE = range(12)
FLOOR, WHOLE, PRESET, GROWN, BUDGET, PATIENCE = range(12, 18)

# A tally packs the number of rows that cover a tuple, a slot and a weight. The slot is the XOR of
# those rows, so it names the row when there is just one; for a hole it is the place in `holes`.
COUNT_MASK = (1 << 21) - 1
SLOT_SHIFT, SLOT_MASK = 21, (1 << 26) - 1
WEIGHT_SHIFT, MAX_WEIGHT = 47, 30_000
LOCKED = 1 << 44
"""Added to the loss of a cell that must keep its value."""


class State(NamedTuple):
    """A *symbol* is a value of a factor, and a *hole* is a feasible tuple that no row covers."""

    factors: int
    sets: int
    room: int  # the rows that the grid can hold
    width: int  # factors in the widest set, and at least 3
    counters: memoryview
    levels: memoryview
    symbols: memoryview  # each factor's first symbol
    odds: memoryview  # by symbol: the user's weight, or 0 if it cannot occur
    order: memoryview  # the factors, in the order in which they join the search
    rank: memoryview  # its inverse
    members: memoryview  # `width` factors for each set, padded with -1; by highest rank
    bases: memoryview  # each set's first tuple
    stages: memoryview  # by rank: the first set whose highest rank it is
    links: memoryview  # for each set of each factor: set, base, stride, (factor, stride)...
    first_link: memoryview
    last_link: memoryview  # the end of a factor's links to sets that have joined
    tallies: memoryview
    holes: memoryview  # (tuple, set) pairs
    grid: memoryview
    best: memoryview  # the smallest complete grid so far
    loss: memoryview  # by cell: the weight of the tuples that only it covers
    changed: memoryview  # by cell: the step of its last change
    nodes: memoryview  # for each node of each rule: its factor, and its place in `children`
    children: memoryview
    spans: memoryview  # each rule's first node; its root is its last
    watchers: memoryview  # the rules that a symbol can break
    first_watcher: memoryview
    costs: memoryview  # by node, during a repair: (cost, value)
    plan: memoryview  # a move, as (factor, old value, new value) triples
    chosen: memoryview  # the best move so far
    pinned: memoryview  # by factor: whether the move being planned has set it
    near: memoryview  # decoded holes: `width` (factor, value) pairs and a weight each
    gains: memoryview  # by value, while a factor joins


NEAR = 64


def zeros(kind: Literal["i", "q"], size: int) -> memoryview:
    """A buffer that takes memory only where it is written."""
    return memoryview(mmap.mmap(-1, max(size, 1) * array(kind).itemsize)).cast(kind)


def filled(values: Iterable[int]) -> memoryview:
    return memoryview(array("i", values) or array("i", [0]))


def flatten(tuples: Iterable[Cells]) -> memoryview:
    """Each tuple as its length and its (factor, value) pairs; then a zero."""
    return filled(chain(*((len(cells), *chain(*cells)) for cells in tuples), [0]))


def new_state(
    levels: Sequence[int],
    odds: Iterable[int],
    order: Sequence[int],
    members: memoryview,
    width: int,
    rules: Sequence[Rule],
    tuples: int,
    rows: int,
) -> State:
    """Allocate for at most this many tuples and rows. `tables.index_sets` fills in the rest."""
    factors, sets = len(levels), len(members) // width
    symbols = [0, *accumulate(levels)]
    nodes, children, spans = [0] * 4, list[int](), [2]
    watchers: list[dict[int, None]] = [{} for _ in range(symbols[-1])]
    for at, rule in enumerate(rule for rule in rules if rule.nodes):
        for factor, below in rule.nodes:
            nodes += factor, len(children)
            children += (child if child <= TRUE else child + spans[-1] - 2 for child in below)
            for value, child in enumerate(below):
                if child != TRUE:
                    watchers[symbols[factor] + value][at] = None
        spans.append(len(nodes) // 2)
    return State(
        factors=factors,
        sets=sets,
        room=rows,
        width=width,
        counters=zeros("q", PATIENCE + 1),
        levels=filled(levels),
        symbols=filled(symbols),
        odds=filled(odds),
        order=filled(order),
        rank=filled(sorted(range(factors), key=order.__getitem__)),
        members=members,
        bases=zeros("i", sets + 1),
        stages=zeros("i", factors + 1),
        links=zeros("i", sets * width * (2 * width + 1)),
        first_link=zeros("q", factors + 1),
        last_link=zeros("q", factors),
        tallies=zeros("q", tuples),
        holes=zeros("i", 2 * tuples),
        grid=zeros("i", rows * factors),
        best=zeros("i", rows * factors),
        loss=zeros("q", rows * factors),
        changed=zeros("q", rows * factors),
        nodes=filled(nodes),
        children=filled(children),
        spans=filled(spans),
        watchers=filled(chain(*watchers)),
        first_watcher=filled([0, *accumulate(map(len, watchers))]),
        costs=zeros("q", len(nodes)),
        plan=zeros("i", 3 * factors),
        chosen=zeros("i", 3 * factors),
        pinned=zeros("i", factors),
        near=zeros("i", (NEAR + 1) * (2 * width + 1)),
        gains=zeros("q", max(levels)),
    )


def with_room(state: State, rows: int) -> State:
    """The same state, with space for this many rows."""

    def grown(kind: Literal["i", "q"], old: memoryview) -> memoryview:
        new = zeros(kind, rows * state.factors)
        new[: len(old)] = old
        return new

    return state._replace(
        room=rows,
        grid=grown("i", state.grid),
        best=grown("i", state.best),
        loss=grown("q", state.loss),
        changed=grown("q", state.changed),
    )
