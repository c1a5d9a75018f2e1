"""The conflict queue: candidates whose votes are all in and disagree."""

from pydantic import Field

from pm_core.host import Host
from pm_core.model import Key
from pm_core.operation import operation
from pm_core.paging import Limit
from pm_core.refusal import Conflict
from pm_screen.model.protocol import Protocol
from pm_screen.model.requests import ScreeningRequest
from pm_screen.operations.cards import Card, Hand
from pm_screen.operations.protocol import Brief
from pm_screen.rules.eligibility import Ballot, gist
from pm_screen.store.reviews import open_screening
from pm_screen.store.screening import Screening
from pm_screen.store.tickets import Seat


class ConflictsRequest(ScreeningRequest):
    limit: Limit = 20
    candidate: Key | None = Field(None, description="This one, even if it is settled.")
    titles_only: bool = Field(False, description="Leave out abstracts, so that more rows fit.")


class Dispute(Card):
    votes: str
    stale_adjudication: bool


class Conflicts(Hand):
    remaining: int
    rows: list[Dispute]

    def extent(self) -> tuple[int, int]:
        return len(self.rows), self.remaining - len(self.rows)


@operation
def screening_conflicts(host: Host, request: ConflictsRequest) -> Conflicts:
    """Show the candidates in conflict, each with its votes and an adjudicator's ticket.

    `pm screen decide` with that ticket records the adjudication.

    Example: pm screen conflicts review
    """
    with host.read() as view:
        screening = open_screening(view, request.id)
        names = [mark.subject for mark in screening.select(["conflict"], limit=request.limit)]
        remaining = screening.count(["conflict"])
        if request.candidate:
            names, remaining = [_fully_voted(screening, request.candidate)], 1
        rows = [
            Dispute.of(
                screening,
                Seat(screening.candidate(name), ballot, None),
                titles_only=request.titles_only,
                votes=_spelled(screening.protocol, ballot),
                stale_adjudication=bool(ballot.adjudication) and not ballot.adjudicated(),
            )
            for name, ballot in screening.ballots(names).items()
        ]
        return Conflicts(
            **screening.owner(), protocol=Brief.of(screening), remaining=remaining, rows=rows
        )


def _fully_voted(screening: Screening, name: str) -> str:
    screening.candidate(name)
    if not screening.ballot(name).complete(screening.protocol):
        remedy = f"Its votes come first, through `pm screen next {screening.review}`."
        raise Conflict("unfinished", "candidate: still lacks votes.", remedy)
    return name


def _spelled(protocol: Protocol, ballot: Ballot) -> str:
    gists = {name: gist(protocol, each) for name, each in ballot.assessments.items()}
    return " | ".join(
        f"{name}: {vote}{f' on {criterion}' if criterion else ''} ({reason})"
        for name, (vote, criterion, reason) in gists.items()
    )
