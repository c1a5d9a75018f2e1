"""What a reviewer should judge next. Nothing is reserved, and nobody else's judgment is shown."""

import re
from typing import Any, Literal

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Selection
from pm_core.model import Key, Name
from pm_core.operation import operation
from pm_core.paging import Limit
from pm_core.refusal import invalid
from pm_screen.model.requests import ScreeningRequest
from pm_screen.model.sources import Entry
from pm_screen.operations.cards import Card, Hand
from pm_screen.operations.protocol import Brief
from pm_screen.rules import tags
from pm_screen.rules.eligibility import derive_eligibility
from pm_screen.store.redacted import restored
from pm_screen.store.reviews import open_screening
from pm_screen.store.screening import RANKING, Screening
from pm_screen.store.tickets import Seat

Shard = tuple[int, int] | None
Order = Literal["frozen", "relevant"]


class NextRequest(ScreeningRequest):
    reviewer: Name | None = Field(None, description="Your slot, if there is more than one.")
    limit: Limit = 1
    shard: str | None = Field(None, description="I/N: the I-th of N disjoint shares, from 1.")
    candidate: Key | None = Field(None, description="This one, even if you have decided it.")
    order: Order = Field("frozen", description="`relevant` learns from the decisions so far.")
    titles_only: bool = Field(False, description="Leave out abstracts, so that more rows fit.")


class Offer(Card):
    second_look: bool


class Next(Hand):
    """`rows` is for `decide`. From `candidate` on, the members are for `assess` on the first."""

    reviewer: str
    remaining: int = Field(
        description="Slots to offer this reviewer in all shards, these included."
    )
    order: Order = Field("frozen", description="The order that was used for the first row.")
    order_learned_from: int | None = Field(None, description="How many decisions taught it.")
    order_aged: bool = Field(False, description="It is time for `rank` to learn it again.")
    rows: list[Offer]
    candidate: Entry | None = None
    protocol_digest: str
    source_digest: str | None = None
    previous_digest: str | None = None
    missing_criteria: list[str] | None = []
    allocation: Literal[False] = False

    def without_protocol(self) -> dict[str, Any]:
        return {"protocol": None, "missing_criteria": None}


@operation
def next_screening(host: Host, request: NextRequest) -> Next:
    """Show the next records for a reviewer to judge, each with a ticket for `decide`.

    Missing slots come first, then each uncertain one for a single second look.

    Example:
      pm screen next review --reviewer first
      pm screen next review --limit 10 --shard 2/4 --budget 8000
    """
    shard = _shard(request.shard)
    with host.read() as view:
        screening = open_screening(view, request.id)
        reviewer = screening.slot(request.reviewer)
        queues = [tags.first_looks(reviewer), tags.second_looks(reviewer)]
        names = [request.candidate] if request.candidate else []
        order: dict[str, Any] = {}
        if request.order == "relevant" and not request.candidate:
            names, order = _likeliest(screening, reviewer, shard)
        for queue in () if request.candidate else queues:
            selection = Selection(screening.id, [queue], shard)
            names += [m.subject for m in view.index.select(selection, limit=request.limit)]
        ballots = screening.ballots(list(dict.fromkeys(names))[: request.limit])
        seats = [Seat(screening.candidate(n), ballot, reviewer) for n, ballot in ballots.items()]
        return Next(
            **screening.owner(),
            **(_for_assess(screening, seats[0], reviewer) if seats else {}),
            **order,
            protocol=Brief.of(screening),
            protocol_digest=screening.head["protocol_digest"],
            reviewer=reviewer,
            remaining=sum(map(screening.count, queues)),
            rows=[
                Offer.of(
                    screening,
                    seat,
                    titles_only=request.titles_only,
                    second_look=reviewer in seat.ballot.assessments,
                )
                for seat in seats
            ],
        )


def _likeliest(
    screening: Screening, reviewer: str, shard: Shard
) -> tuple[list[str], dict[str, Any]]:
    """The unread part of the last order that was learned, and what to say of it."""
    queue = tags.first_looks(reviewer)
    if not (unread := screening.count(queue)):
        return [], {}
    if not (part := screening.view.part(screening.item, RANKING, reviewer)):
        return [], {"order_aged": True}
    share, shares = shard or (0, 1)
    listed = screening.view.index.entries(screening.id, part.value["order"])
    names = [
        entry.subject
        for entry in filter(None, map(listed.get, part.value["order"]))
        if entry.rank % shares == share and not set(queue).isdisjoint(entry.tags)
    ]
    said = {"order_aged": screening.head["canonical"] - unread >= part.value["good_until"]}
    learned = {"order": "relevant", "order_learned_from": part.value["learned_from"]}
    return names, said | (learned if names else {})


def _shard(text: str | None) -> Shard:
    if text is None:
        return None
    share = re.fullmatch("([0-9]{1,6})/([0-9]{1,6})", text)
    if not share or not 1 <= int(share[1]) <= int(share[2]):
        raise invalid("shard", "must be I/N, with I from 1 to N, and N at most 999,999.")
    return int(share[1]) - 1, int(share[2])


def _for_assess(screening: Screening, seat: Seat, reviewer: str) -> dict[str, Any]:
    own = seat.ballot.assessments.get(reviewer)
    eligibility = derive_eligibility(screening.protocol, own.vector if own else [])
    return {
        "candidate": restored(Entry, seat.member.entry()),
        "source_digest": seat.member.source_digest,
        "previous_digest": own.assessment_digest if own else None,
        "missing_criteria": eligibility.unknown_criteria,
    }
