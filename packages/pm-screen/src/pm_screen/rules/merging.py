"""Which entries are one candidate: joining them, parting them, and taking in a later search.

Entries are never removed. A duplicate becomes an alias whose witness says what matched.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from pm_digest import digest
from pm_screen.model.imported import record_of
from pm_screen.model.stored import EARLIER_VERSION, Member

_REWRITTEN = 85
"""Below this similarity, in percent, two databases' abstracts are not the same text."""
_COMPARED = 20_000
"""How much of each is compared, since the cost grows with the square."""

Join = tuple[str, str, str]
"""An entry whose group joins another's, an entry of that other, and the rule that matched."""


class Doubt(NamedTuple):
    """Two entries that may be the same report. They stay distinct until someone says so."""

    first: str
    second: str
    rule: str

    @property
    def pair(self) -> str:
        return "p" + digest(sorted(self[:2]))[:10]


class Merged(NamedTuple):
    members: list[Member]
    doubts: list[Doubt]
    renamed: Mapping[str, str] = {}
    """The new entry id of each arrival whose own was taken."""


def representative(member: Member) -> str:
    return str(member.witness["canonical_entry_id"]) if member.witness else member.entry_id


def join(members: Sequence[Member], joins: Iterable[Join]) -> list[Member]:
    """Put each joining representative, with its aliases, under the other group's."""
    by_id = {member.entry_id: member for member in members}
    moved: dict[str, str] = {}
    rules: dict[str, str] = {}

    def head(entry_id: str) -> str:
        path = [representative(by_id[entry_id])]
        while path[-1] in moved:
            path.append(moved[path[-1]])
        moved.update(dict.fromkeys(path[:-1], path[-1]))  # so a long chain is walked only once
        return path[-1]

    for entry_id, other, rule in joins:
        if (leaving := head(entry_id)) != (target := head(other)):
            moved[leaving], rules[leaving] = target, rule
    return [
        _alias(member, by_id[head(member.entry_id)], rules[representative(member)])
        if representative(member) in moved
        else member
        for member in members
    ]


def _alias(member: Member, of: Member, rule: str) -> Member:
    witness = {
        "entry_id": member.entry_id,
        "evidence_refs": [member.source_ref],
        "reason": "Describes the same report",
        "rule": rule,
        **(member.witness or {}),
    }
    return member._replace(
        canonical_candidate_id=of.canonical_candidate_id,
        witness=witness | {"canonical_entry_id": of.entry_id},
    )


def part(members: Sequence[Member], entry_ids: Iterable[str]) -> list[Member]:
    """Make each of these aliases a candidate of its own."""
    leaving, taken = set(entry_ids), {member.canonical_candidate_id for member in members}
    return [
        member._replace(canonical_candidate_id=_claim(member.entry_id, taken), witness=None)
        if member.entry_id in leaving
        else member
        for member in members
    ]


def open_doubts(
    members: Sequence[Member], doubts: Iterable[Doubt], distinct: Iterable[Doubt] = ()
) -> list[Doubt]:
    """One doubt for each two candidates that are still apart, and not known to be distinct."""
    home = {member.entry_id: member.canonical_candidate_id for member in members}
    kept: dict[frozenset[str], Doubt] = {}
    for doubt in doubts:
        if len(pair := frozenset((home[doubt.first], home[doubt.second]))) == 2:
            kept.setdefault(pair, doubt)
    settled = {frozenset((home[first], home[second])) for first, second, _ in distinct}
    return [doubt for pair, doubt in kept.items() if pair not in settled]


def absorb(
    known: Sequence[Member],
    arrivals: Sequence[Member],
    *,
    revisions: bool = True,
    distinct: Sequence[Doubt] = (),
) -> Merged:
    """Add arrivals to a population, finding their duplicates in it and among themselves.

    What is known stays grouped as it is. With `revisions`, an arrival that changes a known
    record's text takes its place under the same candidate id. The `distinct` arrivals stay apart.
    """
    from pm_screen.dedupe import find_duplicates

    renamed = _free_names(known, arrivals)
    fresh = [_renamed(member, renamed) for member in arrivals]
    heads = [member for member in fresh if not member.witness]
    own_ids = {new: old for old, new in renamed.items()}
    joins = dict(_seen_before(known, heads, own_ids))
    found = find_duplicates(list(map(record_of, [*known, *heads])), keep_first=len(known))
    new = {member.entry_id for member in heads}
    for match in found.sure:
        if match.id in new:
            joins.setdefault(match.id, (match.duplicate_of, match.rule))
    apart = [[renamed.get(name, name) for name in doubt[:2]] for doubt in distinct]
    members = _joined([*known, *fresh], joins, apart)
    if revisions and known:
        members = _with_revisions(members, len(known), own_ids)
    unplaced = new - joins.keys()
    doubts = (Doubt(m.duplicate_of, m.id, m.rule) for m in found.doubtful if unplaced & {*m[:2]})
    return Merged(members, open_doubts(members, doubts), renamed)


