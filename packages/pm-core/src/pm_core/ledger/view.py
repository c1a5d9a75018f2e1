"""Reading one snapshot of a ledger. Each value is checked against its commitment as it is read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from pm_core.ledger.event import (
    FIELD,
    Change,
    Event,
    Sealed,
    chunked,
    commit,
    request_digest,
    revision_of,
)
from pm_core.ledger.index import NO_LIMIT, Index, past, placeholders
from pm_core.ledger.provider import MAX_CHANGES, Row, Session
from pm_core.refusal import Conflict, NotFound, damaged
from pm_digest import Json, digest

_PARTS = (
    "SELECT p.kind, p.key, c.commitment, c.salt, c.data"
    " FROM parts p LEFT JOIN changes c ON c.id = p.change WHERE p.item = ?"
)


class Item(NamedTuple):
    """An item's identity and small fields. Everything large is in its parts."""

    id: str
    heads: Sequence[str]
    events: int
    created_at: str
    updated_at: str
    fields: Mapping[str, Any]
    disputed: int = 0
    """How many of its parts clones have changed in opposed ways. One side of each is shown."""
    unindexed: bool = False
    """It was merged while its owner's indexer was not available."""

    @property
    def revision(self) -> str:
        return revision_of(self.heads)

    @property
    def type(self) -> str:
        return str(self.fields.get("type", ""))

    def require_revision(self, expected: str | None) -> None:
        """Refuse unless the item is at the revision that the caller read, if they named one."""
        if expected not in (None, self.revision):
            raise Conflict(
                "revision_conflict",
                "The item changed after you read it. Nothing was written.",
                "Reread it; if your change still applies, retry with the new --revision.",
                {"current_revision": self.revision},
                retryable=True,
            )


class Part(NamedTuple):
    """A keyed JSON document under an item. Its `digest` differs for every write of it."""

    kind: str
    key: str
    value: Any
    digest: str


class Receipt(NamedTuple):
    """A committed event, and the item's revision as it is observed now."""

    event: Event
    revision: str
    replayed: bool


