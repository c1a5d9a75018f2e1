"""Recording one reviewer's full vector, and adjudicating a candidate."""

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft
from pm_core.model import Digest, Key, Name, OpKey, Revision
from pm_core.operation import operation
from pm_core.refusal import Conflict, Refusal
from pm_screen.model.judgments import Assessment, Vector
from pm_screen.model.protocol import Prose
from pm_screen.model.requests import ScreeningRequest, Written
from pm_screen.rules.eligibility import derive_eligibility
from pm_screen.store import commits, judging
from pm_screen.store.screening import Screening


class JudgmentRequest(ScreeningRequest):
    op: OpKey
    revision: Revision
    candidate: Key = Field(description="The canonical candidate id.")
    vector: Vector


class AssessRequest(JudgmentRequest):
    reviewer: Name = Field(description="The reviewer's slot.")
    protocol_digest: Digest = Field(description="From `next`.")
    source_digest: Digest = Field(description="From `next`.")
    previous_digest: Digest | None = Field(None, description="The assessment to amend.")
    amendment_reason: Prose | None = Field(None, description="Why it is amended.")


class Judged(Written):
    candidate: str
    eligibility: str = Field(description="What this vector alone says.")


class Assessed(Judged):
    reviewer: str
    assessment_digest: Digest


@operation
def assess_candidate(host: Host, request: AssessRequest) -> Assessed:
    """Record or amend one reviewer's answer to every criterion.

    Any option may be a member of --input instead. A row of `vector` holds `criterion_id`, `value`
    (met, not_met or unknown), `evidence_refs` and `reason`.

    Example: pm screen assess review --revision HASH --op vote-1 --input - < assessment.json
    """

    def decide(screening: Screening) -> Draft:
        screening.item.require_revision(request.revision)
        member, reviewer = screening.candidate(request.candidate), screening.slot(request.reviewer)
        _require_pin("protocol", request.protocol_digest, screening.head["protocol_digest"])
        _require_pin("source", request.source_digest, member.source_digest)
        judging.require_whole(screening, request.vector)
        previous = screening.ballot(request.candidate).assessments.get(reviewer)
        _require_explicit_amendment(request, previous)
        made = judging.assessment(
            screening,
            member,
            previous,
            reviewer=reviewer,
            vector=request.vector,
            amendment_reason=request.amendment_reason,
            **judging.signature(host),
        )
        result = {"reviewer": reviewer, "assessment_digest": made.assessment_digest}
        return Draft(screening.id, [judging.put(made)], {**result, **_judged(screening, request)})

    return commits.commit(host, "assess", request, decide, Assessed)


def _judged(screening: Screening, request: JudgmentRequest) -> dict[str, str]:
    verdict = derive_eligibility(screening.protocol, request.vector).disposition
    return {"candidate": request.candidate, "eligibility": verdict}


def _require_pin(what: str, given: str, frozen: str) -> None:
    if given != frozen:
        raise Refusal(
            f"{what}_mismatch",
            f"{what}_digest: is not that of the frozen {what}.",
            "Copy it from `pm screen next ID --candidate CANDIDATE`.",
            {"field": f"{what}_digest"},
        )


def _require_explicit_amendment(request: AssessRequest, previous: Assessment | None) -> None:
    current = previous.assessment_digest if previous else None
    if request.previous_digest == current and bool(request.amendment_reason) == bool(previous):
        return
    raise Conflict(
        "assessment_conflict",
        "That slot is already assessed, and the request does not amend its current assessment."
        if previous
        else "That slot has no assessment to amend.",
        "Send the current digest as previous_digest, with an amendment_reason."
        if previous
        else "Leave out previous_digest and amendment_reason.",
        {"current_digest": current},
    )


class ResolveRequest(JudgmentRequest):
    assessment_digests: list[Digest] = Field(description="Every current one, from `packet`.")
    rationale: Prose = Field(description="Why this vector was chosen.")

    def identity(self) -> dict[str, object]:
        return super().identity() | {"assessment_digests": sorted(self.assessment_digests)}


class Resolved(Judged):
    adjudication_digest: Digest


@operation
def resolve_screening(host: Host, request: ResolveRequest) -> Resolved:
    """Adjudicate a candidate, pinning the assessments that were weighed.

    For a plain include or exclude, `decide` with a ticket from `conflicts` is shorter.

    Example: pm screen resolve review --revision HASH --op ruling-1 --input - < ruling.json
    """

    def decide(screening: Screening) -> Draft:
        screening.item.require_revision(request.revision)
        screening.candidate(request.candidate)
        judging.require_whole(screening, request.vector)
        ballot = screening.ballot(request.candidate)
        complete = ballot.complete(screening.protocol)
        if not complete or sorted(request.assessment_digests) != ballot.digests():
            raise Conflict(
                "stale_adjudication",
                "assessment_digests: they are not exactly the candidate's current ones."
                if complete
                else "candidate: some of its votes are not in yet.",
                "Once all are in, copy them from `pm screen packet ID --candidate CANDIDATE`.",
            )
        made = judging.adjudication(
            screening,
            request.candidate,
            ballot,
            vector=request.vector,
            rationale=request.rationale,
            **judging.signature(host),
        )
        result = _judged(screening, request) | {"adjudication_digest": made.adjudication_digest}
        return Draft(screening.id, [judging.put(made)], result)

    return commits.commit(host, "resolve", request, decide, Resolved)
