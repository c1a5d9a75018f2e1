"""Taking events into a store wherever their parents put them, and folding what they affect.

The cost follows how far an item has diverged, and not how long its history is.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import orjson

from pm_core.ledger.erasure import recorded_blanks
from pm_core.ledger.event import (
    FIELD,
    Change,
    Event,
    Place,
    Sealed,
    SealedEvent,
    chunked,
    request_digest,
)
from pm_core.ledger.fold import Folded, Step, fold, heads_after
from pm_core.ledger.index import Indexer, placeholders, update_index
from pm_core.ledger.provider import MAX_CHANGES, SCRUB_DUE, Session, set_meta
from pm_core.ledger.store import insert_event, point_parts
from pm_core.ledger.view import Item, View
from pm_core.refusal import Unavailable


class Absorbed(NamedTuple):
    changed: dict[str, set[Place]]
    """The parts that were folded again, by item."""
    erased: set[str]
    """The texts that redactions among the events erased here."""


def absorb(
    session: Session,
    events: Sequence[SealedEvent],
    index: Indexer,
    *,
    covers: Callable[[Item], bool] = lambda _: True,
    again: Collection[str] = (),
) -> Absorbed:
    """Store verified new events, given parents first, and bring state and index into line.

    `covers` says afterwards whether `index` could list all of an item. The items in `again`
    are folded and listed anew even without new events.
    """
    arrivals: dict[str, list[SealedEvent]] = {name: [] for name in again}
    for sealed in events:
        arrivals.setdefault(sealed.event.item, []).append(sealed)
    absorbed = Absorbed({}, set())
    for name, arrived in arrivals.items():
        absorbed.changed[name] = _absorb_item(View(session), name, arrived, absorbed.erased)
    # Only now, since an item's listing may depend on the state of others.
    for name, places in absorbed.changed.items():
        view = View(session)
        item = view.item(name)
        for some in chunked(sorted(places)):
            update_index(session, index(view, item, _current(view, item, some)))
        if (unindexed := not covers(item)) != item.unindexed:
            session.rows("UPDATE items SET unindexed = ? WHERE id = ?", (int(unindexed), name))
    return absorbed


def load_steps(view: View, events: Sequence[tuple[int, Event]]) -> list[Step]:
    """Stored events, given by number, with what the fold needs of them."""
    steps = []
    for some in chunked(events):
        sql = f"SELECT seq, opening FROM events WHERE seq IN ({placeholders(some)})"
        openings: dict[int, str | None] = dict(view.session.rows(sql, [seq for seq, _ in some]))
        for seq, event in some:
            changes = list(view.sealed_changes(seq))
            steps.append(Step(event, seq * MAX_CHANGES, request_digest(openings[seq]), changes))
    return steps


def state_after(view: View, events: Sequence[tuple[int, Event]]) -> Iterator[Sealed]:
    """The parts that a whole history gives."""
    folded = fold(load_steps(view, events))
    return (write.change for place in folded.standing if (write := folded.shown(place)))


def _absorb_item(
    view: View, name: str, arrived: Sequence[SealedEvent], erased: set[str]
) -> set[Place]:
    session, before = view.session, view.find(name)
    events = [sealed.event for sealed in arrived]
    earlier = _concurrent(view, before, events) if before else []
    steps = [
        Step(each.event, insert_event(session, each), request_digest(each.opening), each.changes)
        for each in arrived
    ]
    redacted = _erase(view, name, events, erased)
    _record(session, name, before, events)
    recent = [*(event for _, event in earlier), *events]
    if redacted or (before and (before.unindexed or _entangled(session, name, recent))):
        folded = fold(load_steps(view, list(view.history(View(session).item(name)))[::-1]))
        stale = folded.standing.keys() if before and before.unindexed else redacted
        return _store_whole(session, name, folded) | set(stale)
    folded = fold([*load_steps(view, earlier), *steps])
    places = {change[:2] for step in steps for change in step.changes}
    if before and before.disputed:
        session.run_many(
            "DELETE FROM disputes WHERE item = ? AND kind = ? AND key = ?",
            ((name, *place) for place in places),
        )
    _store_parts(session, name, folded, places)
    sides = {side for side in folded.sides() if not before or side[:2] in places}
    if sides or (before and before.disputed):
        _store_disputes(session, name, sides)
    return places


def _concurrent(view: View, item: Item, events: Sequence[Event]) -> list[tuple[int, Event]]:
    """The item's latest events, back to where all the rest are ancestors of every new one."""
    new = {event.digest for event in events}
    starts = {frozenset(event.parents) for event in events if new.isdisjoint(event.parents)}
    frontier, reached = set(item.heads), [set(parents) for parents in starts]
    history, found = None, []
    while not all(frontier <= ancestors for ancestors in reached):
        history = history or view.history(item)
        seq, event = next(history)
        found.append((seq, event))
        for edge in (frontier, *reached):
            if event.digest in edge:
                edge.remove(event.digest)
                edge.update(event.parents)
    return found[::-1]


