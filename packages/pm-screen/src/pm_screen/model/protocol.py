"""What a screening asks of each candidate, and of whom."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from pm_core.model import Frozen, Name, trimmed

MAX_CRITERIA = 64
MAX_REVIEWERS = 256
MAX_PROSE = 400

Prose = Annotated[str, trimmed(MAX_PROSE)]
Kind = Literal["inclusion", "exclusion"]
ConflictRule = Literal["any_difference", "opposed"]


def _require_distinct(names: Iterable[str], what: str) -> None:
    if len(listed := list(names)) != len(set(listed)):
        raise ValueError(f"names a {what} twice")


class Criterion(Frozen):
    criterion_id: Name
    kind: Kind
    text: Prose
    required_evidence: bool = Field(description="Without evidence, a pass counts as unknown.")


def _by_id(criteria: list[Criterion]) -> list[Criterion]:
    _require_distinct((criterion.criterion_id for criterion in criteria), "criterion")
    return sorted(criteria, key=lambda criterion: criterion.criterion_id)


def _sorted_slots(slots: list[str]) -> list[str]:
    _require_distinct(slots, "reviewer")
    return sorted(slots)


class Protocol(Frozen):
    """Criteria and slots are kept sorted, so that their order never changes a digest."""

    protocol_key: Name
    criteria: Annotated[
        list[Criterion], Field(min_length=1, max_length=MAX_CRITERIA), AfterValidator(_by_id)
    ]
    reviewer_slots: Annotated[
        list[Name], Field(min_length=1, max_length=MAX_REVIEWERS), AfterValidator(_sorted_slots)
    ]
    primary_reason_order: list[Name]
    votes_required: int | None = Field(None, ge=1, description="By default, every slot's.")
    conflict_rule: ConflictRule = "any_difference"

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if sorted(self.primary_reason_order) != self.criterion_ids:
            raise ValueError("primary_reason_order must list every criterion_id once")
        if self.quorum > len(self.reviewer_slots):
            raise ValueError("votes_required is more than there are reviewer_slots")
        return self

    @property
    def criterion_ids(self) -> list[str]:
        return [criterion.criterion_id for criterion in self.criteria]

    @property
    def quorum(self) -> int:
        """How many votes a candidate needs."""
        return self.votes_required or len(self.reviewer_slots)

    def in_reason_order(self) -> list[Criterion]:
        named = dict(zip(self.criterion_ids, self.criteria, strict=True))
        return [named[name] for name in self.primary_reason_order]
