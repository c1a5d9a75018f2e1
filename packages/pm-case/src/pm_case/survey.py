"""Working out, once, all that reading a suite needs to know about its model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pm_case import engine
from pm_case.model import CaseModel, bad_constraint
from pm_case.rules.layout import Layout
from pm_case.rules.standing import CENSUS, EXCLUDED, LAYOUT, exclusions_key
from pm_case.rules.tuples import Cells, Cover, Row
from pm_core.ledger import Change
from pm_digest import digest

_SAFE_INTEGER = 2**53 - 1
_DOUBTS_KEPT = 5


def stored_model(model: CaseModel) -> dict[str, Any]:
    """A normal form as JSON. Defaults are left out, so that a new field changes no digest."""
    return model.model_dump(mode="json", exclude_defaults=True) | {"strength": model.strength}


def model_digest(model: CaseModel) -> str:
    return digest(stored_model(model))


def layout_of(space: engine.Space) -> dict[str, Any]:
    everything = list(range(len(space.levels)))
    weak = [[list(factors), strength] for factors, strength in space.weak_groups]
    others = [*space.groups, *((factors, len(factors)) for factors in space.stand_ins)]
    return {
        "names": space.names,
        "values": space.values,
        "blocks": [[everything, space.strength, weak], *([list(each), n] for each, n in others)],
        "negative": [sum(space.levels[:factor]) + value for factor, value in space.negative],
    }


def cover_of(space: engine.Space, rows: Iterable[Row]) -> Cover:
    """The tuples of a model that some valid rows hold."""
    return Cover(Layout(layout_of(space), "").space, rows)


def census_of(space: engine.Space) -> dict[str, Any]:
    counts, rows = engine.count_tuples(space), engine.count_rows(space)
    return {
        "strength": space.strength,
        "cartesian": _portable(space.cartesian),
        "feasible": "unknown" if rows is None else _portable(rows),
        "feasible_tuples": counts.feasible,
        "excluded_tuples": counts.excluded,
        **doubts_of(space),
    }


def doubts_of(space: engine.Space) -> dict[str, Any]:
    """The part of a census that `doubt_warnings` reads: what is probably a slip in the model."""
    impossible = engine.impossible_values(space)
    mismatched = [space.label(rule.name) for rule in space.rules if rule.mismatched]
    return {
        "impossible_values": len(impossible),
        "impossible": [space.assignment([cell]) for cell in impossible[:_DOUBTS_KEPT]],
        "mismatched_constraints": len(mismatched),
        "mismatched": mismatched[:_DOUBTS_KEPT],
    }


def survey(space: engine.Space) -> Iterator[Change]:
    """The parts that let coverage be read without a solver."""
    stored = layout_of(space)
    yield Change(LAYOUT, "", stored)
    yield Change(CENSUS, "", census_of(space))
    layout = Layout(stored, "")
    offsets = layout.space.offsets
    by_stem: dict[Cells, list[int]] = {}
    for pairs in engine.excluded_tuples(space):
        *stem, last = (offsets[factor] + value for factor, value in pairs)
        by_stem.setdefault(tuple(stem), []).append(last)
    parts: dict[str, list[Any]] = {}
    for each, lasts in sorted(by_stem.items()):
        parts.setdefault(exclusions_key(layout, each), []).append([each, sorted(lasts)])
    yield from (Change(EXCLUDED, key, value) for key, value in parts.items())


def check_seeds(space: engine.Space, seeds: Sequence[Mapping[str, str]]) -> None:
    for at, seed in enumerate(seeds):
        try:
            cells = space.cells(seed)
        except KeyError:
            raise bad_constraint(f"seed_rows.{at}", "names an unknown factor or value") from None
        if engine.completable(space, cells) is None:
            raise engine.breach(space, f"seed_rows.{at}", cells)


def _portable(count: int) -> int | str:
    """JSON readers round larger integers, so those are given as digits."""
    return count if count <= _SAFE_INTEGER else str(count)
