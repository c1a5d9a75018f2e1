"""Which of a screening's candidates a record in a file of votes is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from pm_digest import digest
from pm_screen.model.imported import record_of
from pm_screen.model.stored import Head, Member
from pm_screen.records import Record
from pm_screen.rules.merging import wording

PIN = "pin"
"""The column in which a blind workbook says what its reviewer was shown."""


def pins(head: Head, members: Sequence[Member]) -> list[str]:
    """What binds a vote cast elsewhere to the stage, the criteria and each member's text."""
    asked = digest([head["stage"], head["protocol"]["criteria"]])
    return ["k" + digest([asked, member.source_ref])[:15] for member in members]


def match(head: Head, members: Sequence[Member], records: Sequence[Record]) -> list[str | None]:
    """Each record's candidate, if it has one.

    A record with a pin is matched by that alone. Any other is matched by its id and title,
    else as a duplicate, else by a title that only one candidate has.
    """
    pinned = {n: record for n, record in enumerate(records) if record.extra.get(PIN)}
    found = _by_pin(head, members, pinned) if pinned else {}
    for way in (_by_id, _as_duplicate, _by_title):
        if rest := {n: r for n, r in enumerate(records) if n not in found and n not in pinned}:
            found |= way(members, rest)
    return list(map(found.get, range(len(records))))


def _by_pin(head: Head, members: Sequence[Member], records: Mapping[int, Record]) -> dict[int, str]:
    """A record that has been merged since still counts for its candidate."""
    current = [member for member in members if not member.replaced]
    named, anyone = {}, defaultdict(set)
    for member, pin in zip(current, pins(head, current), strict=True):
        name = member.canonical_candidate_id
        named[member.entry_id, pin] = name
        named.setdefault((name, pin), name)
        anyone[pin].add(name)
    only = {pin: names.pop() for pin, names in anyone.items() if len(names) == 1}
    return {
        number: home
        for number, record in records.items()
        if (home := named.get((record.id, record.extra[PIN])) or only.get(record.extra[PIN]))
    }


def _by_id(members: Sequence[Member], records: Mapping[int, Record]) -> dict[int, str]:
    ids = {record.id for record in records.values()}
    named = {
        (name, wording(member.title)): member.canonical_candidate_id
        for member in members
        for name in ids.intersection((member.entry_id, member.canonical_candidate_id))
    }
    keys = {number: (record.id, wording(record.title)) for number, record in records.items()}
    return {number: named[key] for number, key in keys.items() if key in named}


def _as_duplicate(members: Sequence[Member], records: Mapping[int, Record]) -> dict[int, str]:
    from pm_screen.dedupe import find_duplicates

    ours = [record_of(member)._replace(id=f"={n}") for n, member in enumerate(members)]
    theirs = [record._replace(id=str(number)) for number, record in records.items()]
    return {
        int(pair.id): members[int(pair.duplicate_of[1:])].canonical_candidate_id
        for pair in find_duplicates([*ours, *theirs], keep_first=len(ours)).sure
        if pair.id.isdigit() and not pair.duplicate_of.isdigit()
    }


def _by_title(members: Sequence[Member], records: Mapping[int, Record]) -> dict[int, str]:
    heads = {member.canonical_candidate_id: member for member in members if not member.witness}
    titled = defaultdict(set)
    for member in members:
        titled[wording(member.title)].add(member.canonical_candidate_id)
    only = {title: names.pop() for title, names in titled.items() if title and len(names) == 1}
    return {
        number: name
        for number, record in records.items()
        if (name := only.get(wording(record.title))) and not _differ(record, heads[name])
    }


def _differ(record: Record, member: Member) -> bool:
    """Whether both state a DOI, a year or pages, and not the same."""
    other = record_of(member)
    pairs = ((getattr(record, name), getattr(other, name)) for name in ("doi", "year", "pages"))
    return any(ours and theirs and ours != theirs for ours, theirs in pairs)
