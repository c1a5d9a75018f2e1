"""Gathering the votes that a successor inherits from earlier screenings.

A vote belongs to the entry that its reviewer read, and goes wherever that entry goes: into a
merge, out of it again, out of the full-text stage and back.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from pm_core.ledger import Change, Part
from pm_core.ledger.event import CHUNK
from pm_screen.model.judgments import Assessment
from pm_screen.model.protocol import Protocol
from pm_screen.model.stored import Head, Member
from pm_screen.rules.carrying import Earlier, Restatement, carry, homes_of
from pm_screen.store import judging
from pm_screen.store.ballots import ballot_of
from pm_screen.store.screening import ASSESSMENT, Screening, candidate_of


class Donor(NamedTuple):
    screening: Screening
    renamed: Mapping[str, str] = {}
    """The new id of each entry whose own was taken."""
    only: Collection[str] | None = None
    """The successor's candidates for which its votes count, if not for all."""


def last_holders(screenings: Iterable[Screening], members: Sequence[Member]) -> list[Donor]:
    """For each of these members' candidates, the first of the screenings that put it to a vote."""
    homes, donors = homes_of(members), []
    for screening in screenings:
        names = {name for m in members for name in (m.entry_id, m.canonical_candidate_id)}
        entries = (each.entry_id for each in screening.candidates(sorted(names)).values())
        if held := {homes[entry] for entry in entries if entry in homes}:
            donors.append(Donor(screening, only=held))
            members = [m for m in members if m.canonical_candidate_id not in held]
            homes = homes_of(members)
    return donors


class Inheritance:
    """The donors' judgments, sorted by the candidate that each now counts for."""

    def __init__(self, donors: Sequence[Donor], members: Sequence[Member], now: Protocol) -> None:
        self.carried = 0
        self.left: set[str | None] = set()
        """The digests of the direct donors' votes that have not been carried."""
        self._now = now
        self._parts: dict[str, dict[tuple[Restatement, str], list[Part]]] = defaultdict(dict)
        homes, known = homes_of(members), {member.entry_id for member in members}
        for screening, renamed, only in donors:
            judging.require_undisputed(screening, bool(screening.disputed))
            restatement = Restatement(screening.protocol, now)
            for part, shown, read in _with_entries(screening, renamed):
                home = homes.get(read if read in known else shown)
                if only is not None and home not in only:
                    continue
                if only is None and part.kind == ASSESSMENT:
                    self.left.add(part.value["assessment_digest"])
                if home and (shown in homes or shown not in known):
                    part.value["cast_on"] = read
                    self._parts[home].setdefault((restatement, shown), []).append(part)

    def votes(self, head: Head, member: Member) -> Iterator[Change]:
        """What one candidate inherits. Each is asked once, so that its sources can be let go."""
        if sources := self._parts.pop(member.canonical_candidate_id, None):
            earlier = [Earlier(each, ballot_of(parts)) for (each, _), parts in sources.items()]
            for judgment in carry(earlier, member, self._now, head["protocol_digest"]):
                self.carried += isinstance(judgment, Assessment)
                self.left.discard(judgment.carried_from)
                yield judging.put(judgment)


def _with_entries(
    screening: Screening, renamed: Mapping[str, str]
) -> Iterator[tuple[Part, str, str]]:
    """Each judgment, with the entry that stood for its candidate and the one that was read."""
    parts = screening.judgments()
    while some := list(islice(parts, CHUNK)):
        members = screening.candidates(sorted({candidate_of(part.key) for part in some}))
        for part in some:
            shown = members[candidate_of(part.key)].entry_id
            read = part.value.get("cast_on", shown)
            yield part, renamed.get(shown, shown), renamed.get(read, read)
