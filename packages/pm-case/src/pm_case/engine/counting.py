"""Which of a model's tuples are feasible. What rows cover of them is for `rules.tuples`."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, product
from math import prod
from typing import NamedTuple

from pm_case.engine.space import Cell, Cells, Factors, Space, sums_of_products


class TupleCounts(NamedTuple):
    feasible: int
    excluded: int


def count_tuples(space: Space) -> TupleCounts:
    """Exactly how many of the tuples that the model asks for some valid row covers, or none."""
    if space.is_regular:
        total = sums_of_products([[1, level] for level in space.levels], space.strength)
        total += sum(_size(space, factors) for factors in space.extra_sets)
    else:
        total = sum(_size(space, factors) for factors in space.factor_sets())
    feasible = sum(stratum.total for stratum in space.strata.values())
    return TupleCounts(feasible, total - feasible)


def excluded_tuples(space: Space) -> Iterator[Cells]:
    """The tuples that no valid row covers.

    Only the values of bound factors, which have a constraint or a negative value, can be to blame.
    So what is excluded among those is worked out once, for all the sets that share them.
    """
    bound = frozenset(chain(*(rule.factors for rule in space.rules), dict(space.negative)))

    @lru_cache(maxsize=4096)
    def excluded(factors: frozenset[int]) -> list[Cells]:
        return _excluded(space, tuple(sorted(factors)))

    for factors in space.factor_sets() if bound else ():
        for cells in excluded(bound.intersection(factors)):
            free = (_cells(space, factor) for factor in factors if factor not in bound)
            yield from (tuple(sorted(cells + rest)) for rest in product(*free))


def _excluded(space: Space, factors: Factors) -> list[Cells]:
    choices = [_cells(space, factor) for factor in factors]
    strata = [space.strata[key] for key in (None, *space.negatives(chain(*choices)))]
    if sum(stratum.count(factors) for stratum in strata) == _size(space, factors):
        return []
    feasible = {cells for stratum in strata for cells in stratum.tuples(factors)}
    return [cells for cells in product(*choices) if cells not in feasible]


def _cells(space: Space, factor: int) -> list[Cell]:
    return [(factor, value) for value in range(space.levels[factor])]


def _size(space: Space, factors: Factors) -> int:
    return prod(space.levels[factor] for factor in factors)
