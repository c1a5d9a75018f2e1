"""A screening as the ledger holds it.

A screening is one item. Its parts are a `definition`, a `candidate` or an `alias` for each
entry, an `assessment` for each filled slot, and an `adjudication` for each resolved candidate.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from pm_core.ledger import Item, Mark, Part, Selection, View
from pm_core.refusal import invalid
from pm_screen.model.requests import completeness
from pm_screen.model.stored import Head, Member
from pm_screen.rules import tags
from pm_screen.store.redacted import restored

if TYPE_CHECKING:
    from pm_screen.model.protocol import Protocol
    from pm_screen.rules.eligibility import Ballot

PACKAGE = "screen"
DEFINITION, CANDIDATE, ALIAS = "definition", "candidate", "alias"
ASSESSMENT, ADJUDICATION = "assessment", "adjudication"
DOUBT, DISTINCT, RANKING = "doubt", "distinct", "ranking"

_FEW_SLOTS = 8
"""Up to this many, asking for every slot at once is quicker than a query for each candidate."""


def under(candidate: str, name: str = "") -> str:
    """The key of a candidate's alias or assessment. No id holds a tab."""
    return f"{candidate}\t{name}"


def candidate_of(key: str) -> str:
    return key.partition("\t")[0]


class Screening:
    """Reads one screening in one snapshot, loading only what is asked for."""

    def __init__(self, view: View, item: Item, *, first_of_several: bool = False) -> None:
        self.view, self.item, self.id = view, item, item.id
        self.first_of_several = first_of_several
        self.name = f"{item.id}:1" if first_of_several else item.id
        """What to call exactly this screening in a command."""
        self.review: str = item.fields.get("review", item.id)

    @cached_property
    def head(self) -> Head:
        head: Head = self.view.parts_at(self.item, DEFINITION, [DEFINITION])[DEFINITION].value
        return head

    @cached_property
    def protocol(self) -> "Protocol":
        from pm_screen.model.protocol import Protocol

        return restored(Protocol, self.head["protocol"])

    @cached_property
    def disputed(self) -> set[str]:
        """The candidates on which two clones recorded different things in the same slot."""
        places = self.view.disputed(self.item)
        return {candidate_of(key) for kind, key in places if kind in (ASSESSMENT, ADJUDICATION)}

    def owner(self) -> dict[str, Any]:
        """The members that every result about it begins with."""
        return {
            "owner_id": self.id,
            "revision": self.item.revision,
            "source_completeness": completeness(self.head["declared_complete"]),
            "first_of_several": self.first_of_several,
        }

    def slot(self, reviewer: str | None) -> str:
        """The reviewer's slot, which need not be named when there is only one."""
        slots: list[str] = self.head["protocol"]["reviewer_slots"]
        if reviewer is None and len(slots) == 1:
            return slots[0]
        if reviewer is not None and reviewer in slots:
            return reviewer
        raise invalid(
            "reviewer",
            "is required." if reviewer is None else "is not one of the protocol's reviewer_slots.",
            f"Name one of: {', '.join(slots[:12])}{', ...' * (len(slots) > 12)}.",
        )

    def select(self, listed: Sequence[str], **page: Any) -> list[Mark]:
        """The candidates with any of these tags, in their frozen order."""
        return self.view.index.select(Selection(self.id, [listed]), **page)

    def count(self, listed: Sequence[str]) -> int:
        return self.view.index.counts(self.id, listed).total()

    def candidate(self, name: str) -> Member:
        if member := self.candidates([name]).get(name):
            return member
        raise invalid(
            "candidate",
            "is not a canonical candidate of this screening.",
            f"`pm screen packet {self.name}` lists them.",
        )

    def candidates(self, names: Sequence[str]) -> dict[str, Member]:
        parts = self.view.parts_at(self.item, CANDIDATE, names)
        return {name: Member(**parts[name].value) for name in names if name in parts}

    def at(self, position: int) -> Member | None:
        found = self.select(tags.STATES, after=Mark(position, ""), limit=1)
        return self.candidate(found[0].subject) if found and found[0].rank == position else None

    def aliases(self, candidate: str) -> list[Member]:
        parts = self.view.parts(self.item, ALIAS, prefix=under(candidate))
        return [Member(**part.value) for part in parts]

    def entries(self) -> Iterator[Member]:
        """Every entry, one at a time and in no order."""
        return (Member(**part.value) for part in self._parts(CANDIDATE, ALIAS))

    def members(self) -> list[Member]:
        """Every entry, in the frozen order."""
        return sorted(self.entries(), key=lambda member: (member.position, bool(member.witness)))

    def judgments(self) -> Iterator[Part]:
        """Every assessment and then every adjudication, one at a time."""
        return self._parts(ASSESSMENT, ADJUDICATION)

    def ballots(self, names: Sequence[str]) -> dict[str, "Ballot"]:
        from pm_screen.store.ballots import ballots_of

        return ballots_of(names, self._judgments_on(names), self.disputed)

    def ballot(self, name: str) -> "Ballot":
        return self.ballots([name])[name]

    def _parts(self, *kinds: str) -> Iterator[Part]:
        return chain.from_iterable(self.view.parts(self.item, kind) for kind in kinds)

    def _judgments_on(self, names: Sequence[str]) -> Iterator[Part]:
        view, item, slots = self.view, self.item, self.head["protocol"]["reviewer_slots"]
        if not any(view.parts(item, ASSESSMENT, limit=1)):
            return
        if len(slots) <= _FEW_SLOTS:
            keys = [under(name, slot) for name in names for slot in slots]
            yield from view.parts_at(item, ASSESSMENT, keys).values()
        else:
            for name in names:
                yield from view.parts(item, ASSESSMENT, prefix=under(name))
        yield from view.parts_at(item, ADJUDICATION, names).values()
