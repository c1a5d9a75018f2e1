"""The one write path."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, TypeVar

from pm_core.ledger.event import (
    CHUNK,
    CREATION,
    FIELD,
    Change,
    Event,
    IdSource,
    Intent,
    Place,
    SealedEvent,
    chunked,
    seal,
)
from pm_core.ledger.index import Entry, Indexer, Text, clear_index, update_index
from pm_core.ledger.provider import MAX_CHANGES, Overtaken, Provider, Session
from pm_core.ledger.view import Item, Receipt, View
from pm_core.refusal import Conflict, Refusal
from pm_digest import Json

Answer = TypeVar("Answer")

_ATTEMPTS = 50


class Draft(NamedTuple):
    """What a write has decided. Its `result` is kept for replay: only ids, counts and digests."""

    item: str
    changes: Sequence[Change]
    result: Mapping[str, Json] = {}
    resolves: bool = False
    """It settles disputes. No other write may change a disputed part."""


class Ledger:
    """Events in a provider's database."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider

    @contextmanager
    def read(self) -> Iterator[View]:
        with self.provider.read() as session:
            yield View(session)

    def write(
        self,
        intent: Intent,
        decide: Callable[[View], Draft],
        *,
        answer: Callable[[Receipt], Answer],
        index: Indexer,
        at: str,
        ids: IdSource,
    ) -> Answer:
        """Commit what `decide` drafts, exactly once for the intent's operation key.

        `decide` runs on a snapshot, outside the lock, and holds the write's guards: it refuses
        if a revision or digest that the caller named is not current. If any item that it read
        has changed by the time the lock is held, it runs again, so no guard is ever checked
        against a state other than the one committed to. `answer` may still refuse, for example
        because its result would not fit the budget; a refusal writes nothing.
        """

        def replayed(view: View) -> Receipt | None:
            if intent.op is None:
                return None
            return view.replay(intent.item, intent.op, intent.action, intent.request)

        def prepare(view: View) -> tuple[Item | None, Draft, SealedEvent, Answer]:
            draft = decide(view)
            _require_room(draft)
            before = view.find(draft.item)
            if before and before.disputed and not draft.resolves:
                _require_undisputed(view, before, draft)
            parents = before.heads if before else ()
            sealed = seal(intent, draft.item, parents, draft.changes, draft.result, at=at, ids=ids)
            return before, draft, sealed, answer(Receipt(sealed.event, sealed.event.digest, False))

        def attempt() -> Answer:
            with self.read() as snapshot:
                if receipt := replayed(snapshot):
                    return answer(receipt)
                before, draft, sealed, result = prepare(snapshot)
            with self.provider.write() as session:
                snapshot.lock_topics(session)
                session.lock(draft.item, exclusive=True)
                view = View(session)
                if receipt := replayed(view):
                    return answer(receipt)
                if not snapshot.still_holds(view):
                    try:
                        before, draft, sealed, result = prepare(view)
                    except Refusal as refusal:
                        # Beside other writers this view is no snapshot, so let one confirm it.
                        raise Overtaken.by_another() from refusal
                    session.lock(draft.item, exclusive=True)
                _apply(session, before, draft, sealed, index)
            return result

        for _ in range(_ATTEMPTS):
            try:
                return attempt()
            except Overtaken:
                continue
        return attempt()

    def reindex(self, index: Indexer) -> None:
        """Derive the whole index again."""
        with self.provider.write() as session:
            session.lock_all()
            clear_index(session)
            session.rows("UPDATE items SET unindexed = 0 WHERE unindexed = 1")
            for item_id in View(session).ids():
                for derived in derive_all(View(session), item_id, index):
                    update_index(session, derived)

    def close(self) -> None:
        self.provider.close()


def derive_all(view: View, item_id: str, index: Indexer) -> Iterator[list[Entry | Text]]:
    """What an indexer derives from every part of an item, a chunk at a time."""
    item = view.item(item_id)
    changes = (Change(*part[:3]) for part in view.all_parts(item))
    while chunk := list(islice(changes, CHUNK)):
        yield list(index(view, item, chunk))


def _require_room(draft: Draft) -> None:
    if len(draft.changes) > MAX_CHANGES:
        raise Refusal(
            "capacity_exceeded",
            f"One write can change at most {MAX_CHANGES:,} parts.",
            "Split it into smaller writes.",
        )
    if len({change[:2] for change in draft.changes}) < len(draft.changes):
        raise ValueError("a draft must change each part at most once")


def _require_undisputed(view: View, item: Item, draft: Draft) -> None:
    if view.disputed(item) & {CREATION, *(change[:2] for change in draft.changes)}:
        raise Conflict(
            "disputed",
            "Two clones changed this in opposed ways, and nobody has chosen. Nothing was written.",
            f"See both sides with `pm conflicts {item.id}`, and keep one with `pm resolve`.",
            {"disputed_parts": item.disputed},
        )


def _apply(
    session: Session, before: Item | None, draft: Draft, sealed: SealedEvent, index: Indexer
) -> None:
    if before and draft.resolves:
        from pm_core.ledger.merge import absorb

        absorb(session, [sealed], index)
        return
    after = _advance(before, sealed.event, draft.changes)
    _append(session, sealed, after)
    view = View(session, {after.id: after})
    for changes in chunked(draft.changes):
        update_index(session, index(view, after, changes))


def _advance(before: Item | None, event: Event, changes: Sequence[Change]) -> Item:
    """The item after an event that names all its heads as parents."""
    before = before or Item(event.item, (), 0, event.at, event.at, {})
    fields = {**before.fields, **{key: value for kind, key, value in changes if kind == FIELD}}
    return before._replace(
        heads=[event.digest],
        events=before.events + 1,
        updated_at=max(before.updated_at, event.at),
        fields={name: value for name, value in fields.items() if value is not None},
    )


def insert_event(session: Session, sealed: SealedEvent) -> int:
    """Store an event with its changes, and return the id of the first."""
    event, header, opening, changes = sealed
    first = MAX_CHANGES * session.insert_event(
        "INSERT INTO events (digest, item, key_scope, op, opening, header)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (event.digest, event.item, event.key_scope, event.op, opening, header),
    )
    session.run_many(
        "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)",
        ((number, *change) for number, change in enumerate(changes, first)),
    )
    return first


def point_parts(session: Session, item_id: str, pointers: Mapping[Place, int | None]) -> None:
    """Make each part's value that of the change with this id, or remove the part for None."""
    if put := [(item_id, *place, n) for place, n in pointers.items() if n is not None]:
        session.run_many(
            "INSERT INTO parts VALUES (?, ?, ?, ?)"
            " ON CONFLICT (item, kind, key) DO UPDATE SET change = excluded.change",
            put,
        )
    if len(put) < len(pointers):
        session.run_many(
            "DELETE FROM parts WHERE item = ? AND kind = ? AND key = ?",
            ((item_id, *place) for place, n in pointers.items() if n is None),
        )


def _append(session: Session, sealed: SealedEvent, after: Item) -> None:
    numbered = enumerate(sealed.changes, insert_event(session, sealed))
    while some := {c[:2]: n if c.commitment else None for n, c in islice(numbered, CHUNK)}:
        point_parts(session, after.id, some)
    session.rows(
        "INSERT INTO items (id, heads, events, created_at, updated_at)"
        " VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
        " SET heads = excluded.heads, events = excluded.events, updated_at = excluded.updated_at",
        (after.id, " ".join(after.heads), after.events, after.created_at, after.updated_at),
    )
