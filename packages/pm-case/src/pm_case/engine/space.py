"""A model as the engine sees it: factors and values are indices, constraints are diagrams."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, combinations
from math import comb, prod
from typing import TYPE_CHECKING

from pm_case.engine.diagrams import Rule, forbid
from pm_core.refusal import Refusal

if TYPE_CHECKING:
    from pm_case.engine.strata import Stratum
    from pm_case.model import CaseModel

Row = tuple[int, ...]
"""The index of a value for each factor, both in the model's order."""
Cell = tuple[int, int]
Cells = tuple[Cell, ...]
"""A tuple to cover, or any part of a row: `(factor, value)` pairs in order of factor."""
Factors = tuple[int, ...]

MAX_TUPLES = 50_000_000


class Space:
    """The rows that a model allows and the tuples that it asks for. It caches what it learns."""

    def __init__(self, model: "CaseModel") -> None:
        self.model = model
        self.names = [factor.factor_id for factor in model.factors]
        self.values = [factor.values for factor in model.factors]
        self.levels = [len(values) for values in self.values]
        self.strength = _clipped(model.strength, len(self.names))
        self._places = {name: at for at, name in enumerate(self.names)}
        self._indices = [{value: at for at, value in enumerate(each)} for each in self.values]
        self.negative: Cells = tuple(
            (at, value)
            for at, factor in enumerate(model.factors)
            for value in sorted({self._indices[at][value] for value in factor.negative})
        )
        self.groups = [
            (
                tuple(sorted(self._places[name] for name in group.factors)),
                _clipped(group.strength, len(group.factors)),
            )
            for group in model.groups
        ]
        self.weak_groups = [
            (factors, strength)
            for factors, strength in self.groups
            if strength < min(self.strength, len(factors))
        ]
        """They waive every set that has more of their factors than their strength."""

    def cells(self, assignment: Mapping[str, str]) -> Cells:
        """Index a whole or partial assignment. An unknown factor or value is a `KeyError`."""
        places = ((self._places[name], value) for name, value in assignment.items())
        return tuple(sorted((factor, self._indices[factor][value]) for factor, value in places))

    def row(self, assignment: Mapping[str, str]) -> Row:
        """Index a whole assignment. A missing factor or unknown value is a `KeyError`."""
        return tuple(self._indices[at][assignment[name]] for at, name in enumerate(self.names))

    def assignment(self, cells: Iterable[Cell]) -> dict[str, str]:
        """Name some cells; for a row, pass `enumerate(row)`."""
        return {self.names[factor]: self.values[factor][value] for factor, value in cells}

    @property
    def cartesian(self) -> int:
        """The number of rows before constraints. It can have thousands of digits."""
        return prod(self.levels)

    @property
    def widest(self) -> int:
        """The most factors in a tuple."""
        return max([self.strength, *(strength for _, strength in self.groups)])

    @cached_property
    def mandatory(self) -> list[Row]:
        return [self.row(case) for case in self.model.mandatory_cases]

    @cached_property
    def rules(self) -> Sequence[Rule]:
        """The forbidden tuples, then the constraints."""
        rules = [
            forbid(f"forbidden_tuples.{at}", self.cells(each.assignment), self.levels)
            for at, each in enumerate(self.model.forbidden_tuples)
        ]
        if self.model.constraints:
            from pm_case.engine.constraints import compile_constraints

            rules += compile_constraints(self.model)
        return rules

    @cached_property
    def strata(self) -> "dict[Cell | None, Stratum]":
        """The rows with no negative value, and those of each negative value."""
        from pm_case.engine.strata import stratify

        return stratify(self)

    def negatives(self, cells: Iterable[Cell]) -> list[Cell]:
        return sorted(self._negative.intersection(cells)) if self.negative else []

    def stratum_of(self, cells: Cells) -> "Stratum":
        """The only stratum whose rows can cover these cells."""
        return self.strata[next(iter(self.negatives(cells)), None)]

    def label(self, rule: str) -> str:
        """What to call a rule in a message: its line in a PICT file, or else its field."""
        field, _, at = rule.partition(".")
        rationale = self.model.constraints[int(at)].rationale if field == "constraints" else None
        return rationale if rationale and re.fullmatch(r"line \d+", rationale) else rule

    def is_valid(self, row: Sequence[int]) -> bool:
        """Whether a row meets every constraint and holds at most one negative value."""
        return len(self.negatives(enumerate(row))) < 2 and all(r.allows(row) for r in self.rules)

    def factor_sets(self, having: int | None = None) -> Iterator[Factors]:
        """Each set of factors whose values are to be combined, or those having one factor."""
        everything = range(len(self.levels))
        sets: Iterator[Factors]
        if having is None:
            sets = combinations(everything, self.strength)
        else:
            others = combinations((f for f in everything if f != having), self.strength - 1)
            sets = (tuple(sorted((having, *rest))) for rest in others)
        if self.weak_groups:
            sets = (each for each in sets if not self._waived(each))
        return chain(sets, (each for each in self.extra_sets if having is None or having in each))

    @property
    def is_regular(self) -> bool:
        """Whether every set of `strength` factors is asked for."""
        return not self.weak_groups

    @cached_property
    def extra_sets(self) -> dict[Factors, None]:
        """The sets that groups add."""
        sets = chain.from_iterable(combinations(*group) for group in self.groups)
        extra = (each for each in sets if len(each) != self.strength or self._waived(each))
        return dict.fromkeys(chain(extra, self.stand_ins))

    @cached_property
    def stand_ins(self) -> list[Factors]:
        """Weak groups can leave too few factors to fill a set. The largest that remain stand in."""
        everything = range(len(self.levels))
        return [
            each
            for size in (range(self.strength - 1, 0, -1) if self.weak_groups else ())
            for each in combinations(everything, size)
            if not self._waived(each)
            and all(self._waived((*each, other)) for other in everything if other not in each)
        ]

    def check_size(self) -> None:
        """Refuse a model with too many tuples, before anything is spent on it."""
        total = 0
        for factors, strength in [(range(len(self.levels)), self.strength), *self.groups]:
            tuples = sums_of_products([[1, self.levels[f]] for f in factors], strength)
            total += max(tuples, 4 * comb(len(factors), strength))
        if total > MAX_TUPLES:
            raise Refusal(
                "model_limit",
                f"The model has more than {MAX_TUPLES:,} tuples at this strength.",
                "Lower the strength, and raise it only for groups of factors that interact.",
                {"field": "strength", "limit": MAX_TUPLES},
            )

    @cached_property
    def _negative(self) -> frozenset[Cell]:
        return frozenset(self.negative)

    @cached_property
    def _weak_groups_of(self) -> list[list[tuple[set[int], int]]]:
        groups: list[list[tuple[set[int], int]]] = [[] for _ in self.levels]
        for factors, strength in self.weak_groups:
            members = set(factors)
            for factor in factors:
                groups[factor].append((members, strength))
        return groups

    def _waived(self, factors: Factors) -> bool:
        return any(
            len(members.intersection(factors)) > strength
            for factor in factors[1:]
            for members, strength in self._weak_groups_of[factor]
        )


def sums_of_products(parts: Iterable[Sequence[int]], size: int) -> int:
    """The ways to take `size` factors in all, where `part[n]` is the ways to take n of a part."""
    ways = [1] + [0] * size
    for part in parts:
        ways = [
            sum(ways[total - n] * count for n, count in enumerate(part[: total + 1]))
            for total in range(size + 1)
        ]
    return ways[size]


def _clipped(strength: int | str, factors: int) -> int:
    return min(strength, factors) if isinstance(strength, int) else factors
