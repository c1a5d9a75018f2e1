"""A record as it is put before someone who must judge it, and a hand of them under a budget."""

from shlex import quote
from typing import TYPE_CHECKING, Any, Self

from pm_core.model import Frozen
from pm_core.result import PROSE_CUTS, prose_limit
from pm_core.text import shorten
from pm_screen.model.requests import ScreeningResult
from pm_screen.operations.protocol import Brief, left_out
from pm_screen.store.screening import Screening
from pm_screen.store.tickets import Seat, issue

_AUTHORS = 3
_WHOLE = ("candidate", "ticket")


class Card(Frozen):
    candidate: str
    ticket: str
    title: str
    authors: str
    year: int | None
    doi: str
    url: str
    abstract: str | None
    """None when only titles were asked for."""

    @classmethod
    def of(cls, screening: Screening, seat: Seat, *, titles_only: bool, **more: Any) -> Self:
        member, record = seat.member, seat.member.record
        authors = record.get("authors", [])
        return cls(
            candidate=member.canonical_candidate_id,
            ticket=issue(screening, seat),
            title=member.title,
            authors="; ".join(authors[:_AUTHORS]) + " et al." * (len(authors) > _AUTHORS),
            year=record.get("year"),
            doi=record.get("doi", ""),
            url=record.get("url", member.source_ref.get("public_uri", "")),
            abstract=None if titles_only else record.get("abstract", ""),
            **more,
        )

    def shortened(self, characters: int) -> Self:
        texts = {name: text for name, text in self if isinstance(text, str) and name not in _WHOLE}
        return self.model_copy(update={n: shorten(t, characters) for n, t in texts.items()})


class Hand(ScreeningResult):
    """A budget takes whole cards down to one, then a bulky protocol, and last that card's prose."""

    protocol: Brief | None
    if TYPE_CHECKING:
        rows: list[Any]

    def extent(self) -> tuple[int, int]:
        return len(self.rows), 0

    def cuts(self) -> int:
        return max(len(self.rows), 1) + PROSE_CUTS

    def cut(self, steps: int) -> Self:
        kept = len(self.rows) - steps
        hand = self.model_copy(update={"rows": self.rows[: max(kept, 1)], "shortened": True})
        if kept > 0:
            return hand
        if self.protocol and self.protocol.bulky():
            hand = hand.cut_to(left_out(self.name), **self.without_protocol())
        if kept == 0 or not self.rows:
            return hand
        card = self.rows[0]
        whole = f"pm export {self.owner_id} --kind candidate --key={quote(card.candidate)}"
        rows = [card.shortened(prose_limit(-kept))]
        return hand.cut_to(f"The record is cut; `{whole}` prints it whole.", rows=rows)

    def without_protocol(self) -> dict[str, Any]:
        return {"protocol": None}
