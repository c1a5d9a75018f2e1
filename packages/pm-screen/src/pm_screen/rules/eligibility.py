"""From judgments to dispositions. Everything here is a function of values.

An answer is *adverse* when an inclusion criterion is not met or an exclusion criterion is met.
It excludes only with evidence. The opposite answer passes, unless evidence was required and
there is none. Anything else is unknown.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from pm_screen.model.judgments import Adjudication, Assessment, Decision, Finding, Judgment, Value
from pm_screen.model.protocol import Criterion, Kind, Protocol

Verdict = Literal["included", "excluded", "uncertain"]
Disposition = Literal["included", "excluded", "pending", "uncertain", "conflict"]

_ADVERSE: Mapping[Kind, Value] = {"inclusion": "not_met", "exclusion": "met"}
_FAVOURABLE: Mapping[Kind, Value] = {"inclusion": "met", "exclusion": "not_met"}
_VOTES: Mapping[Verdict, Decision] = {
    "included": "include",
    "excluded": "exclude",
    "uncertain": "maybe",
}


class Eligibility(NamedTuple):
    disposition: Verdict
    primary_reason: str | None
    exclusion_reasons: list[str]
    """In the protocol's `primary_reason_order`."""
    unknown_criteria: list[str]


def derive_eligibility(protocol: Protocol, vector: Sequence[Finding]) -> Eligibility:
    """What one vector says. One exclusion is enough; a missing finding is unknown."""
    findings = {finding.criterion_id: finding for finding in vector}
    failed, unknown = set(), []
    for criterion in protocol.criteria:
        finding = findings.get(criterion.criterion_id)
        value, evidence = (finding.value, finding.evidence_refs) if finding else ("unknown", [])
        if value == _ADVERSE[criterion.kind] and evidence:
            failed.add(criterion.criterion_id)
        elif value != _FAVOURABLE[criterion.kind] or (criterion.required_evidence and not evidence):
            unknown.append(criterion.criterion_id)
    if reasons := [name for name in protocol.primary_reason_order if name in failed]:
        return Eligibility("excluded", reasons[0], reasons, unknown)
    return Eligibility("uncertain" if unknown else "included", None, [], unknown)


def short_vector(
    protocol: Protocol, source: Any, decision: Decision, criterion: str | None, reason: str
) -> list[Finding]:
    """The vector that a short decision stands for. Its evidence is the candidate's own source."""

    def finding(each: Criterion) -> Finding:
        name = each.criterion_id
        if decision == "exclude" and name != criterion:
            return unassessed(name)
        answers = {"include": _FAVOURABLE[each.kind], "exclude": _ADVERSE[each.kind]}
        value: Value = answers.get(decision, "unknown")
        evidence = [] if value == "unknown" else [source]
        return Finding(criterion_id=name, value=value, evidence_refs=evidence, reason=reason)

    return list(map(finding, protocol.criteria))


@cache
def unassessed(criterion: str) -> Finding:
    return Finding(criterion_id=criterion, value="unknown", evidence_refs=[], reason="Not assessed")


class Gist(NamedTuple):
    """A judgment in short: the vote, the criterion that excludes, and the deciding reason."""

    vote: Decision
    criterion: str | None
    reason: str


def gist(protocol: Protocol, judgment: Judgment) -> Gist:
    verdict, primary, _, unknown = derive_eligibility(protocol, judgment.vector)
    deciding = primary or (unknown or protocol.primary_reason_order)[0]
    reason = next(f.reason for f in judgment.vector if f.criterion_id == deciding)
    return Gist(judgment.decision or _VOTES[verdict], primary, reason)


class Ballot(NamedTuple):
    """All that is currently recorded about one candidate."""

    assessments: Mapping[str, Assessment] = {}
    """By reviewer."""
    adjudication: Adjudication | None = None
    disputed: bool = False
    """Two clones wrote one of these differently, and nobody has chosen between them."""

    def digests(self) -> list[str]:
        return sorted(each.assessment_digest for each in self.assessments.values())

    def adjudicated(self) -> bool:
        """Whether an adjudication pins exactly the current assessments."""
        return bool(self.adjudication and self.adjudication.assessment_digests == self.digests())

    def after(self, judgment: Assessment | Adjudication) -> "Ballot":
        if isinstance(judgment, Assessment):
            return self._replace(assessments={**self.assessments, judgment.reviewer: judgment})
        return self._replace(adjudication=judgment)

    def complete(self, protocol: Protocol) -> bool:
        return len(self.assessments) >= protocol.quorum


class Standing(NamedTuple):
    disposition: Disposition
    reasons: Sequence[str] = ()
    """The criteria that exclude it, the primary one first."""
    not_retrieved: bool = False


def standing(protocol: Protocol, ballot: Ballot) -> Standing:
    """Where a candidate stands. A stale adjudication is a conflict until it is made again."""
    if not ballot.complete(protocol):
        return Standing("pending")
    if ballot.disputed:
        return Standing("conflict")
    deciding: Sequence[Judgment] = list(ballot.assessments.values())
    if ballot.adjudication:
        if not ballot.adjudicated():
            return Standing("conflict")
        deciding = [ballot.adjudication]
    derived = [derive_eligibility(protocol, judgment.vector) for judgment in deciding]
    verdicts = {each.disposition for each in derived}
    if protocol.conflict_rule == "opposed":
        apart = "excluded" in verdicts and len(verdicts) > 1
    else:
        answers = {tuple(finding.value for finding in judgment.vector) for judgment in deciding}
        apart = len(verdicts) > 1 or len(answers) > 1
    if apart:
        return Standing("conflict")
    if "uncertain" in verdicts:
        lost = all(judgment.decision == "not_retrieved" for judgment in deciding)
        return Standing("uncertain", not_retrieved=lost)
    failed = {reason for each in derived for reason in each.exclusion_reasons}
    return Standing(verdicts.pop(), [c for c in protocol.primary_reason_order if c in failed])


def is_uncertain(protocol: Protocol, assessment: Assessment) -> bool:
    return derive_eligibility(protocol, assessment.vector).disposition == "uncertain"


def needs_second_look(protocol: Protocol, ballot: Ballot, reviewer: str) -> bool:
    """An uncertain slot is offered once more, unless that was meant or has been overruled."""
    own = ballot.assessments[reviewer]
    settled = own.decision or own.second_look or ballot.adjudicated()
    return not settled and is_uncertain(protocol, own)
