"""The merge rule: one item's events, in any order that puts parents first, give one state.

A write of a part stands until an event that descends from it writes that part again. Where the
writes that stand differ, the part is disputed. One side is shown meanwhile, the same in every
clone, and it settles nothing. No rule reads a clock.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pm_core.ledger.event import CREATION, FIELD, Event, Place as Place, Sealed

RESOLVE = "resolve"
"""The action of an event that settles disputes. Its result may name the `creation` to keep."""


class Step(NamedTuple):
    """An event, the id of its first change in this store, and its request's digest if known."""

    event: Event
    first: int
    request: str | None
    changes: Sequence[Sealed]


class Write(NamedTuple):
    event: str
    id: int
    change: Sealed


class Folded(NamedTuple):
    standing: Mapping[Place, Sequence[Write]]
    """For each part that was ever written, the writes that stand; the one shown is first."""
    creations: Sequence[int]
    """If creations are in dispute, the `first` of an event at each one's tip; else nothing."""

    def shown(self, place: Place) -> Write | None:
        """The write whose value the part has, or None if it has none."""
        writes = self.standing[place]
        return writes[0] if writes and writes[0].change.data is not None else None

    def pointers(self) -> dict[Place, int]:
        return {place: write.id for place in self.standing if (write := self.shown(place))}

    def sides(self) -> set[tuple[str, str, int]]:
        """The kind, key and change id of each side of each dispute."""
        return {(*CREATION, first) for first in self.creations} | {
            (*place, write.id)
            for place, writes in self.standing.items()
            if len(writes) > 1 and len({write.change.data for write in writes}) > 1
            for write in writes
        }


def heads_after(heads: Iterable[str], events: Sequence[Event]) -> list[str]:
    parents = {parent for event in events for parent in event.parents}
    return sorted({*heads, *(event.digest for event in events)} - parents)


def fold(steps: Sequence[Step]) -> Folded:
    """Fold a whole history; or its latest events, for the parts that those overwrite."""
    counted, creations = _lineage(steps)
    ancestry = _Ancestry(step.event for step in steps)
    standing: dict[Place, list[Write]] = {}
    for event, first, _, changes in steps:
        for number, change in enumerate(changes, first):
            writes = standing.setdefault(change[:2], [])
            if event.digest in counted:
                if writes:
                    writes[:] = [w for w in writes if not ancestry.leads(w.event, event.digest)]
                writes.append(Write(event.digest, number, change))
    _count_twins_once([step for step in steps if step.event.digest in counted], standing)
    for writes in standing.values():
        if len(writes) > 1:
            writes.sort(key=lambda write: (write.change.data is None, write.event))
    return Folded(standing, creations)


class _Ancestry:
    """Vector clocks over as few chains of events as a greedy pass finds."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._places: dict[str, tuple[int, int]] = {}
        self._clocks: dict[str, dict[int, int]] = {}
        lengths: Counter[int] = Counter()
        for event in events:
            clock: dict[int, int] = {}
            for parent in event.parents:
                for chain, reached in self._clocks.get(parent, {}).items():
                    clock[chain] = max(reached, clock.get(chain, 0))
            chain = next((c for c in clock if clock[c] == lengths[c]), len(lengths))
            lengths[chain] += 1
            clock[chain] = lengths[chain]
            self._places[event.digest], self._clocks[event.digest] = (chain, clock[chain]), clock

    def leads(self, earlier: str, later: str) -> bool:
        chain, place = self._places[earlier]
        return self._clocks[later].get(chain, 0) >= place


def _lineage(steps: Sequence[Step]) -> tuple[set[str], list[int]]:
    """The events that count, and the creations in dispute. Two creations never combine."""
    origins = _origins([step for step in steps if not step.event.parents])
    if len({*origins.values()}) < 2:
        return {step.event.digest for step in steps}, []
    lines: dict[str, set[str]] = {}
    tips: dict[str, dict[str, int]] = {}
    kept: set[str] = set()
    for event, first, _, _ in steps:
        line = {origin for parent in event.parents for origin in lines.get(parent, ())}
        chosen = event.result.get("creation") if event.action == RESOLVE else None
        if isinstance(chosen, str) and len(lines.get(chosen, ())) == 1 and lines[chosen] <= line:
            line = lines[chosen]
            kept |= line
        lines[event.digest] = line = line if event.parents else {origins[event.digest]}
        if len(line) == 1:
            own = tips.setdefault(min(line), {})
            own[event.digest] = first
            for parent in event.parents:
                own.pop(parent, None)
    alive = {o for head in heads_after((), [step.event for step in steps]) for o in lines[head]}
    shown = min(alive & kept or alive, default="")
    counted = {name for name, line in lines.items() if shown in line}
    return counted, [min(tips[origin].items())[1] for origin in alive] if len(alive) > 1 else []


def _origins(roots: Sequence[Step]) -> dict[str, str]:
    """Name each first event by the least of those with its keyed request or its very content."""
    groups: list[tuple[set[Hashable], set[str]]] = []
    for event, _, request, changes in roots if len(roots) > 1 else ():
        marks: set[Hashable] = {frozenset((c.kind, c.key, c.data) for c in changes)}
        if event.op and request:
            marks.add((event.op, event.action, request))
        names = {event.digest}
        for group in [group for group in groups if group[0] & marks]:
            groups.remove(group)
            marks, names = marks | group[0], names | group[1]
        groups.append((marks, names))
    return {name: min(names) for _, names in groups for name in names}


def _count_twins_once(steps: Sequence[Step], standing: dict[Place, list[Write]]) -> None:
    """Twins are one author's one request under one key, committed in more than one clone."""
    requests: dict[Hashable, list[Step]] = {}
    for step in steps:
        if (event := step.event).op and step.request:
            same = (event.key_scope, event.op, event.action, event.author, step.request)
            requests.setdefault(same, []).append(step)
    if not (families := [twins for twins in requests.values() if len(twins) > 1]):
        return
    times = Counter(change[:2] for step in steps for change in step.changes)
    echoes: set[int] = set()
    for twins in families:
        echoes.update(_echoes(sorted(twins, key=lambda s: s.event.digest), standing, times))
    for place, writes in standing.items():
        left = [write for write in writes if write.id not in echoes]
        # Two requests repeated in opposite orders overwrite each other; that is a dispute.
        standing[place] = left if left or times[place] == 1 else writes


def _echoes(
    twins: Sequence[Step], standing: Mapping[Place, Sequence[Write]], times: Mapping[Place, int]
) -> Iterable[int]:
    """The ids of the twins' changes that only repeat another's."""
    written: dict[Place, list[int]] = {}
    for twin in twins:
        for number, change in enumerate(twin.changes, twin.first):
            written.setdefault(change[:2], []).append(number)
    # A part that only one twin ever wrote, such as a comment, has a key that was made up for it.
    made_up = {c.kind for c in twins[0].changes if len(written[c[:2]]) == 1} - {FIELD}
    own = {change[:2] for change in twins[0].changes}
    for place, numbers in written.items():
        if len(numbers) > 1:
            overwritten = not {write.id for write in standing[place]}.issuperset(numbers)
            yield from numbers if overwritten else numbers[1:]
        elif place not in own and times[place] == 1 and place[0] in made_up:
            yield from numbers
