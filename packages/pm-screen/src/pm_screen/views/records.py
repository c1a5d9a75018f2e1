"""The records of a review by disposition, and one record with its votes."""

from pm_core.ui import Visit, WebPage
from pm_screen.operations.next import next_screening
from pm_screen.operations.packet import screening_packet
from pm_screen.views.common import review_page, whole_protocol

ROWS = 50


def records(visit: Visit) -> WebPage:
    asked = visit.pick("id", "disposition", "reason")
    query = visit.pick("id", "reason", "cursor") | {"titles": True, "limit": ROWS}
    wanted = [disposition] if (disposition := visit.get("disposition")) else []
    packet = screening_packet(visit.host, query, disposition=wanted)
    votes: dict[object, list[object]] = {}
    for row in packet.rows:
        votes.setdefault(row["candidate"], []).append(row)
    page = packet.model_copy(update={"rows": list(votes.values())})
    return review_page(visit.host, visit.text("id"), "records", page=page, asked=asked)


def record(visit: Visit) -> WebPage:
    host, review, named = visit.host, visit.text("id"), visit.pick("id", "candidate")
    packet = screening_packet(host, named, candidate=visit.text("candidate"))
    anyone = whole_protocol(host, review).reviewer_slots[0]
    card = next_screening(host, named, reviewer=anyone).rows[0]
    return review_page(host, review, "record", card=card, packet=packet)
