"""Deciding by keyboard: a reviewer's own queue, and the conflicts.

A decision is guarded by its ticket alone. Sent twice it is replayed, and sent after its slot has
changed it comes back as a question, with a new ticket.
"""

from typing import Any

from pm_core.refusal import Conflict
from pm_core.ui import Redirect, Visit, WebPage, link
from pm_screen.commands.background import start_ranking
from pm_screen.operations.conflicts import screening_conflicts
from pm_screen.operations.decide import decide_candidates
from pm_screen.operations.next import next_screening
from pm_screen.operations.packet import screening_packet
from pm_screen.views.common import exclusion_reason, review_page, whole_protocol

UNDO_DEPTH = 20
QUEUE = 100
_DONE = {
    "include": "Included",
    "exclude": "Excluded",
    "maybe": "Marked as maybe",
    "not_retrieved": "Marked as not retrieved",
}


def screen(visit: Visit) -> WebPage:
    """The next record or, to change a vote, the one named. `trail` holds those just decided."""
    host, review = visit.host, visit.text("id")
    slots = whole_protocol(host, review).reviewer_slots
    reviewer = visit.get("reviewer") or (slots[0] if len(slots) == 1 else None)
    if reviewer is None:
        return review_page(host, review, "screen", offer=None)
    offer = next_screening(host, visit.pick("id", "candidate", "order"), reviewer=reviewer)
    if offer.order_aged:
        start_ranking(host, offer.name, reviewer)
    own = None
    if visit.get("candidate"):
        # Merely opening a slot must not show its vote, or one click would end the blinding.
        unblinded = reviewer if visit.get("mine") else None
        packet = screening_packet(host, visit.pick("id", "candidate"), reviewer=unblinded)
        own = next((row for row in packet.rows if row["reviewer"] == reviewer), None)
    return review_page(
        host,
        review,
        "screen",
        offer=offer,
        own=own,
        place=visit.pick("id", "order") | {"reviewer": reviewer},
        trail=list(visit.fields.get("trail", ())),
        note=visit.get("note"),
    )


def vote(visit: Visit) -> Redirect:
    place = visit.pick("id", "reviewer", "order")
    candidate, trail = visit.text("candidate"), list(visit.fields.get("trail", ()))
    if notice := _decide(visit):
        return Redirect(link("screen", **place, trail=[*trail, candidate][-UNDO_DEPTH:]), notice)
    return Redirect(
        link("screen", **place, candidate=candidate, trail=trail, note=visit.get("note"), mine=1),
        warning="Not saved: this record was decided in another window, or the review was revised. "
        "Decide again if you mean to change it.",
    )


def conflicts(visit: Visit) -> WebPage:
    """The conflict named, or else the first."""
    host, review = visit.host, visit.text("id")
    queue = screening_conflicts(host, id=review, limit=QUEUE)
    named = [row for row in queue.rows if row.candidate == visit.get("candidate")]
    card = next(iter(named or queue.rows), None)
    packet = card and screening_packet(host, id=review, candidate=card.candidate)
    note = visit.get("note") if named else None
    return review_page(host, review, "conflicts", queue=queue, card=card, packet=packet, note=note)


def adjudicate(visit: Visit) -> Redirect:
    if notice := _decide(visit):
        return Redirect(link("conflicts", id=visit.get("id"), candidate=visit.get("then")), notice)
    return Redirect(
        link("conflicts", **visit.pick("id", "candidate", "note")),
        warning="Not saved: the votes on that record changed, or someone else has settled it. "
        "This is the queue as it is now.",
    )


def _decide(visit: Visit) -> str | None:
    """Record the form's decision and say what was done, or nothing if its ticket is stale."""
    decision, _, criterion = visit.text("choice").partition(" ")
    call: dict[str, Any] = {"decision": decision, "reason": visit.get("note")}
    if criterion:
        call |= {"criterion": criterion, "reason": call["reason"] or _failed(visit, criterion)}
    try:
        done = decide_candidates(visit.host, visit.pick("id", "ticket") | call)
    except Conflict as refusal:
        if refusal.code == "stale_ticket":
            return None
        raise
    again = " That was already saved, and counts once." * done.replayed
    return f"{_DONE[decision]} {visit.text('candidate')}.{again}"


def _failed(visit: Visit, criterion: str) -> str | None:
    """The reason for an exclusion that came with no note."""
    criteria = whole_protocol(visit.host, visit.text("id")).rows
    return next((exclusion_reason(c) for c in criteria if c.criterion_id == criterion), None)
