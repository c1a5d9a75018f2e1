"""A screening as the ledger holds it, and finding the current one of a review.

A screening is one item. Its parts are a `definition`, a `candidate` or an `alias` for each
entry, an `assessment` for each filled slot, and an `adjudication` for each resolved candidate.

A *review* is a line of screenings under one name: `review`, then `review:2`, `review:3`. The
name means the latest, and `review:1` means the first.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypedDict

from pydantic import Field

from pm_core.ledger import Item, Mark, Selection, View
from pm_core.model import Argument, Name
from pm_core.refusal import NotFound, invalid
from pm_core.tracker.owned import load_owned
from pm_digest import digest
from pm_screen.rules import tags
from pm_screen.store.redacted import restored

if TYPE_CHECKING:
    from pm_screen.model.protocol import Protocol
    from pm_screen.rules.eligibility import Ballot

PACKAGE = "screen"
DEFINITION, CANDIDATE, ALIAS = "definition", "candidate", "alias"
ASSESSMENT, ADJUDICATION = "assessment", "adjudication"
DOUBT, DISTINCT, RANKING = "doubt", "distinct", "ranking"

EARLIER_VERSION = "an earlier version of the record"
"""The rule in the witness of an entry whose text a later search has replaced."""

Stage = Literal["title_abstract", "full_text"]
ReviewId = Annotated[Name, Argument(), Field(description="The screening's id.")]


class Head(TypedDict):
    """The `definition` part: all that was frozen, apart from the entries."""

    question: str
    protocol: dict[str, Any]
    scope_description: str
    acquisition_refs: list[dict[str, Any]]
    declared_complete: bool
    predecessor: dict[str, str] | None
    stage: Stage
    searches: list[dict[str, Any]]
    """The `name` of each file or search, and the `count` of its records."""
    imported: int
    canonical: int
    protocol_digest: str
    population_digest: str
    source_manifest_digest: str


class Member(NamedTuple):
    """An entry with what is kept beside it. An alias has a `witness`; a candidate has none."""

    entry_id: str
    canonical_candidate_id: str
    label: str
    source_ref: dict[str, Any]
    record: Mapping[str, Any] = {}
    """The title, abstract and so on, if it was imported."""
    witness: dict[str, Any] | None = None
    position: int = 0

    def entry(self) -> dict[str, Any]:
        return dict(zip(self._fields[:4], self, strict=False))

    @property
    def source_digest(self) -> str:
        return digest(self.source_ref)

    @property
    def title(self) -> str:
        return str(self.record.get("title", self.label))

    def part_key(self) -> str:
        """An alias is filed under its candidate."""
        name = self.canonical_candidate_id
        return under(name, self.entry_id) if self.witness else name


def under(candidate: str, name: str = "") -> str:
    """The key of a candidate's alias or assessment. No id holds a tab."""
    return f"{candidate}\t{name}"


def candidate_of(key: str) -> str:
    return key.partition("\t")[0]


class Screening:
    """Reads one screening in one snapshot, loading only what is asked for."""

    def __init__(self, view: View, item: Item) -> None:
        self.view, self.item, self.id = view, item, item.id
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
        declared = "declared_complete" if self.head["declared_complete"] else "declared_partial"
        return {
            "owner_id": self.id,
            "revision": self.item.revision,
            "source_completeness": declared,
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
            f"`pm screen packet {self.review}` lists them.",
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

    def members(self) -> list[Member]:
        """Every entry, in the frozen order."""
        parts = (p for kind in (CANDIDATE, ALIAS) for p in self.view.parts(self.item, kind))
        members = [Member(**part.value) for part in parts]
        return sorted(members, key=lambda member: (member.position, bool(member.witness)))

    def ballots(self, names: Sequence[str]) -> dict[str, "Ballot"]:
        from pm_screen.model.judgments import Adjudication, Assessment
        from pm_screen.rules.eligibility import Ballot

        if not any(self.view.parts(self.item, ASSESSMENT, limit=1)):
            return dict.fromkeys(names, Ballot())
        rulings = self.view.parts_at(self.item, ADJUDICATION, names)
        return {
            name: Ballot(
                {
                    part.value["reviewer"]: restored(Assessment, part.value)
                    for part in self.view.parts(self.item, ASSESSMENT, prefix=under(name))
                },
                restored(Adjudication, rulings[name].value) if name in rulings else None,
                name in self.disputed,
            )
            for name in names
        }

    def ballot(self, name: str) -> "Ballot":
        return self.ballots([name])[name]

    def all_ballots(self) -> dict[str, "Ballot"]:
        """Those of the candidates that anyone has read."""
        return self.ballots([mark.subject for mark in self.select(tags.STATES[1:])])


def successor_ids(review: str) -> Iterator[str]:
    """A name too long to take a number is shortened, and kept apart from others by its digest."""
    stem = review if len(review) <= 90 else f"{review[:77]}-{digest(review)[:12]}"
    return (f"{stem}:{number}" for number in count(2))


def generations(view: View, review: str) -> list[Screening]:
    """A review's screenings, oldest first. A write that calls this is guarded against a new one."""
    line = [Screening(view, load_owned(view, review, PACKAGE))]
    for name in successor_ids(review):
        if not (item := view.find(name)):
            break
        if item.fields.get("review") == review and item.fields.get("package") == PACKAGE:
            line.append(Screening(view, item))
    return line


def open_screening(view: View, name: str, field: str = "id") -> Screening:
    """The screening that a name means."""
    if view.find(name):
        return generations(view, name)[-1]
    if name.endswith(":1") and view.find(name[:-2]):
        return generations(view, name[:-2])[0]
    raise NotFound(
        "not_found",
        f"{field}: no screening has that id.",
        "`pm list --all --type Screening` lists them.",
        {"field": field},
    )


def history_of(screening: Screening) -> list[Screening]:
    """The screenings of its review up to and including this one."""
    line = generations(screening.view, screening.review)
    return line[: [each.id for each in line].index(screening.id) + 1]


def latest(screening: Screening, stage: Stage) -> Screening | None:
    """The review's last screening at a stage, up to and including this one."""
    return next((s for s in reversed(history_of(screening)) if s.head["stage"] == stage), None)
