"""Turning a protocol and a population into the one write that begins a screening."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Self

from pm_core.ledger import Change, Draft, View
from pm_core.model import Digest, Frozen
from pm_core.refusal import Refusal
from pm_core.text import shorten
from pm_core.tracker.owned import begin_owned
from pm_digest import canonical
from pm_screen.model.population import require_room
from pm_screen.model.protocol import Protocol
from pm_screen.model.requests import Written
from pm_screen.model.stored import Head, Member, Stage
from pm_screen.rules.identity import digests
from pm_screen.rules.merging import Doubt, open_doubts
from pm_screen.store.screening import ALIAS, CANDIDATE, DEFINITION, DISTINCT, DOUBT, PACKAGE, under

Votes = Callable[[Head, Member], Iterable[Change]]
"""The judgments that a candidate begins with."""


class Frame(NamedTuple):
    """All that a screening freezes. Its candidates are offered in the order of `members`."""

    question: str
    protocol: Protocol
    scope_description: str
    declared_complete: bool
    acquisition_refs: Sequence[dict[str, Any]]
    members: Sequence[Member]
    searches: Sequence[dict[str, Any]]
    stage: Stage = "title_abstract"
    predecessor: dict[str, str] | None = None
    doubts: Sequence[Doubt] = ()
    distinct: Sequence[Doubt] = ()
    """The pairs that someone has said are two reports."""


class FileCount(Frozen):
    name: str
    format: str
    records: int
    emails_masked: int
    credentials_masked: int


class Created(Written):
    imported: int
    canonical: int
    aliases: int
    protocol_digest: Digest
    population_digest: Digest
    source_manifest_digest: Digest
    doubtful_pairs: int = 0
    files: list[FileCount] = []

    def cuts(self) -> int:
        return len(self.files)

    def cut(self, steps: int) -> Self:
        whole = f"`pm export {self.owner_id} --kind definition` counts every file."
        return self.cut_to(whole, files=self.files[:-steps])


def _head(frame: Frame) -> Head:
    require_room(len(frame.members))
    if not frame.members:
        raise Refusal("invalid_population", "There are no records.", "Give at least one.")
    references = {canonical(reference): reference for reference in frame.acquisition_refs}
    head: Any = {
        "question": frame.question,
        "protocol": frame.protocol.model_dump(exclude_defaults=True),
        "scope_description": frame.scope_description,
        "acquisition_refs": [references[spelling] for spelling in sorted(references)],
        "declared_complete": frame.declared_complete,
        "predecessor": frame.predecessor,
        "stage": frame.stage,
        "searches": frame.searches,
        "imported": len(frame.members),
        "canonical": sum(not member.witness for member in frame.members),
    }
    whole: Head = head | digests(head, frame.members)
    return whole


def freeze(
    view: View,
    item_id: str,
    frame: Frame,
    *,
    files: Sequence[dict[str, Any]] = (),
    related: Sequence[str] = (),
    votes: Votes | None = None,
    **fields: str,
) -> Draft:
    """The draft that creates a screening, linked to its predecessor and to `related` items."""
    changes = begin_owned(
        view,
        item_id,
        package=PACKAGE,
        item_type="Screening",
        title=shorten(frame.question, 160),
        related=[*related, *([frame.predecessor["item_id"]] if frame.predecessor else [])],
        **fields,
    )
    head, doubts = _head(frame), _queued(frame) if frame.doubts else []
    settled = {each.pair: each._asdict() for each in frame.distinct}
    changes.append(Change(DEFINITION, DEFINITION, head))
    changes += _entries(head, frame.members, votes)
    changes += [*doubts, *(Change(DISTINCT, pair, value) for pair, value in settled.items())]
    result: dict[str, Any] = {n: value for n, value in head.items() if n in Created.model_fields}
    result |= {"aliases": head["imported"] - head["canonical"], "doubtful_pairs": len(doubts)}
    return Draft(item_id, changes, result | {"files": list(files)})


def _entries(head: Head, members: Sequence[Member], votes: Votes | None) -> Iterator[Change]:
    """In the order in which they are filed, and each with its votes, so it is indexed only once."""
    candidates = (member.canonical_candidate_id for member in members if not member.witness)
    positions = {name: position for position, name in enumerate(candidates)}
    for member in sorted(members, key=attrgetter("canonical_candidate_id")):
        name, value = member.canonical_candidate_id, member.entry()
        value["position"] = positions[name]
        if member.record:
            value["record"] = member.record
        if member.method:
            value["method"] = member.method
        if member.witness:
            yield Change(ALIAS, under(name, member.entry_id), value | {"witness": member.witness})
        else:
            yield Change(CANDIDATE, name, value)
            if votes:
                yield from votes(head, member)


def _queued(frame: Frame) -> list[Change]:
    home = {member.entry_id: member.canonical_candidate_id for member in frame.members}
    return [
        Change(DOUBT, each.pair, each._asdict() | {"candidates": [home[n] for n in each[:2]]})
        for each in open_doubts(frame.members, frame.doubts, frame.distinct)
    ]