def _joined(
    members: list[Member], joins: dict[str, tuple[str, str]], apart: Sequence[Sequence[str]]
) -> list[Member]:
    """The members after these joins, from which are dropped those that unite a distinct pair."""
    head = {member.entry_id: representative(member) for member in members} if apart else {}
    pairs = [(head[a], head[b]) for a, b in apart if head[a] != head[b]]
    while True:
        joined = join(members, [(name, *target) for name, target in joins.items()])
        home = {member.entry_id: representative(member) for member in joined} if pairs else {}
        if not (wrong := {b if b in joins else a for a, b in pairs if home[a] == home[b]}):
            return joined
        for name in wrong:
            del joins[name]


def _claim(name: str, taken: set[str]) -> str:
    tries = (name if n == 1 else f"{name[:248]}~{n}" for n in count(1))
    taken.add(free := next(each for each in tries if each not in taken))
    return free


def _names(members: Sequence[Member]) -> set[str]:
    return {name for member in members for name in (member.entry_id, member.canonical_candidate_id)}


def _free_names(known: Sequence[Member], arrivals: Sequence[Member]) -> dict[str, str]:
    used, wanted = _names(known), _names(arrivals)
    taken = used | wanted
    return {name: _claim(name, taken) for name in sorted(used & wanted)}


def _renamed(member: Member, names: Mapping[str, str]) -> Member:
    entry_id, candidate, head = (
        names.get(name, name)
        for name in (member.entry_id, member.canonical_candidate_id, representative(member))
    )
    witness = member.witness and member.witness | {"entry_id": entry_id, "canonical_entry_id": head}
    if witness and witness != member.witness:
        witness.setdefault("rule", "same content")  # its representative may not sort first now
    return member._replace(entry_id=entry_id, canonical_candidate_id=candidate, witness=witness)


def wording(text: str) -> str:
    """Text without its case, punctuation and spacing."""
    return re.sub(r"\W+", "", text.casefold())


def _telling_facts(members: Sequence[Member]) -> dict[str, set[tuple[str, str]]]:
    """What tells each candidate from the others: a placeholder that several share does not."""
    facts, owners = {}, defaultdict(set)
    for member in members:
        record = record_of(member)
        named = {n: wording(getattr(record, n)) for n in ("title", "abstract", "doi", "url")}
        named["item"] = member.source_ref.get("item_id", "")
        facts[member.entry_id] = {fact for fact in named.items() if fact[1]}
        for fact in facts[member.entry_id]:
            owners[fact].add(member.canonical_candidate_id)
    return {name: {f for f in each if len(owners[f]) == 1} for name, each in facts.items()}


def _seen_before(
    known: Sequence[Member], arrivals: Sequence[Member], own_ids: Mapping[str, str]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Arrivals that are a known entry again. An id alone is not enough: it may be a row number."""
    by_id = {member.entry_id: member for member in known}
    by_content = {member.source_ref["content_digest"]: member for member in reversed(known)}
    before, now = (_telling_facts(each) if own_ids else {} for each in (known, arrivals))
    for member in arrivals:
        content = member.source_ref["content_digest"]
        if namesake := by_id.get(own_ids.get(member.entry_id, "")):
            shared = sorted(name for name, _ in now[member.entry_id] & before[namesake.entry_id])
            if namesake.source_ref["content_digest"] == content:
                shared = ["content"]
            dois = {wording(each.record.get("doi", "")) for each in (member, namesake)} - {""}
            if shared and len(dois) < 2:
                yield member.entry_id, (namesake.entry_id, f"same id, {', '.join(shared)}")
                continue
        if twin := by_content.get(content):
            yield member.entry_id, (twin.entry_id, "same content")


def _with_revisions(members: list[Member], known: int, own_ids: Mapping[str, str]) -> list[Member]:
    groups: dict[str, list[Member]] = {}
    for member in members[:known]:
        groups.setdefault(member.canonical_candidate_id, []).append(member)
    newer = {
        member.canonical_candidate_id: member._replace(witness=None)
        for member in members[known:]
        if (group := groups.get(member.canonical_candidate_id))
        and all(_revises(member, old, own_ids.get(member.entry_id)) for old in group)
    }

    def placed(member: Member) -> Member:
        if not (head := newer.get(member.canonical_candidate_id)):
            return member
        return head if member.entry_id == head.entry_id else _alias(member, head, EARLIER_VERSION)

    return list(map(placed, members))


def _revises(new: Member, old: Member, own_id: str | None) -> bool:
    """Whether there is something new to read. Another database may word a record a little apart."""
    from rapidfuzz.fuzz import ratio

    now, before = (wording(member.record.get("abstract", "")) for member in (new, old))
    if own_id in (old.entry_id, re.sub(r"~\d+$", "", old.entry_id)):
        return wording(new.title) != wording(old.title) or now not in ("", before)
    return now not in before and ratio(now[:_COMPARED], before[:_COMPARED]) < _REWRITTEN
