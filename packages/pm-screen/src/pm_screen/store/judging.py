"""Making the assessments and adjudications that a write commits."""

from typing import Any

from pm_core.host import Host
from pm_core.ledger import Change
from pm_core.refusal import Conflict, Refusal
from pm_screen.model.judgments import Adjudication, Assessment, Finding, Judgment
from pm_screen.model.stored import Member
from pm_screen.rules.eligibility import Ballot, is_uncertain
from pm_screen.store.screening import ADJUDICATION, ASSESSMENT, Screening, under


def require_whole(screening: Screening, vector: list[Finding]) -> None:
    if [finding.criterion_id for finding in vector] != screening.protocol.criterion_ids:
        raise Refusal(
            "missing_criterion",
            "vector: must have exactly one row for each criterion of the protocol.",
            f"`pm screen protocol {screening.review}` lists them; answer `unknown` where unsure.",
            {"field": "vector"},
        )


def signature(host: Host) -> dict[str, str]:
    return {"recorder": host.author, "recorded_at": host.now()}


def assessment(
    screening: Screening, member: Member, previous: Assessment | None, **members: Any
) -> Assessment:
    """A slot's new assessment, in place of `previous`."""
    if previous:
        members["previous_digest"] = previous.assessment_digest
        members["second_look"] = previous.second_look or is_uncertain(screening.protocol, previous)
    pins = {
        "candidate": member.canonical_candidate_id,
        "protocol_digest": screening.head["protocol_digest"],
        "source_digest": member.source_digest,
    }
    return Assessment.sealed(members | pins)


def require_undisputed(screening: Screening, disputed: bool) -> None:
    if disputed:
        raise Conflict(
            "disputed",
            "Two clones filled one slot differently, and nobody has chosen. Nothing was written.",
            f"See both sides with `pm conflicts {screening.id}`, and keep one with `pm resolve`.",
        )


def adjudication(
    screening: Screening, candidate: str, ballot: Ballot, **members: Any
) -> Adjudication:
    require_undisputed(screening, ballot.disputed)
    pins = {"candidate": candidate, "assessment_digests": ballot.digests()}
    return Adjudication.sealed(members | pins)


def put(judgment: Judgment) -> Change:
    if isinstance(judgment, Assessment):
        return Change(ASSESSMENT, under(judgment.candidate, judgment.reviewer), judgment.stored())
    return Change(ADJUDICATION, judgment.candidate, judgment.stored())
