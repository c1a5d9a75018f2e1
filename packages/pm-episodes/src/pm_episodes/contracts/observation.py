"""The observation contract: a cost that is known before the read, and a ladder of tiers."""

from collections.abc import Mapping
from itertools import pairwise
from statistics import fmean
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import Field, model_validator

from pm_core.envelopes import tokens
from pm_core.refusal import invalid
from pm_digest import canonical
from pm_episodes.contracts.document import (
    Contract,
    Contradiction,
    Document,
    JsonObject,
    Label,
    Many,
    Positive,
    Size,
    define,
    require_distinct,
)
from pm_episodes.contracts.paths import ANY, MAX_PATTERNS, MISSING, Pattern, select, split

MAX_READ_TOKENS = 10**9
"""So that the sum of all the budgets is an exact number too."""
MAX_READS, MAX_TIERS = 256, 16
READS = "reads"
"""The root under which tiers find the answers to the declared reads."""


class DeclaredRead(Document):
    """A read operation and its ceiling. Its answer is at `reads.<id>`, or `reads.<command>`."""

    command: Label
    budget_tokens: int = Field(ge=1, le=MAX_READ_TOKENS)
    input: JsonObject = {}
    id: Label | None = None

    @property
    def name(self) -> str:
        return self.id or self.command


class Calibration(Document):
    basis: Literal["emitted_bytes"] = "emitted_bytes"
    samples: Many[Size] = Field(min_length=1)
    expected_emitted_bytes: Size
    tolerance_bytes: Size

    def admits(self, samples: tuple[int, ...]) -> bool:
        return abs(fmean(samples) - self.expected_emitted_bytes) <= self.tolerance_bytes

    @model_validator(mode="after")
    def _agrees_with_samples(self) -> Self:
        if not self.admits(self.samples):
            problem = "is further than tolerance_bytes from the mean of the samples"
            raise Contradiction("expected_emitted_bytes", problem)
        return self


class Independent(Document):
    kind: Literal["independent"]


class Bounded(Document):
    """The cost holds while the collection at the path `dimension` has at most `maximum` members."""

    kind: Literal["bounded"]
    dimension: Pattern
    maximum: Positive


CorpusDependence = Annotated[Independent | Bounded, Field(discriminator="kind")]


class Tier(Document):
    id: Label
    max_tokens: Positive
    fields: Many[Pattern] = Field(min_length=1, max_length=MAX_PATTERNS)

    @model_validator(mode="after")
    def _names_each_field_once(self) -> Self:
        require_distinct(self.fields, "fields.{}")
        return self


class ObservationContract(Contract):
    format: Literal["pm.agent-observation/v1"] = Field("pm.agent-observation/v1", alias="schema")
    reads: Many[DeclaredRead] = Field(min_length=1, max_length=MAX_READS)
    calibration: Calibration
    corpus_dependence: CorpusDependence
    tiers: Many[Tier] = Field(min_length=1, max_length=MAX_TIERS)

    @property
    def ceiling_tokens(self) -> int:
        return sum(read.budget_tokens for read in self.reads)

    @model_validator(mode="after")
    def _is_a_ladder(self) -> Self:
        require_distinct((read.name for read in self.reads), "reads.{}.id")
        require_distinct((tier.id for tier in self.tiers), "tiers.{}.id")
        for index, (upper, lower) in enumerate(pairwise(self.tiers), 1):
            if lower.max_tokens > upper.max_tokens:
                raise Contradiction(f"tiers.{index}.max_tokens", "is above the tier before it")
        fields = (split(field) for tier in self.tiers for field in tier.fields)
        if isinstance(self.corpus_dependence, Independent) and any(
            ANY in steps and steps[0] != READS for steps in fields
        ):
            raise Contradiction("corpus_dependence", "must be bounded when a tier's field has `*`")
        return self


class ObservationCost(Document):
    contract_id: str
    contract_version: int
    guaranteed_ceiling_tokens: int
    expected_emitted_bytes: int
    expected_tokens: int
    tolerance_bytes: int
    calibration_basis: str
    corpus_dependence: CorpusDependence


class ObservationReceipt(Document):
    contract_id: str
    contract_version: int
    served_tier: str | None
    degraded: bool
    attempted_tiers: list[str]
    emitted_bytes: int | None
    estimated_tokens: int | None
    calibration_basis: str


class Served(Document):
    status: Literal["served"] = "served"
    payload: Any
    receipt: ObservationReceipt


class Refused(Document):
    status: Literal["refused"] = "refused"
    reason: Literal["no_declared_tier_fits_budget"] = "no_declared_tier_fits_budget"
    receipt: ObservationReceipt


Observation = Served | Refused


def define_observation_contract(value: Mapping[str, Any]) -> ObservationContract:
    return define(ObservationContract, value)


def describe_observation_cost(contract: ObservationContract) -> ObservationCost:
    """What an observation will cost, without reading anything."""
    calibration = contract.calibration
    return ObservationCost(
        contract_id=contract.id,
        contract_version=contract.version,
        guaranteed_ceiling_tokens=contract.ceiling_tokens,
        expected_emitted_bytes=calibration.expected_emitted_bytes,
        expected_tokens=tokens(calibration.expected_emitted_bytes),
        tolerance_bytes=calibration.tolerance_bytes,
        calibration_basis=calibration.basis,
        corpus_dependence=contract.corpus_dependence,
    )


def check_budget_tokens(budget_tokens: object) -> None:
    if budget_tokens is not None and (
        type(budget_tokens) is not int or not 1 <= budget_tokens < 2**53
    ):
        raise invalid("budget_tokens", "must be a positive whole number.")


def serve_declared_observation(
    contract: ObservationContract, state: Mapping[str, Any], budget_tokens: int | None = None
) -> Observation:
    """The first tier of `state` that fits its own ceiling, the contract's and the caller's."""
    check_budget_tokens(budget_tokens)
    budget = min(contract.ceiling_tokens, budget_tokens or contract.ceiling_tokens)
    for place, tier in enumerate(contract.tiers):
        selected = select(state, [split(field) for field in tier.fields])
        emitted = canonical({} if selected is MISSING else selected)
        if tokens(len(emitted)) <= min(budget, tier.max_tokens):
            receipt = _receipt(contract, place + 1, len(emitted))
            return Served(payload=orjson.loads(emitted), receipt=receipt)
    return Refused(receipt=_receipt(contract, len(contract.tiers), None))


def _receipt(contract: ObservationContract, tried: int, size: int | None) -> ObservationReceipt:
    attempted = [tier.id for tier in contract.tiers[:tried]]
    return ObservationReceipt(
        contract_id=contract.id,
        contract_version=contract.version,
        served_tier=None if size is None else attempted[-1],
        degraded=tried > 1,
        attempted_tiers=attempted,
        emitted_bytes=size,
        estimated_tokens=None if size is None else tokens(size),
        calibration_basis=contract.calibration.basis,
    )
