"""The verdict contract: named predicates over recorded state, with evidence and no reward."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from pm_digest import digest, pointer, sha256
from pm_episodes.adapter import RecordedState
from pm_episodes.contracts.document import (
    Contract,
    Contradiction,
    Document,
    Label,
    Many,
    define,
    require_distinct,
)
from pm_episodes.contracts.paths import MISSING, Steps, below, lookup, split, without
from pm_episodes.contracts.predicates import Nested, Predicate, Scope, Unchanged

Outcome = Literal["satisfied", "violated", "not_applicable"]

ABSENT = sha256(b"")
"""The evidence digest of a missing value: that of no bytes, which no JSON value has."""


class Composition(Document):
    operator: Literal["all", "any"]
    predicate_ids: Many[Label]


class VerdictContract(Contract):
    """Without a `composition`, all the predicates must hold."""

    format: Literal["pm.agent-verdict/v1"] = Field("pm.agent-verdict/v1", alias="schema")
    predicates: Many[Predicate]
    composition: Composition | None = None

    @model_validator(mode="after")
    def _names_each_predicate_once(self) -> Self:
        ids = [predicate.id for predicate in self.predicates]
        if None in ids:
            raise Contradiction(f"predicates.{ids.index(None)}.id", "is required")
        require_distinct(ids, "predicates.{}.id")
        if self.composition and sorted(self.composition.predicate_ids) != sorted(map(str, ids)):
            raise Contradiction("composition.predicate_ids", "must name each predicate once")
        return self


class Evidence(Document):
    """Where a predicate looked, and the digest of what it saw: null if that is withheld."""

    id: str
    outcome: Outcome
    evidence_pointer: str
    evidence_digest: str | None


class Verdict(Document):
    contract_id: str
    contract_version: int
    snapshot_id: str
    outcome: Outcome
    score: float | None
    reason: Literal["no_predicates_declared"] | None = None
    policy: Literal["verdict_only_no_reward"] = "verdict_only_no_reward"
    predicates: Many[Evidence]


def define_verdict_contract(value: Mapping[str, Any]) -> VerdictContract:
    return define(VerdictContract, value)


def evaluate_verdict(
    contract: VerdictContract,
    recorded: RecordedState,
    *,
    initial: RecordedState | None = None,
    withheld: Iterable[str] = (),
) -> Verdict:
    """Judge a snapshot. `unchanged` compares it with `initial`, and is violated without one."""
    scope = Scope(recorded.state, initial.state if initial else MISSING, {})
    hidden = [split(pattern) for pattern in withheld]
    held = [predicate.holds(scope) for predicate in contract.predicates]
    rows = []
    for predicate, holds in zip(contract.predicates, held, strict=True):
        steps, seen = _evidence(predicate, scope, hidden)
        rows.append(
            Evidence(
                id=str(predicate.id),
                outcome=_outcome(holds),
                evidence_pointer=f"{recorded.snapshot_id}#{pointer(*steps)}",
                evidence_digest=seen,
            )
        )
    combine = any if contract.composition and contract.composition.operator == "any" else all
    return Verdict(
        contract_id=contract.id,
        contract_version=contract.version,
        snapshot_id=recorded.snapshot_id,
        outcome=_outcome(combine(held)) if held else "not_applicable",
        score=sum(held) / len(held) if held else None,
        reason=None if held else "no_predicates_declared",
        predicates=tuple(rows),
    )


def _outcome(holds: bool) -> Outcome:
    return "satisfied" if holds else "violated"


def _evidence(predicate: Predicate, scope: Scope, hidden: list[Steps]) -> tuple[Steps, str | None]:
    """A place and a digest, neither of which depends on a withheld value."""
    if isinstance(predicate, Nested):
        places, digests = zip(
            *(_evidence(inner, scope, hidden) for inner in predicate.predicates), strict=True
        )
        return _common_prefix(places), digest(digests)
    steps = scope.steps(predicate.path)
    if () in (inside := below(hidden, *steps)):
        return steps, None
    if isinstance(predicate, Unchanged):
        changes = [place for place in predicate.changes(scope) if () not in below(hidden, *place)]
        return changes[0] if changes else steps, digest(changes)
    value = lookup(scope.state, steps)
    return steps, ABSENT if value is MISSING else digest(without(value, inside))


def _common_prefix(places: tuple[Steps, ...]) -> Steps:
    first = places[0]
    while any(place[: len(first)] != first for place in places):
        first = first[:-1]
    return first
