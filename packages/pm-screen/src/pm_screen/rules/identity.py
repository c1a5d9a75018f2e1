"""The digests that identify a screening, and whether its parts still agree with them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

import orjson

from pm_core.ledger.event import REDACTED, chunked
from pm_core.refusal import Refusal
from pm_digest import canonical
from pm_screen.model.judgments import Assessment, Judgment
from pm_screen.model.stored import Member

_ERASED = REDACTED.encode()


def population_of(head: Mapping[str, Any], members: Sequence[Member]) -> dict[str, Any]:
    """The population in the normal form that its digest covers."""
    ordered = _in_order(members)
    return _without_entries(head, ordered) | {"entries": list(map(Member.entry, ordered))}


def digests(head: Mapping[str, Any], members: Sequence[Member]) -> dict[str, str]:
    return {name: _hashed(pieces)[0] for name, pieces in _covered(head, members).items()}


def _in_order(members: Sequence[Member]) -> list[Member]:
    return sorted(members, key=attrgetter("entry_id"))


def _without_entries(head: Mapping[str, Any], ordered: Sequence[Member]) -> dict[str, Any]:
    return {
        "scope_description": head["scope_description"],
        "acquisition_refs": head["acquisition_refs"],
        "declared_complete": head["declared_complete"],
        "entries": [],
        "alias_witnesses": [member.witness for member in ordered if member.witness],
    }


def _covered(head: Mapping[str, Any], members: Sequence[Member]) -> dict[str, Iterable[bytes]]:
    """The canonical JSON that each digest covers, in pieces, since it may be hundreds of MB."""
    ordered = _in_order(members)

    def population() -> Iterator[bytes]:
        before, after = canonical(_without_entries(head, ordered)).split(b'"entries":[]')
        yield before + b'"entries":'
        yield from _array(ordered, Member.entry)
        yield after

    return {
        "protocol_digest": [canonical(head["protocol"])],
        "population_digest": population(),
        "source_manifest_digest": _array(
            ordered, lambda member: {"entry_id": member.entry_id, "source_ref": member.source_ref}
        ),
    }


def _array(members: Sequence[Member], row: Callable[[Member], object]) -> Iterator[bytes]:
    # A row holds only text under ASCII keys, for which orjson's sorted form is the canonical one.
    yield b"["
    for number, some in enumerate(chunked(members)):
        yield b"," if number else b""
        yield orjson.dumps(list(map(row, some)), option=orjson.OPT_SORT_KEYS)[1:-1]
    yield b"]"


def _hashed(pieces: Iterable[bytes]) -> tuple[str, bool]:
    """The digest of the pieces, and whether `pm redact` has erased anything from them."""
    running, erased = hashlib.sha256(), False
    for piece in pieces:
        running.update(piece)
        erased = erased or _ERASED in piece
    return running.hexdigest(), erased


def _agrees(pieces: Iterable[bytes], expected: str) -> bool:
    """Whether they have this digest, or no longer can. `pm verify` vouches for the latter."""
    found, erased = _hashed(pieces)
    return found == expected or erased


def require_consistent(
    head: Mapping[str, Any], entries: Iterable[Member], judgments: Iterable[Judgment]
) -> list[Member]:
    """Refuse unless every digest and pin holds. Gives the entries without their records.

    Only one record and one judgment are held at a time.
    """
    members = []
    for member in entries:
        record, source = member.record, member.source_ref
        pinned = record and "imported" in source
        if pinned and not _agrees([canonical(record)], source["content_digest"]):
            raise _disagreement("records")
        members.append(Member(*member[:4], witness=member.witness))
    if field := _first_fault(head, members, judgments):
        raise _disagreement(field)
    return members


def _disagreement(field: str) -> Refusal:
    return Refusal(
        "invalid_record",
        f"{field}: does not agree with the rest of the screening.",
        "Read it again from its tracker, and run `pm verify` there.",
        {"field": field},
    )


def _first_fault(
    head: Mapping[str, Any], members: Sequence[Member], judgments: Iterable[Judgment]
) -> str | None:
    for name, pieces in _covered(head, members).items():
        if not _agrees(pieces, head[name]):
            return name
    criteria = [criterion["criterion_id"] for criterion in head["protocol"]["criteria"]]
    sources = {m.canonical_candidate_id: m.source_ref for m in members if not m.witness}

    def sound(judgment: Judgment) -> bool:
        return (
            judgment.candidate in sources
            and [finding.criterion_id for finding in judgment.vector] == criteria
            and _agrees([canonical(judgment.covered())], judgment.own_digest)
        )

    def pinned(assessment: Assessment) -> bool:
        return (
            assessment.reviewer in head["protocol"]["reviewer_slots"]
            and assessment.protocol_digest == head["protocol_digest"]
            and _agrees([canonical(sources[assessment.candidate])], assessment.source_digest)
        )

    seats: set[tuple[str, str | None]] = set()
    for each in judgments:
        assessment = each if isinstance(each, Assessment) else None
        seat = each.candidate, assessment.reviewer if assessment else None
        if seat in seats or not sound(each) or (assessment and not pinned(assessment)):
            return "assessments" if assessment else "adjudications"
        seats.add(seat)
    return None