class View:
    """One consistent snapshot. It remembers which items it read, which is a write's guard."""

    def __init__(self, session: Session, known: Mapping[str, Item] | None = None) -> None:
        self.session = session
        self.index = Index(session)
        self._items: dict[str, Item | None] = dict(known or {})
        self._topics: set[str] = set()
        self._position: tuple[int, str | None] | None = None

    def guard_all(self, topic: str) -> None:
        """Guard a write by the whole ledger, because its decision rests on the index.

        Writes that name one topic take turns, and each decides again after any other commit.
        """
        self._topics.add(topic)
        self.lock_topics(self.session)
        self._position = self._position or self.position()

    def lock_topics(self, session: Session) -> None:
        for topic in sorted(self._topics):
            session.lock(f"#{topic}", exclusive=True)

    def still_holds(self, now: "View") -> bool:
        """Whether all that was read through this view is the same in a later one."""
        if self._position and self._position != now.position():
            return False
        read = sorted(self._items.items())
        return all(now.heads(name) == (item.heads if item else ()) for name, item in read)

    def heads(self, item_id: str) -> Sequence[str]:
        self.session.lock(item_id)
        rows = self.session.rows("SELECT heads FROM items WHERE id = ?", (item_id,))
        return rows[0][0].split() if rows else ()

    def find(self, item_id: str) -> Item | None:
        if item_id not in self._items:
            self.session.lock(item_id)
            self._items[item_id] = self._load(item_id)
        return self._items[item_id]

    def _load(self, item_id: str) -> Item | None:
        rows = self.session.rows(
            "SELECT heads, events, created_at, updated_at, disputed, unindexed"
            " FROM items WHERE id = ?",
            (item_id,),
        )
        if not rows:
            return None
        [(heads, events, created, updated, disputed, unindexed)] = rows
        stored = self.session.rows(f"{_PARTS} AND p.kind = ?", (item_id, FIELD))
        fields = {row[1]: _value(row) for row in stored}
        return Item(
            item_id, heads.split(), events, created, updated, fields, disputed, unindexed > 0
        )

    def item(self, item_id: str, field: str = "id") -> Item:
        """The item, or a refusal that blames `field` of the request."""
        if item := self.find(item_id):
            return item
        raise NotFound(
            "not_found",
            f"{field}: no item has that id.",
            "Find it with `pm list --all` or `pm search WORDS`.",
            {"field": field},
        )

    def ids(self, prefix: str = "", limit: int = NO_LIMIT) -> list[str]:
        sql = "SELECT id FROM items WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
        return [name for (name,) in self.session.rows(sql, (prefix, past(prefix), limit))]

    def part(self, item: Item, kind: str, key: str) -> Part | None:
        return self.parts_at(item, kind, (key,)).get(key)

    def parts_at(self, item: Item, kind: str, keys: Sequence[str]) -> dict[str, Part]:
        """Those of the named parts that exist."""
        return {
            row[1]: _part(row)
            for some in chunked(keys)
            for row in self.session.rows(
                f"{_PARTS} AND p.kind = ? AND p.key IN ({placeholders(some)})",
                (item.id, kind, *some),
            )
        }

    def parts(
        self,
        item: Item,
        kind: str,
        *,
        prefix: str = "",
        after: str = "",
        limit: int = NO_LIMIT,
        descending: bool = False,
    ) -> Iterator[Part]:
        """The parts of one kind in order of key: those that start with `prefix`, past `after`."""
        sql = (
            f"{_PARTS} AND p.kind = ? AND p.key {'>' if after and after >= prefix else '>='} ?"
            f" AND p.key < ? ORDER BY p.key {'DESC' if descending else ''} LIMIT ?"
        )
        parameters = (item.id, kind, max(prefix, after), past(prefix), limit)
        return map(_part, self.session.stream(sql, parameters))

    def keys(self, item_id: str, kind: str, prefix: str = "") -> list[str]:
        """The keys of an item's parts of one kind, in order. It reads no value, and is no guard."""
        sql = "SELECT key FROM parts WHERE item = ? AND kind = ? AND key >= ? AND key < ?"
        rows = self.session.rows(f"{sql} ORDER BY key", (item_id, kind, prefix, past(prefix)))
        return [key for (key,) in rows]

    def all_parts(self, item: Item) -> Iterator[Part]:
        """Every part, fields included, by kind and key."""
        return map(_part, self.session.stream(f"{_PARTS} ORDER BY p.kind, p.key", (item.id,)))

    def field_values(self, name: str) -> set[Any]:
        """The scalar values that a field has in any item. It costs a look at every item."""
        sql = (
            "SELECT p.kind, p.key, c.commitment, c.salt, c.data FROM items i"
            " CROSS JOIN parts p LEFT JOIN changes c ON c.id = p.change"
            " WHERE p.item = i.id AND p.kind = ? AND p.key = ?"
        )
        return set(map(_value, self.session.stream(sql, (FIELD, name))))

    def count_parts(self, item: Item, kind: str) -> int:
        sql = "SELECT count(*) FROM parts WHERE item = ? AND kind = ?"
        return int(self.session.rows(sql, (item.id, kind))[0][0])

    def position(self) -> tuple[int, str | None]:
        """How many events the ledger holds, and a digest that any write changes."""
        return self.session.position()

    def disputed(self, item: Item) -> set[tuple[str, str]]:
        """The kind and key of each disputed part; two empty strings for a disputed creation."""
        sql = "SELECT kind, key FROM disputes WHERE item = ?"
        return set(self.session.rows(sql, (item.id,))) if item.disputed else set()

    def history(
        self, item: Item, *, before: int = NO_LIMIT, limit: int = NO_LIMIT
    ) -> Iterator[tuple[int, Event]]:
        """An item's events with their numbers in this store, children before their parents."""
        for seq, stored, header in self.session.stream(
            "SELECT seq, digest, header FROM events WHERE item = ? AND seq < ?"
            " ORDER BY seq DESC LIMIT ?",
            (item.id, before, limit),
        ):
            yield seq, _event(stored, header)

    def events_after(self, number: int) -> Iterator[tuple[int, Event]]:
        """Every item's events past a number in order. In SQLite, `position` gives the latest."""
        sql = "SELECT seq, digest, header FROM events WHERE seq > ? ORDER BY seq"
        for seq, stored, header in self.session.stream(sql, (number,)):
            yield seq, _event(stored, header)

    def number(self, event: Event) -> int:
        """An event's number in this store."""
        sql = "SELECT seq FROM events WHERE digest = ?"
        return int(self.session.rows(sql, (event.digest,))[0][0])

    def sealed_changes(self, seq: int, limit: int = MAX_CHANGES) -> Iterator[Sealed]:
        """The changes of event number `seq` as they are stored, unchecked."""
        sql = (
            "SELECT kind, key, commitment, salt, data FROM changes"
            " WHERE id >= ? AND id < ? ORDER BY id"
        )
        first = seq * MAX_CHANGES
        return map(Sealed._make, self.session.stream(sql, (first, first + limit)))

    def changes(self, seq: int, limit: int = MAX_CHANGES) -> Iterator[Change]:
        """What event number `seq` changed."""
        return map(_change, self.sealed_changes(seq, limit))

    def change(self, number: int) -> Change:
        """The change that has this id in the store."""
        sql = "SELECT kind, key, commitment, salt, data FROM changes WHERE id = ?"
        if rows := self.session.rows(sql, (number,)):
            return _change(Sealed._make(rows[0]))
        raise damaged("a stored value is missing (`pm verify` says which)")

    def at(
        self, item: Item, revision: str, kinds: Sequence[str] | None = None
    ) -> tuple[Item, list[Part]]:
        """The item as it was at a revision, with its parts of these kinds (by default all)."""
        heads, events = self._ancestry(item, revision)
        state: dict[tuple[str, str], Sealed] = {}
        if len(heads) > 1 or any(len(event.parents) > 1 for _, event in events):
            from pm_core.ledger.merge import state_after

            rows = state_after(self, events[::-1])
        else:
            rows = (row for seq, _ in events for row in self.sealed_changes(seq))
        for row in rows:
            if kinds is None or row.kind == FIELD or row.kind in kinds:
                state.setdefault((row.kind, row.key), row)
        parts = [_part(row) for _, row in sorted(state.items()) if row.commitment is not None]
        fields = {part.key: part.value for part in parts if part.kind == FIELD}
        updated_at = max(event.at for _, event in events)
        return Item(item.id, heads, len(events), item.created_at, updated_at, fields), parts

    def _ancestry(self, item: Item, revision: str) -> tuple[Sequence[str], list[tuple[int, Event]]]:
        heads = item.heads if revision == item.revision else ()
        wanted, events = set(heads), []
        for seq, event in self.history(item):
            if not heads and event.digest == revision:
                wanted = set(heads := [revision])
            if event.digest in wanted:
                wanted.update(event.parents)
                events.append((seq, event))
            elif not heads and len(event.parents) > 1 and revision_of(event.parents) == revision:
                wanted = set(heads := event.parents)
        if not heads:
            raise NotFound(
                "not_found",
                "The item never had that revision.",
                f"Copy a revision from `pm history {item.id}`.",
            )
        return heads, events

    def receipts(self, item_id: str | None, op: str) -> list[Event]:
        """The events committed under an operation key: of one item, or tracker-wide for None."""
        return [event for event, _ in self._keyed(item_id, op)]

    def replay(self, item_id: str | None, op: str, action: str, request: Json) -> Receipt | None:
        """The receipt of this very request, None if its key is unused, or else a refusal."""
        if not (earlier := self._keyed(item_id, op)):
            return None
        asked = digest(request)
        for event, opening in earlier:
            if event.action == action and request_digest(opening) == asked:
                return Receipt(event, revision_of(self.heads(event.item)), replayed=True)
        raise Conflict(
            "operation_conflict",
            "op: that key was already used for a different request. Nothing was written.",
            "Repeat the original request exactly, or give this one a new --op key.",
            {"committed_revision": earlier[0][0].digest},
        )

    def _keyed(self, item_id: str | None, op: str) -> list[tuple[Event, str | None]]:
        self.session.lock(item_id or f" {op}", exclusive=True)
        rows = self.session.rows(
            "SELECT digest, header, opening FROM events WHERE key_scope = ? AND op = ?"
            " ORDER BY digest",
            (item_id or "", op),
        )
        return [(_event(stored, header), opening) for stored, header, opening in rows]


def _value(row: Row) -> Any:
    _, _, commitment, salt, data = row
    if isinstance(salt, str) and isinstance(data, bytes) and commit(salt, data) == commitment:
        return orjson.loads(data)
    if (change := Sealed._make(row)).redacted and change.intact():
        return change.opened().value
    raise damaged("a stored value does not match its digest (`pm verify` says which)")


def _change(row: Sealed) -> Change:
    return Change(row.kind, row.key, None if row.commitment is None else _value(row))


def _part(row: Row) -> Part:
    return Part(row[0], row[1], _value(row), row[2])


def _event(stored_digest: str, header: bytes) -> Event:
    if event := Event.checked(stored_digest, header):
        return event
    raise damaged("an event does not match its digest (`pm verify` says which)")
