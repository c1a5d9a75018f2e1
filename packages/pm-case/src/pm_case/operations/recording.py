"""Recording reported executions, one or a batch in one atomic write."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from pm_case.operations.receipts import CaseReceipt, CaseWrite, written
from pm_case.rules.standing import OUTCOME, PLAN
from pm_case.storage import PACKAGE, executions, index_outcomes
from pm_core.host import Host
from pm_core.ledger import Change, Draft, Item, Receipt, View, fields
from pm_core.model import Digest, Frozen, Key, Revision, parse, trimmed
from pm_core.operation import operation
from pm_core.references import SourceRef
from pm_core.refusal import Conflict, Refusal
from pm_core.tracker.owned import load_owned
from pm_digest import digest

UNNAMED_ORACLE = "0" * 64
"""The oracle digest of an execution that does not say what decided its result."""


def _with_zone(text: str) -> str:
    try:
        if datetime.fromisoformat(text).tzinfo:
            return text
    except ValueError:
        pass
    raise ValueError("must be an ISO 8601 time with a zone, such as 2026-01-31T09:30:00Z")


class Outcome(Frozen):
    """One execution of one case, as its recorder reports it."""

    case_id: Digest
    result: Literal["pass", "fail", "unresolved"]
    reason: Annotated[str, trimmed(512)] | None = None
    execution_id: Key | None = Field(None, description="By default made from the operation key.")
    subject_digest: Digest | None = Field(None, description="If given, it must be the model's.")
    oracle_digest: Digest | None = Field(None, description="Of what decided the result.")
    source_refs: list[SourceRef] = Field([], max_length=16)
    observed_at: Annotated[str, trimmed(40), AfterValidator(_with_zone)] | None = None
    recorder: Annotated[str, trimmed(96)] | None = None
    evidence_grade: Literal["reported"] = "reported"


class RecordRequest(CaseWrite):
    revision: Revision | None = None
    outcome: Outcome | None = None
    outcomes: list[Outcome] = []
    oracle_digest: Digest | None = Field(None, description="For the outcomes that name none.")

    @field_validator("outcome", "outcomes", mode="before")
    @classmethod
    def _refuse_as_outcome(cls, given: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        if name == "outcome":
            return given if given is None else _outcome(given, name)
        if not isinstance(given, list):
            return given
        return [_outcome(each, f"{name}.{at}") for at, each in enumerate(given)]

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.outcome is None) == (not self.outcomes):
            raise ValueError("needs either `outcome` or a list of `outcomes`")
        return self

    def submitted(self) -> dict[str, Any]:
        return self.identity()

    def listed(self) -> dict[str, Outcome]:
        """Each outcome under the name of its field."""
        if self.outcome:
            return {"outcome": self.outcome}
        return {f"outcomes.{at}": each for at, each in enumerate(self.outcomes)}


def _outcome(given: Any, field: str) -> Outcome:
    try:
        return parse(Outcome, given)
    except Refusal as refusal:
        details = {"field": f"{field}.{refusal.details['field']}".removesuffix(".input")}
        message = f"{field}.{refusal.message}".replace(".input:", ":", 1)
        raise Refusal("invalid_outcome", message, refusal.remedy, details) from None


class Recorded(CaseReceipt):
    recorded: dict[str, int]
    incomparable: int

    @classmethod
    def from_receipt(cls, receipt: Receipt, **more: Any) -> Self:
        count = receipt.event.result["incomparable"]
        warning = (
            f"{count} outcomes have another oracle than the suite's first, so they are kept but "
            "not counted. A changed oracle needs a `pm case successor`."
        )
        return super().from_receipt(receipt, warnings=[warning] if count else [], **more)


@operation
def record_case_outcome(host: Host, request: RecordRequest) -> Recorded:
    """Append the reported outcomes of selected cases: one `outcome`, or a list of `outcomes`.

    Example: pm case record suite --op run-1 --input - < outcomes.json
    """
    now = host.now()

    def decide(view: View) -> Draft:
        item = load_owned(view, request.id, PACKAGE)
        item.require_revision(request.revision)
        shared = {
            "subject_digest": item.fields["subject_digest"],
            "oracle_digest": request.oracle_digest or UNNAMED_ORACLE,
            "observed_at": now,
            "recorder": host.author,
        }
        before = view.index.count(executions(item))
        outcomes: dict[str, dict[str, Any]] = {
            field: shared
            | {"execution_id": _execution_id(request, at), "sequence": before + at}
            | outcome.model_dump(mode="json", exclude_defaults=True)
            for at, (field, outcome) in enumerate(request.listed().items(), 1)
        }
        _require_recordable(view, item, outcomes)
        stored = list(outcomes.values())
        oracle = item.fields.get("oracle_digest") or stored[0]["oracle_digest"]
        scope = [] if "oracle_digest" in item.fields else fields(oracle_digest=oracle)
        result = written("record", stored[0]["execution_id"], item.events + 1, digest(stored)) | {
            "recorded": dict(Counter(each["result"] for each in stored)),
            "incomparable": sum(each["oracle_digest"] != oracle for each in stored),
        }
        parts = [Change(OUTCOME, each["execution_id"], each) for each in stored]
        return Draft(item.id, [*scope, *parts], result)

    return host.commit(
        "case.record", request, decide, Recorded, item=request.id, index=index_outcomes
    )


def _execution_id(request: RecordRequest, number: int) -> str:
    stem = request.op if len(request.op) <= 240 else digest(request.op)
    return stem if request.outcome else f"{stem}/{number}"


def _require_recordable(view: View, item: Item, outcomes: dict[str, dict[str, Any]]) -> None:
    plan = view.part(item, PLAN, "")
    selected = set(plan.value["case_ids"] if plan else ())
    used = set(view.parts_at(item, OUTCOME, [each["execution_id"] for each in outcomes.values()]))
    for field, outcome in outcomes.items():
        if outcome["subject_digest"] != item.fields["subject_digest"]:
            raise Refusal(
                "subject_mismatch",
                f"{field}.subject_digest: is not this suite's subject. Nothing was written.",
                f"Give that subject a suite of its own with `pm case successor {item.id}`.",
                {"field": f"{field}.subject_digest"},
            )
        if outcome["case_id"] not in selected:
            raise Refusal(
                "unknown_case",
                f"{field}.case_id: is not a selected case. Nothing was written.",
                f"Copy one from `pm case packet {item.id}`."
                if selected
                else f"Select cases first: `pm case propose {item.id}`, then `pm case select`.",
                {"field": f"{field}.case_id"},
            )
        if outcome["execution_id"] in used:
            raise Conflict(
                "operation_conflict",
                f"{field}.execution_id: another execution has that id. Nothing was written.",
                "Give each execution an id of its own.",
                {"field": f"{field}.execution_id"},
            )
        used.add(outcome["execution_id"])
