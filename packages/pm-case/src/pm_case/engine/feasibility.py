"""Which rows and tuples can occur, and why the others cannot."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from math import prod
from operator import and_

from pm_case.engine.diagrams import TRUE, Builder, Rule, TooComplex
from pm_case.engine.solver import Component, connected, smallest_conflict
from pm_case.engine.space import Cell, Cells, Row, Space
from pm_case.model import CaseModel, bad_constraint, check_names
from pm_core.refusal import Refusal

NEGATIVE_VALUES = "negative_values"
"""Stands among the names of constraints for the rule that negative values are tested alone."""
_COUNTING_WORK = 300_000
_NAMED = 20


def compile_model(model: CaseModel) -> Space:
    """Check all that a new model must meet, and return its space.

    For a model that has passed before, `Space(model)` is the same and does no work up front.
    """
    check_names(model)
    space = Space(model)
    space.check_size()
    if not any(stratum.satisfiable for stratum in space.strata.values()):
        names = excluding(space, ())
        listed = " and ".join(map(space.label, names[:_NAMED]))
        raise Refusal(
            "unsatisfiable_model",
            f"No case can meet {listed}{' and more' if names[_NAMED:] else ''}.",
            "Remove or relax one of those.",
            {"constraints": list(names[:_NAMED])},
        )
    for at, row in enumerate(space.mandatory):
        if not space.is_valid(row):
            raise breach(space, f"mandatory_cases.{at}", tuple(enumerate(row)))
    return space


def breach(space: Space, field: str, cells: Cells) -> Refusal:
    """The refusal of a whole or partial row that no valid row holds."""
    return bad_constraint(field, f"breaks {space.label(excluding(space, cells)[0])}")


def witness(space: Space, cells: Cells) -> Row | None:
    """The first valid row that covers these cells, or None if they are excluded."""
    return space.stratum_of(cells).witness(cells)


def completable(space: Space, cells: Cells) -> Cells | None:
    """Part of a row, with a negative value added if it needs one. None if no valid row has it."""
    given = dict(cells)
    wider = (tuple(sorted((*cells, cell))) for cell in space.negative if cell[0] not in given)
    return next((c for c in chain([cells], wider) if witness(space, c) is not None), None)


def excluding(space: Space, cells: Cells) -> list[str]:
    """Name the smallest set of constraints that excludes these cells; none if they are feasible.

    A name is a field of the model, such as `forbidden_tuples.0` or `constraints.2`, or else
    `NEGATIVE_VALUES`.
    """
    stratum = space.stratum_of(cells)
    if stratum.feasible(cells):
        return []
    if len(space.negatives(cells)) > 1 or not all(stratum.domains):
        return [NEGATIVE_VALUES]
    everything = [range(level) for level in space.levels]
    return _conflict(space, everything, cells) or [
        *_conflict(space, stratum.domains, cells),
        NEGATIVE_VALUES,
    ]


def _conflict(space: Space, domains: Sequence[Sequence[int]], cells: Cells) -> list[str]:
    """The fewest rules that exclude these cells from rows of these values, if any do."""
    conflicts = []
    for factors, rules in connected(space.rules):
        scope = {factor: domains[factor] for factor in factors}
        own = tuple(cell for cell in cells if cell[0] in scope)
        if not Component(scope, rules).feasible(own):
            conflicts.append(smallest_conflict(scope, rules, own))
    return [rule.name for rule in min(conflicts, key=len, default=[])]


def impossible_values(space: Space) -> list[Cell]:
    """The values that no valid row holds."""
    cells = ((factor, value) for factor, level in enumerate(space.levels) for value in range(level))
    doubtful = (cell for cell in cells if not space.stratum_of((cell,)).feasible((cell,)))
    return [cell for cell in doubtful if completable(space, (cell,)) is None]


def count_rows(space: Space) -> int | None:
    """The exact number of valid rows, or None if the constraints are too tangled to count."""
    try:
        joined = [_joined(factors, rules) for factors, rules in connected(space.rules)]
    except TooComplex:
        return None
    total = 0
    for stratum in space.strata.values():
        rows = Fraction(prod(map(len, stratum.domains)))
        for rule in joined if rows else ():
            shares = [Fraction(0), Fraction(1)]
            for factor, children in rule.nodes:
                values = stratum.domains[factor]
                shares.append(Fraction(sum(shares[children[v]] for v in values), len(values)))
            rows *= shares[rule.root]
        total += int(rows)
    return total


def _joined(factors: list[int], rules: list[Rule]) -> Rule:
    if len(rules) == 1:
        return rules[0]
    builder = Builder(_COUNTING_WORK)
    for factor in factors:
        builder.rank(factor)
    root = TRUE
    for rule in rules:
        root = builder.combine(and_, root, builder.adopt(rule))
    return builder.rule("", root)
