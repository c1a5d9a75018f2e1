"""What reviewers and adjudicators record."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field

from pm_core.model import Digest, Frozen, Key, Name
from pm_digest import digest
from pm_screen.model.protocol import Prose
from pm_screen.model.sources import References

Value = Literal["met", "not_met", "unknown"]
Decision = Literal["include", "exclude", "maybe", "not_retrieved"]


class Finding(Frozen):
    criterion_id: Name
    value: Value
    evidence_refs: References = Field(max_length=4)
    reason: Prose


def _by_criterion(vector: list[Finding]) -> list[Finding]:
    return sorted(vector, key=lambda finding: finding.criterion_id)


Vector = Annotated[list[Finding], AfterValidator(_by_criterion)]


class Judgment(Frozen):
    candidate: Key
    vector: Vector
    recorder: str
    recorded_at: str
    decision: Decision | None = Field(None, description="Set when it was made the short way.")
    quotation: Prose | None = None
    carried_from: Digest | None = Field(None, description="Its digest in an earlier screening.")
    cast_on: Key | None = Field(None, description="The entry that was read, if it is now an alias.")

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    @classmethod
    def digest_field(cls) -> str:
        return f"{cls.__name__.lower()}_digest"

    @classmethod
    def sealed(cls, members: Mapping[str, Any]) -> Self:
        """The judgment with these members and the digest that covers them."""
        return cls(**{**members, cls.digest_field(): "0" * 64}).resealed()

    def resealed(self) -> Self:
        return self.model_copy(update={self.digest_field(): digest(self.covered())})

    @property
    def own_digest(self) -> str:
        return str(getattr(self, self.digest_field()))

    def covered(self) -> dict[str, Any]:
        """What its digest covers: all the rest."""
        return self.model_dump(exclude_defaults=True, exclude={self.digest_field()})


class Assessment(Judgment):
    reviewer: Name
    protocol_digest: Digest
    source_digest: Digest
    assessment_digest: Digest
    previous_digest: Digest | None = None
    amendment_reason: Prose | None = None
    second_look: bool = Field(False, description="The slot was amended while it was uncertain.")


class Adjudication(Judgment):
    """Stands only while the candidate's assessments are exactly those that it pins."""

    assessment_digests: list[Digest]
    rationale: Prose
    adjudication_digest: Digest
