"""The tags that a candidate's ballot earns it. Every queue and count is derived from them."""

from itertools import combinations

from pm_screen.model.protocol import Protocol
from pm_screen.rules import tags
from pm_screen.rules.eligibility import Ballot, derive_eligibility, needs_second_look, standing


def tags_of(protocol: Protocol, ballot: Ballot) -> list[str]:
    if not ballot.assessments:
        return [tags.UNREAD]
    disposition, reasons, not_retrieved = standing(protocol, ballot)
    listed: list[str] = [disposition, *[tags.NOT_RETRIEVED] * not_retrieved]
    listed += [f"{tags.PRIMARY} {reason}" for reason in reasons[:1]]
    listed += [f"{tags.REASON} {reason}" for reason in reasons]
    listed += [
        f"{tags.AGAIN} {reviewer}"
        for reviewer in ballot.assessments
        if needs_second_look(protocol, ballot, reviewer)
    ]
    if disposition == "pending":
        absent = (slot for slot in protocol.reviewer_slots if slot not in ballot.assessments)
        return listed + [f"{tags.MISSING} {slot}" for slot in absent]
    if len(ballot.assessments) == 1:
        return listed
    votes = {
        reviewer: derive_eligibility(protocol, assessment.vector).disposition
        for reviewer, assessment in sorted(ballot.assessments.items())
    }
    return listed + [
        f"{tags.PAIR} {a} {b} {votes[a]} {votes[b]}" for a, b in combinations(votes, 2)
    ]
