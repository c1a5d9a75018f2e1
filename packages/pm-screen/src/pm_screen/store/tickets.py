"""Tickets: one short word that stands for a slot exactly as it was read.

A ticket is `POSITION.SLOT.CHECK`. The check covers the screening, the protocol, the source and
what the slot held, and nothing else, so work on other slots never voids it. An adjudicator's
ticket has `j` for its slot, and covers the whole ballot.
"""

import re
from typing import NamedTuple

from pm_core.refusal import Conflict, invalid
from pm_digest import digest
from pm_screen.model.stored import Member
from pm_screen.rules.eligibility import Ballot
from pm_screen.store.screening import Screening

_SHAPE = r"([0-9]{1,7})\.([0-9]{1,3}|j)\.[0-9a-f]{16}"


class Seat(NamedTuple):
    """A reviewer's slot on a candidate, or with no reviewer, the adjudicator's."""

    member: Member
    ballot: Ballot
    reviewer: str | None


def issue(screening: Screening, seat: Seat) -> str:
    member, ballot, reviewer = seat
    if reviewer is None:
        ruling = ballot.adjudication
        slot, held = "j", [*ballot.digests(), *([ruling.adjudication_digest] if ruling else [])]
    else:
        slot = str(screening.protocol.reviewer_slots.index(reviewer))
        own = ballot.assessments.get(reviewer)
        held = [own.assessment_digest] if own else []
    frozen = [screening.id, screening.head["protocol_digest"], member.source_digest]
    check = digest([*frozen, member.canonical_candidate_id, reviewer, held])
    return f"{member.position}.{slot}.{check[:16]}"


def redeem(screening: Screening, ticket: str, field: str) -> Seat:
    """The seat that a ticket was issued for, if it is still as it was."""
    if not (shape := re.fullmatch(_SHAPE, ticket)):
        raise invalid(field, "is not a ticket.", "Copy it whole from `pm screen next`.")
    seats: dict[str, str | None] = {"j": None}
    seats |= {str(number): slot for number, slot in enumerate(screening.protocol.reviewer_slots)}
    if shape[2] in seats and (member := screening.at(int(shape[1]))):
        seat = Seat(member, screening.ballot(member.canonical_candidate_id), seats[shape[2]])
        if issue(screening, seat) == ticket:
            return seat
    source = "conflicts" if shape[2] == "j" else "next"
    raise Conflict(
        "stale_ticket",
        f"{field}: its slot has changed since it was issued, or it is for another screening. "
        "Nothing was written.",
        f"Get new tickets from `pm screen {source} {screening.review}`; "
        "add --candidate ID to change a decision.",
        {"field": field},
    )
