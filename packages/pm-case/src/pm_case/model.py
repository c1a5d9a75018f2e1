"""The case model: factors, their values, and the rules that say which combinations can occur."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from pm_core.model import Digest, Frozen, parse, trimmed
from pm_core.references import SourceRef
from pm_core.refusal import Refusal
from pm_core.text import check_text
from pm_digest import canonical

MAX_FACTORS = 1000
MAX_VALUES = 1000
MAX_ENTRIES = 100_000
"""Of constraints, of forbidden tuples, of mandatory cases and of seed rows."""
MAX_EXPRESSION = 100_000
MAX_CASES = 1_000_000
UNNAMED_SUBJECT = "0" * 64
"""The subject digest of a model that does not say what it tests."""

FactorId = Annotated[str, trimmed(256)]
Value = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1024)]
Assignment = dict[FactorId, Value]
Strength = Literal[1, 2, 3, 4, 5, 6, "max"]
Effort = Literal["quick", "default", "thorough"]
_Sources = Annotated[list[SourceRef], Field(max_length=16)]
_Rationale = Annotated[str, trimmed(512)]


class Factor(Frozen):
    """One dimension of the input space."""

    factor_id: FactorId
    values: list[Value] = Field(min_length=1, max_length=MAX_VALUES)
    label: Annotated[str, trimmed(256)] | None = None
    source_refs: _Sources = []
    aliases: dict[Value, list[Value]] = Field(
        default={}, description="Other spellings of a value, which `generate` prints in turn."
    )
    negative: list[Value] = Field(
        default=[], description="Invalid inputs. A case holds at most one, and tests only that."
    )
    weights: dict[Value, Annotated[int, Field(ge=1, le=1_000_000)]] = Field(
        default={}, description="How much to prefer a value where coverage leaves a choice."
    )


class ForbiddenTuple(Frozen):
    """Values that no case may hold together."""

    assignment: Assignment
    rationale: _Rationale | None = None
    source_refs: _Sources = []


class Constraint(Frozen):
    """A condition that every case meets, such as `IF [os] = "mac" THEN [cpu] <> "x86"`."""

    expression: Annotated[str, trimmed(MAX_EXPRESSION)]
    rationale: _Rationale | None = None
    source_refs: _Sources = []


class Group(Frozen):
    """Factors that are combined with each other at a strength of their own."""

    factors: list[FactorId] = Field(min_length=1, max_length=MAX_FACTORS)
    strength: Strength


class CaseModel(Frozen):
    """A finite input space, and how thoroughly to cover it."""

    model_key: Annotated[str, trimmed(96)] = "model"
    subject_digest: Digest = UNNAMED_SUBJECT
    strength: Strength = 2
    factors: list[Factor] = Field(min_length=1, max_length=MAX_FACTORS)
    groups: list[Group] = Field(default=[], max_length=1000)
    forbidden_tuples: list[ForbiddenTuple] = Field(default=[], max_length=MAX_ENTRIES)
    constraints: list[Constraint] = Field(default=[], max_length=MAX_ENTRIES)
    mandatory_cases: list[Assignment] = Field(default=[], max_length=MAX_ENTRIES)
    case_sensitive: bool = Field(
        default=False, description="Whether `constraints` tell upper from lower case."
    )


def normalize_model(model: CaseModel | Mapping[str, Any], stored: bool = False) -> CaseModel:
    """Check a model and put it in the one order that its digest is taken in.

    `constraints` and `groups` keep their order. With `stored`, text is trusted as it stands.
    Whether the constraints parse and can be met is for `engine.compile_model` to say.
    """
    if not isinstance(model, CaseModel):
        model = parse(CaseModel, model)
    if not stored:
        check_text(model.model_dump(mode="json"), "personal", "model")
    check_names(model)
    factors = [
        factor.model_copy(
            update={"values": _ordered(factor.values), "negative": _ordered(set(factor.negative))}
        )
        for factor in sorted(model.factors, key=lambda factor: _code_units(factor.factor_id))
    ]
    mandatory = {canonical(case): case for case in model.mandatory_cases}
    return model.model_copy(
        update={
            "factors": factors,
            "groups": [g.model_copy(update={"factors": _ordered(g.factors)}) for g in model.groups],
            "forbidden_tuples": sorted(
                model.forbidden_tuples, key=lambda each: canonical(each.model_dump(mode="json"))
            ),
            "mandatory_cases": [mandatory[key] for key in sorted(mandatory)],
        }
    )


def check_names(model: CaseModel) -> None:
    """Refuse a repeated factor or value, and any mention of one that the model lacks."""
    known: dict[str, set[str]] = {}
    for at, factor in enumerate(model.factors):
        if factor.factor_id in known:
            raise _repeated(f"factors.{at}.factor_id", "an earlier factor")
        values = known[factor.factor_id] = set(factor.values)
        if len(values) < len(factor.values):
            raise _repeated(f"factors.{at}.values", "a value")
        for field in ("aliases", "negative", "weights"):
            if not values.issuperset(getattr(factor, field)):
                raise bad_constraint(f"factors.{at}.{field}", "names a value that the factor lacks")
    for at, group in enumerate(model.groups):
        if not known.keys() >= set(group.factors):
            raise bad_constraint(f"groups.{at}.factors", "names an unknown factor")
        if len(set(group.factors)) < len(group.factors):
            raise _repeated(f"groups.{at}.factors", "a factor")
    forbidden = [each.assignment for each in model.forbidden_tuples]
    for field, assignments, least in (
        ("forbidden_tuples", forbidden, 1),
        ("mandatory_cases", model.mandatory_cases, len(known)),
    ):
        for at, assignment in enumerate(assignments):
            if any(value not in known.get(name, ()) for name, value in assignment.items()):
                raise bad_constraint(f"{field}.{at}", "names an unknown factor or value")
            if len(assignment) < least:
                needed = "a factor" if least == 1 else "every factor"
                raise bad_constraint(f"{field}.{at}", f"must give {needed} a value")


def bad_constraint(field: str, problem: str) -> Refusal:
    return Refusal(
        "invalid_constraint",
        f"{field}: {problem}.",
        "Correct that entry so that it agrees with the model's factors and constraints.",
        {"field": field},
    )


def _repeated(field: str, what: str) -> Refusal:
    return Refusal(
        "model_limit", f"{field}: repeats {what}.", "Remove or rename the repeat.", {"field": field}
    )


def _code_units(text: str) -> bytes:
    return text.encode("utf-16-be", "surrogatepass")


def _ordered(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=_code_units)