def _entangled(session: Session, name: str, recent: Sequence[Event]) -> bool:
    """Whether twins or a second creation make the outcome depend on the whole history."""
    uses = "SELECT count(*) FROM events WHERE key_scope = ? AND op = ?"
    return session.rows("SELECT roots FROM items WHERE id = ?", (name,))[0][0] > 1 or any(
        event.op and session.rows(uses, (event.key_scope, event.op))[0][0] > 1 for event in recent
    )


def _record(session: Session, name: str, before: Item | None, events: Sequence[Event]) -> None:
    births = [event.at for event in events if not event.parents]
    heads = " ".join(heads_after(before.heads if before else (), events))
    created_at = min([*births, before.created_at] if before else births)
    updated_at = max([before.updated_at if before else "", *(event.at for event in events)])
    session.rows(
        "INSERT INTO items (id, heads, events, created_at, updated_at, roots)"
        " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET heads = excluded.heads,"
        " events = items.events + excluded.events, created_at = excluded.created_at,"
        " updated_at = excluded.updated_at, roots = items.roots + excluded.roots",
        (name, heads, len(events), created_at, updated_at, len(births)),
    )


def _erase(view: View, name: str, events: Sequence[Event], erased: set[str]) -> set[Place]:
    """Carry out the redactions among these events, and return the parts that they touch."""
    session, places = view.session, set()
    for (target, place), spans in recorded_blanks(events).items():
        rows = session.rows(
            "SELECT c.id, kind, key, commitment, salt, data FROM events e JOIN changes c"
            " ON c.id = e.seq * ? + ? WHERE e.digest = ? AND e.item = ?",
            (MAX_CHANGES, place, target, name),
        )
        try:
            [(number, *columns)] = rows
            old = Sealed._make(columns)
            data, new = old.data or b"", old.erased(spans)
            if spans[-1][1] > len(data) or not old.intact():
                raise ValueError("the span or the value is not the one that was meant")
            new.opened()
            texts = (data[start:end] for start, end in spans)
            erased.update(orjson.loads(b'"%b"' % text) for text in texts if b"\0" not in text)
        except ValueError:
            raise Unavailable(
                "redaction_unusable",
                f"A redaction of {name} does not fit the value that it names. Nothing was changed.",
                "Run `pm verify` here and in the clone that made it.",
            ) from None
        session.rows("UPDATE changes SET salt = ?, data = ? WHERE id = ?", (*new[3:], number))
        session.rows("UPDATE events SET opening = NULL WHERE digest = ?", (target,))
        places.add(old[:2])
    if places:
        set_meta(session, SCRUB_DUE, events[-1].digest)
    return places


def _store_whole(session: Session, name: str, folded: Folded) -> set[Place]:
    """Store the fold of a whole history, and return the fields and the parts that it changed."""
    rows = session.rows("SELECT kind, key, change FROM parts WHERE item = ?", (name,))
    old, new = {(kind, key): change for kind, key, change in rows}, folded.pointers()
    places = {p for p in folded.standing if p[0] == FIELD or old.get(p) != new.get(p)}
    _store_parts(session, name, folded, places)
    session.rows("DELETE FROM disputes WHERE item = ?", (name,))
    _store_disputes(session, name, folded.sides())
    return places


def _store_parts(session: Session, name: str, folded: Folded, places: Collection[Place]) -> None:
    shown = ((place, folded.shown(place)) for place in sorted(places))
    point_parts(session, name, {place: write.id if write else None for place, write in shown})


def _store_disputes(session: Session, name: str, sides: Collection[tuple[str, str, int]]) -> None:
    session.run_many("INSERT INTO disputes VALUES (?, ?, ?, ?)", ((name, *side) for side in sides))
    session.rows(
        "UPDATE items SET disputed = (SELECT count(*) FROM"
        " (SELECT DISTINCT kind, key FROM disputes WHERE item = ?) AS places) WHERE id = ?",
        (name, name),
    )


def _current(view: View, item: Item, places: Sequence[Place]) -> list[Change]:
    """These parts as they now are, as if one write had just made them so."""
    changes = []
    for kind in dict.fromkeys(kind for kind, _ in places):
        keys = [key for each, key in places if each == kind]
        parts = view.parts_at(item, kind, keys)
        changes += [Change(kind, key, parts[key].value if key in parts else None) for key in keys]
    return changes
