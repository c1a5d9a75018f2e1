"""Which judgments still hold in a successor, and what they look like there.

An exclusion holds while a criterion that it rests on is unchanged. Any other judgment holds
only if no criterion was added or changed. Nothing holds for a record whose text has changed.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from pm_screen.model.judgments import Judgment
from pm_screen.model.protocol import Protocol
from pm_screen.model.stored import Member
from pm_screen.rules.eligibility import Ballot, derive_eligibility, unassessed

J = TypeVar("J", bound=Judgment)


class Restatement:
    """Puts judgments made under one protocol in the terms of another."""

    def __init__(self, before: Protocol, now: Protocol) -> None:
        self.before, self.now, self.unchanged = before, now, before.criteria == now.criteria
        ids = {(c.kind, c.text, c.required_evidence): c.criterion_id for c in before.criteria}
        self.former_ids = {
            c.criterion_id: c.criterion_id if c in before.criteria else ids[meaning]
            for c in now.criteria
            if (meaning := (c.kind, c.text, c.required_evidence)) in ids
        }
        """The earlier id of each unchanged criterion. Inserting one renumbers those after it."""

    def of(self, judgment: J) -> J | None:
        """The judgment as it reads now, or None if it must be made again."""
        if self.unchanged:
            return judgment
        findings = {finding.criterion_id: finding for finding in judgment.vector}
        vector = [
            findings[self.former_ids[name]].model_copy(update={"criterion_id": name})
            if name in self.former_ids
            else unassessed(name)
            for name in self.now.criterion_ids
        ]
        verdict = derive_eligibility(self.now, vector).disposition
        if verdict != derive_eligibility(self.before, judgment.vector).disposition:
            return None
        if verdict != "excluded" and len(self.former_ids) < len(vector):
            return None
        return judgment.model_copy(update={"vector": vector})


class Earlier(NamedTuple):
    """A ballot from an earlier screening. Each judgment's `cast_on` is the entry that was read."""

    restatement: Restatement
    ballot: Ballot


def homes_of(members: Iterable[Member]) -> dict[str, str]:
    """The candidate for which a vote on each entry counts. On a replaced text it does not."""
    return {m.entry_id: m.canonical_candidate_id for m in members if not m.replaced}


def carry(
    earlier: Sequence[Earlier], member: Member, now: Protocol, protocol_digest: str
) -> Iterator[Judgment]:
    """One candidate's judgments in a successor, given the earlier ballots on its entries.

    An adjudication whose assessments are not all carried comes over stale, to be confirmed.
    """
    new_digests: dict[str, str] = {}
    for reviewer in now.reviewer_slots:
        cast = _holding((r, ballot.assessments.get(reviewer)) for r, ballot in earlier)
        if own := _agreed(now, member, cast):
            pins = {"protocol_digest": protocol_digest, "source_digest": member.source_digest}
            yield (made := _moved(own, member, **pins))
            new_digests |= {each.assessment_digest: made.assessment_digest for each in cast}
    rulings = _holding((r, ballot.adjudication) for r, ballot in earlier)
    if new_digests and (ruling := _agreed(now, member, rulings)):
        pinned = sorted(new_digests.get(each, each) for each in ruling.assessment_digests)
        yield _moved(ruling, member, assessment_digests=pinned)


def _holding(judgments: Iterable[tuple[Restatement, J | None]]) -> list[J]:
    return [now for restatement, then in judgments if then and (now := restatement.of(then))]


def _agreed(protocol: Protocol, member: Member, judgments: Sequence[J]) -> J | None:
    """One judgment for those on merged entries, unless they disagree: the member's own, if any."""
    if len(judgments) > 1:
        verdicts = {derive_eligibility(protocol, each.vector).disposition for each in judgments}
        if len(verdicts) > 1:
            return None
    return min(judgments, key=lambda each: each.cast_on != member.entry_id, default=None)


def _moved(judgment: J, member: Member, **pins: object) -> J:
    placed = {
        "candidate": member.canonical_candidate_id,
        "carried_from": judgment.own_digest,
        "cast_on": None if judgment.cast_on == member.entry_id else judgment.cast_on,
    }
    return judgment.model_copy(update=placed | pins).resealed()
