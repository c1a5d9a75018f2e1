"""Which judgments still hold in a successor, and what they look like there.

An exclusion holds while a criterion that it rests on is unchanged. Any other judgment holds
only if no criterion was added or changed. Nothing holds for a record whose text has changed.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from pm_screen.model.judgments import Adjudication, Assessment, Judgment
from pm_screen.model.protocol import Protocol
from pm_screen.rules.eligibility import Ballot, derive_eligibility, unassessed

J = TypeVar("J", bound=Judgment)


class Earlier(NamedTuple):
    """A ballot, with the protocol under which it was cast."""

    protocol: Protocol
    ballot: Ballot


def _former_ids(before: Protocol, now: Protocol) -> dict[str, str]:
    """The earlier id of each unchanged criterion. Inserting one renumbers those that follow."""
    ids = {(c.kind, c.text, c.required_evidence): c.criterion_id for c in before.criteria}
    return {
        c.criterion_id: c.criterion_id if c in before.criteria else ids[meaning]
        for c in now.criteria
        if (meaning := (c.kind, c.text, c.required_evidence)) in ids
    }


def restated(judgment: J, before: Protocol, now: Protocol) -> J | None:
    """The judgment in the terms of a new protocol, or None if it must be made again."""
    findings = {finding.criterion_id: finding for finding in judgment.vector}
    kept = _former_ids(before, now)
    vector = [
        findings[kept[name]].model_copy(update={"criterion_id": name})
        if name in kept
        else unassessed(name)
        for name in now.criterion_ids
    ]
    verdict = derive_eligibility(now, vector).disposition
    if verdict != derive_eligibility(before, judgment.vector).disposition:
        return None
    if verdict != "excluded" and len(kept) < len(vector):
        return None
    origin = getattr(judgment, judgment.digest_field())
    return judgment.model_copy(update={"vector": vector, "carried_from": origin})


def _agreed(protocol: Protocol, judgments: Sequence[J | None]) -> J | None:
    """The first of the judgments that hold, unless those of merged candidates disagree."""
    holding = [judgment for judgment in judgments if judgment]
    verdicts = {derive_eligibility(protocol, each.vector).disposition for each in holding}
    return holding[0] if len(verdicts) == 1 else None


def carry(earlier: Sequence[Earlier], now: Protocol, pins: dict[str, str]) -> Iterator[Judgment]:
    """One candidate's judgments in a successor, given its ballots before.

    `pins` holds its new `candidate`, `protocol_digest` and `source_digest`. An adjudication
    whose assessments are not all carried comes over stale, and so must be confirmed.
    """
    new_digests: dict[str | None, str] = {}
    for reviewer in now.reviewer_slots:
        cast = [
            restated(ballot.assessments[reviewer], before, now)
            for before, ballot in earlier
            if reviewer in ballot.assessments
        ]
        if own := _agreed(now, cast):
            yield (made := Assessment.sealed(dict(own) | pins))
            new_digests |= {each.carried_from: made.assessment_digest for each in cast if each}
    rulings = [restated(b.adjudication, before, now) for before, b in earlier if b.adjudication]
    if new_digests and (ruling := _agreed(now, rulings)):
        pinned = sorted(new_digests.get(each, each) for each in ruling.assessment_digests)
        members = {"candidate": pins["candidate"], "assessment_digests": pinned}
        yield Adjudication.sealed(dict(ruling) | members)
