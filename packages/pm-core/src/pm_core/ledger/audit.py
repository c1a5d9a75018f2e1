"""Verifying a ledger: every digest recomputes, and state and index are what the events give.

History is checked without the package that wrote it. Only the index needs its indexer.
"""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import orjson

from pm_core.ledger.erasure import Blanks, blanks_in, recorded_blanks
from pm_core.ledger.event import CHUNK, Event, chunk_digest
from pm_core.ledger.fold import fold, heads_after
from pm_core.ledger.index import Entry, Indexer
from pm_core.ledger.merge import load_steps
from pm_core.ledger.provider import MAX_CHANGES
from pm_core.ledger.store import derive_all
from pm_core.ledger.view import View
from pm_digest import sha256

STALE_INDEX = "the index is not what the state gives"
ITEM_ROW = "SELECT heads, events, created_at, updated_at, roots, disputed FROM items WHERE id = ?"

_BEFORE_ALL = -(2**63)
_Pointers = dict[tuple[str, str], int]


class Finding(NamedTuple):
    """One piece of damage. `event` is the event's number in this store, if one is at fault."""

    item: str | None
    event: int | None
    problem: str


def all_item_ids(view: View) -> list[str]:
    """Every id that any table mentions, so that a half-deleted item is still examined."""
    sql = "SELECT id FROM items UNION SELECT item FROM events UNION SELECT item FROM parts"
    return sorted(str(name) for (name,) in view.session.rows(sql))


def is_mentioned(view: View, item_id: str) -> bool:
    """Whether `all_item_ids` would list this id."""
    places = ("items WHERE id", "events WHERE item", "parts WHERE item")
    return any(view.session.rows(f"SELECT 1 FROM {at} = ? LIMIT 1", (item_id,)) for at in places)


class Replay:
    """Recomputes an item's events in order, and gathers the state that they give."""

    def __init__(self, view: View, item_id: str, known: Iterable[str] = ()) -> None:
        self._view, self._item, self._known = view, item_id, set(known)
        self.events: list[tuple[int, Event]] = []
        self.pointers: _Pointers = {}
        self.blanks: Blanks = {}
        self.broken = False
        """An event could not be read, so the replay stopped."""

    def after(self, number: int) -> Iterator[Finding]:
        view, item_id = self._view, self._item
        for seq, stored, key_scope, op, opening, header in view.session.stream(
            "SELECT seq, digest, key_scope, op, opening, header FROM events"
            " WHERE item = ? AND seq > ? ORDER BY seq",
            (item_id, number),
        ):
            event = Event.checked(stored, header)
            if event is None or (event.item, event.key_scope, event.op) != (item_id, key_scope, op):
                self.broken = True
                yield Finding(item_id, seq, "the event does not match its digest")
                return
            if opening is not None and sha256(str(opening).encode()) != event.request:
                yield Finding(item_id, seq, "the event's request does not match its digest")
            if not self._known.issuperset(event.parents):
                yield Finding(item_id, seq, "a parent event is missing")
            if not _replay(view, seq, event, self.pointers, self.blanks):
                yield Finding(item_id, seq, "the event's changes do not match their digests")
            self._known.add(event.digest)
            self.events.append((seq, event))


def audit_history(view: View, item_id: str) -> Iterator[Finding]:
    """Recompute an item's events, replay them, and compare the outcome with its stored state."""
    replay = Replay(view, item_id)
    yield from replay.after(_BEFORE_ALL)
    if replay.broken:
        return
    if replay.blanks != recorded_blanks(event for _, event in replay.events):
        yield Finding(item_id, None, "what is erased is not what its redactions record")
    yield from _audit_state(view, item_id, replay.events, replay.pointers)


def _audit_state(
    view: View, item_id: str, events: list[tuple[int, Event]], pointers: _Pointers
) -> Iterator[Finding]:
    sides: set[tuple[str, str, int]] = set()
    if any(list(child.parents) != [parent.digest] for (_, parent), (_, child) in pairwise(events)):
        folded = fold(load_steps(view, events))
        pointers, sides = folded.pointers(), folded.sides()
    history = [event for _, event in events]
    roots = [event.at for event in history if not event.parents]
    expected = None
    if roots:
        heads, updated_at = " ".join(heads_after((), history)), max(e.at for e in history)
        disputed = len({side[:2] for side in sides})
        expected = [(heads, len(history), min(roots), updated_at, len(roots), disputed)]
    if expected != view.session.rows(ITEM_ROW, (item_id,)):
        yield Finding(item_id, None, "the item's revision is not what its events give")
    disputes = view.session.rows(
        "SELECT kind, key, change FROM disputes WHERE item = ?", (item_id,)
    )
    parts = view.session.stream("SELECT kind, key, change FROM parts WHERE item = ?", (item_id,))
    strayed = any(pointers.pop((kind, key), None) != change for kind, key, change in parts)
    if strayed or pointers or set(disputes) != sides:
        yield Finding(item_id, None, "the item's state is not what its events give")


def _replay(view: View, seq: int, event: Event, pointers: _Pointers, blanks: Blanks) -> bool:
    """Apply an event's changes to `pointers`, and say whether they are the ones it names."""
    changes = view.sealed_changes(seq)
    number, chunks, intact = seq * MAX_CHANGES, [], True
    while chunk := list(islice(changes, CHUNK)):
        for change in chunk:
            intact = intact and change.intact()
            if change.commitment is None:
                pointers.pop(change[:2], None)
            else:
                pointers[change[:2]] = number
            if change.redacted:
                blanks[event.digest, number % MAX_CHANGES] = blanks_in(change)
            number += 1
        try:
            chunks.append(chunk_digest(chunk))
        except ValueError:  # a column no longer holds text
            intact = False
    return intact and chunks == event.chunks


def audit_index(view: View, item_id: str, index: Indexer) -> Iterator[Finding]:
    """Derive a sound item's entries again and compare them with the stored ones."""
    for derived in derive_all(view, item_id, index):
        scopes: dict[str, list[Entry]] = {}
        for entry in derived:
            if isinstance(entry, Entry):
                scopes.setdefault(entry.scope, []).append(entry)
        for scope, entries in scopes.items():
            stored = view.index.entries(scope, [entry.subject for entry in entries])
            if any(_listing(stored.get(entry.subject)) != _listing(entry) for entry in entries):
                yield Finding(item_id, None, STALE_INDEX)
                return


def _listing(entry: Entry | None) -> set[tuple[int, str]]:
    return {(entry.rank, tag) for tag in entry.tags} if entry else set()


def audit_store(view: View) -> Iterator[Finding]:
    """Check the database's own structure, and that entries, marks and counts agree."""
    session = view.session
    for fault in session.faults():
        yield Finding(None, None, f"the database is corrupt: {fault}")
    counted = session.rows("SELECT scope, tag, count(*) FROM marks GROUP BY scope, tag")
    counts = session.rows("SELECT scope, tag, n FROM counts WHERE n <> 0")
    # Sums of hashes compare two large sets without holding either.
    marked = sum(map(hash, session.stream("SELECT scope, subject, rank, tag FROM marks")))
    try:
        listed = sum(
            hash((scope, subject, rank, tag))
            for scope, subject, rank, tags in session.stream("SELECT * FROM entries")
            for tag in orjson.loads(tags)
        )
    except (ValueError, TypeError):
        listed = -1
    if set(counted) != set(counts) or marked != listed:
        yield Finding(None, None, STALE_INDEX)
