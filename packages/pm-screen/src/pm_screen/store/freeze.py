"""Turning a protocol and a population into the one write that begins a screening."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from pm_core.ledger import Change, Draft, View
from pm_core.model import Digest, Frozen
from pm_core.refusal import Refusal
from pm_core.text import shorten
from pm_core.tracker.owned import begin_owned
from pm_digest import canonical, digest
from pm_screen.model.population import MAX_ENTRIES
from pm_screen.model.protocol import Protocol
from pm_screen.store.commits import Written
from pm_screen.store.screening import ALIAS, CANDIDATE, DEFINITION, PACKAGE, Head, Member, Stage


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


def population_of(head: Mapping[str, Any], members: Sequence[Member]) -> dict[str, Any]:
    """The population in the normal form that its digest covers."""
    ordered = sorted(members, key=lambda member: member.entry_id)
    return {
        "scope_description": head["scope_description"],
        "acquisition_refs": head["acquisition_refs"],
        "declared_complete": head["declared_complete"],
        "entries": [member.entry() for member in ordered],
        "alias_witnesses": [member.witness for member in ordered if member.witness],
    }


def covered(protocol: Mapping[str, Any], population: Mapping[str, Any]) -> dict[str, Any]:
    """What each of a screening's three digests covers."""
    manifest = [
        {"entry_id": entry["entry_id"], "source_ref": entry["source_ref"]}
        for entry in population["entries"]
    ]
    return {
        "protocol_digest": protocol,
        "population_digest": population,
        "source_manifest_digest": manifest,
    }


def head_of(frame: Frame) -> Head:
    if not 0 < len(frame.members) <= MAX_ENTRIES:
        raise Refusal(
            "capacity_exceeded" if frame.members else "invalid_population",
            f"A screening holds 1 to {MAX_ENTRIES:,} entries, not {len(frame.members):,}.",
            "Screen them in parts." if frame.members else "Give it at least one record.",
        )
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
    identity = covered(head["protocol"], population_of(head, frame.members))
    whole: Head = head | {name: digest(value) for name, value in identity.items()}
    return whole


def freeze(
    view: View, item_id: str, frame: Frame, *, related: Sequence[str] = (), **fields: str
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
    head: Mapping[str, Any] = head_of(frame)
    changes += [Change(DEFINITION, DEFINITION, head), *_entries(frame.members)]
    result = {name: head[name] for name in Created.model_fields if name in head}
    return Draft(item_id, changes, result | {"aliases": head["imported"] - head["canonical"]})


def _entries(members: Sequence[Member]) -> Iterator[Change]:
    candidates = (member.canonical_candidate_id for member in members if not member.witness)
    positions = {name: position for position, name in enumerate(candidates)}
    for member in members:
        value = {name: kept for name, kept in zip(Member._fields, member, strict=True) if kept}
        value["position"] = positions[member.canonical_candidate_id]
        yield Change(ALIAS if member.witness else CANDIDATE, member.part_key(), value)
