"""A protocol as people write one: the question and criteria, with defaults for the rest."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from pm_core.model import Frozen, Name, parse
from pm_screen.model.protocol import MAX_CRITERIA, ConflictRule, Kind, Prose, Protocol


class PlannedCriterion(Frozen):
    criterion_id: Name
    text: Prose
    kind: Kind = "inclusion"
    required_evidence: bool = True


def _numbered(criteria: Any) -> Any:
    if not isinstance(criteria, list):
        return criteria
    tables = ({"text": each} if isinstance(each, str) else each for each in criteria)
    return [
        {"criterion_id": f"c{number}"} | each if isinstance(each, dict) else each
        for number, each in enumerate(tables, 1)
    ]


Criteria = Annotated[
    list[PlannedCriterion], Field(max_length=MAX_CRITERIA), BeforeValidator(_numbered)
]
"""Plain text is an inclusion criterion. Those without an id are named `c1`, `c2` and so on."""


class Plan(Frozen):
    """The content of a protocol file."""

    question: Prose
    criteria: Criteria
    protocol_key: Name = "protocol"
    reviewer_slots: list[Name] = ["first"]
    primary_reason_order: list[Name] | None = Field(None, description="By default, as listed.")
    votes_required: int | None = None
    conflict_rule: ConflictRule = "any_difference"
    scope_description: Prose = "The imported records"
    declared_complete: bool = False

    def protocol(self, source: object = None) -> Protocol:
        members = self.model_dump(include=set(Protocol.model_fields))
        if self.primary_reason_order is None:
            members["primary_reason_order"] = [each.criterion_id for each in self.criteria]
        return parse(Protocol, members, source=source)


class Replan(Frozen):
    """A protocol file for a successor. What it does not mention stays as it was."""

    question: Prose | None = None
    criteria: Criteria | None = None
    protocol_key: Name | None = None
    reviewer_slots: list[Name] | None = None
    primary_reason_order: list[Name] | None = None
    votes_required: int | None = None
    conflict_rule: ConflictRule | None = None
    scope_description: Prose | None = None
    declared_complete: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_whole_plan(cls, value: Any) -> Any:
        return value.model_dump(exclude_unset=True) if isinstance(value, Plan) else value

    def over(self, before: dict[str, Any]) -> Plan:
        """New criteria count in their listed order, and fewer slots lower the votes required."""
        kept = dict(before)
        if self.criteria is not None:
            kept["primary_reason_order"] = None
        if self.reviewer_slots and len(self.reviewer_slots) < (kept["votes_required"] or 0):
            kept["votes_required"] = None
        return parse(Plan, kept | self.model_dump(exclude_none=True), source="protocol")


NewPlan = Annotated[Replan | None, Field(description="What changes in the protocol.")]
