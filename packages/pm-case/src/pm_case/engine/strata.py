"""Strata: the parts of a space that are covered separately.

A negative value is an invalid input, which masks whatever else is in its row. So the rows with no
negative value must cover all other tuples by themselves, and the rows of one negative value cover
only the tuples that hold it. A model without negative values is a single stratum.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations, product
from math import prod

from pm_case.engine.solver import Component, connected
from pm_case.engine.space import Cell, Cells, Factors, Row, Space, sums_of_products


class Stratum:
    def __init__(
        self,
        space: Space,
        negative: Cell | None,
        domains: Sequence[Sequence[int]],
        components: Sequence[Component],
    ) -> None:
        self.space, self.domains, self.components = space, domains, components
        self.pinned = None if negative is None else negative[0]
        self._owners = {factor: each for each in components for factor in each.factors}

    @cached_property
    def satisfiable(self) -> bool:
        return all(self.domains) and all(each.feasible(()) for each in self.components)

    def factor_sets(self) -> Iterator[Factors]:
        return self.space.factor_sets(self.pinned)

    def feasible(self, cells: Cells) -> bool:
        return (
            self.satisfiable
            and all(value in self.domains[factor] for factor, value in cells)
            and all(each.feasible(own) for each, own in self._split(cells).items())
        )

    def witness(self, cells: Cells) -> Row | None:
        """The first row, in order of factor and value, that holds these cells."""
        if not self.feasible(cells):
            return None
        row, parts = dict(cells), self._split(cells)
        for component in self.components:
            row |= component.first(parts.get(component, ())) or {}
        return tuple(row.get(factor, values[0]) for factor, values in enumerate(self.domains))

    def count(self, factors: Factors) -> int:
        """The feasible tuples of one set of factors."""
        if not self.satisfiable:
            return 0
        free, tied = self._parts(factors)
        counts = (each.count(own) for each, own in tied.items())
        return prod(len(self.domains[factor]) for factor in free) * prod(counts)

    def tuples(self, factors: Factors) -> Iterable[Cells]:
        """The feasible tuples of one set of factors, in order."""
        if not self.satisfiable:
            return ()
        free, tied = self._parts(factors)
        if not tied:
            return product(*([(f, value) for value in self.domains[f]] for f in free))
        parts: list[Sequence[Cells]] = [[((f, v),) for v in self.domains[f]] for f in free]
        parts += [each.allowed(own) for each, own in tied.items()]
        return sorted(tuple(sorted(chain(*pieces))) for pieces in product(*parts))

    @cached_property
    def total(self) -> int:
        """The feasible tuples of all sets. Only sets within a component are looked at singly."""
        if not self.satisfiable:
            return 0
        if not self.space.is_regular:
            return sum(map(self.count, self.factor_sets()))
        others = [factor for factor in range(len(self.domains)) if factor != self.pinned]
        size = self.space.strength - (self.pinned is not None)
        free, tied = self._parts(others)
        parts = [[1, len(self.domains[factor])] for factor in free]
        for component, own in tied.items():
            fewest = size - (len(others) - len(own))
            parts.append(
                [
                    sum(map(component.count, combinations(own, n))) if n >= fewest else 0
                    for n in range(min(size, len(own)) + 1)
                ]
            )
        extra = (s for s in self.space.extra_sets if self.pinned is None or self.pinned in s)
        return sums_of_products(parts, size) + sum(map(self.count, extra))

    def _parts(self, factors: Iterable[int]) -> tuple[list[int], dict[Component, Factors]]:
        free: list[int] = []
        tied: dict[Component, Factors] = {}
        for factor in factors:
            if owner := self._owners.get(factor):
                tied[owner] = (*tied.get(owner, ()), factor)
            else:
                free.append(factor)
        return free, tied

    def _split(self, cells: Cells) -> dict[Component, Cells]:
        values = dict(cells)
        tied = self._parts(values)[1]
        return {each: tuple((f, values[f]) for f in own) for each, own in tied.items()}


def stratify(space: Space) -> dict[Cell | None, Stratum]:
    domains: list[Sequence[int]] = [range(level) for level in space.levels]
    for factor, value in space.negative:
        domains[factor] = [other for other in domains[factor] if other != value]
    components = [
        Component({factor: domains[factor] for factor in factors}, rules)
        for factors, rules in connected(space.rules)
    ]
    strata: dict[Cell | None, Stratum] = {None: Stratum(space, None, domains, components)}
    for factor, value in space.negative:
        narrowed = [
            Component({**each.domains, factor: [value]}, each.rules)
            if factor in each.domains
            else each
            for each in components
        ]
        pinned = [*domains[:factor], [value], *domains[factor + 1 :]]
        strata[factor, value] = Stratum(space, (factor, value), pinned, narrowed)
    return strata
