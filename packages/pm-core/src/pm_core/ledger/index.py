"""The index: tags, ranks, counts and searchable text, all derived from the state.

An indexer says how things should be listed now that some parts have changed. The ledger calls
it inside the write's transaction, and with every part of an item to rebuild or to verify, so it
must depend on nothing but the view.
"""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import orjson

from pm_core.ledger.event import Change, chunked
from pm_core.ledger.provider import Session

if TYPE_CHECKING:
    from pm_core.ledger.view import Item, View

TRACKER = ""
"""The scope in which items themselves are listed. A package lists parts under the item's id."""

NO_LIMIT = 2**62

# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]"
)


class Entry(NamedTuple):
    """List `subject` under each tag, in order of `rank`. With no tags it leaves the index."""

    scope: str
    subject: str
    rank: int
    tags: Collection[str]


class Text(NamedTuple):
    """Let a search for these words find `item`, in place of the text last given for `key`."""

    item: str
    key: str
    title: str
    body: str


Indexer: TypeAlias = Callable[["View", "Item", Sequence[Change]], Iterable[Entry | Text]]


class Mark(NamedTuple):
    """A subject's place in the index."""

    rank: int
    subject: str


class Selection(NamedTuple):
    """The subjects that have a tag from every group. The tags of a group exclude one another.

    `shard=(i, n)` keeps the ranks that leave `i` when divided by `n`.
    """

    scope: str
    groups: Sequence[Sequence[str]]
    shard: tuple[int, int] | None = None


def placeholders(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def past(prefix: str) -> str:
    """A text that sorts after all that start with `prefix`, and before anything else after it."""
    return prefix + "\U0010ffff"


class Index:
    """Queries on the index. A page costs what it shows; a count of one group is a lookup."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def counts(self, scope: str, tags: Sequence[str] | None = None) -> Counter[str]:
        """How many subjects have each of these tags, or each tag of the scope."""
        among = "" if tags is None else f" AND tag IN ({placeholders(tags) or 'NULL'})"
        sql = f"SELECT tag, n FROM counts WHERE scope = ? AND n <> 0{among}"
        return Counter(dict(self._session.rows(sql, (scope, *(tags or ())))))

    def holds(self, scope: str, tag: str) -> bool:
        """Whether any subject has this tag."""
        sql = "SELECT 1 FROM marks WHERE scope = ? AND tag = ? LIMIT 1"
        return bool(self._session.rows(sql, (scope, tag)))

    def tags(self, scope: str, prefix: str) -> list[str]:
        """The tags in use that start with `prefix`."""
        sql = "SELECT tag FROM counts WHERE scope = ? AND n <> 0 AND tag >= ? AND tag < ?"
        return [tag for (tag,) in self._session.rows(sql, (scope, prefix, past(prefix)))]

    def count(self, selection: Selection) -> int:
        sizes, condition, parameters = self._plan(selection)
        if not condition:
            return sizes.total()
        sql = f"SELECT count(*) FROM marks m WHERE scope = ? AND tag = ?{condition}"
        return sum(self._session.rows(sql, (selection.scope, t, *parameters))[0][0] for t in sizes)

    def select(
        self, selection: Selection, *, after: Mark | None = None, limit: int = NO_LIMIT
    ) -> list[Mark]:
        """The selected subjects that come after a mark, by rank and then by subject."""
        tags, condition, parameters = self._plan(selection)
        sql = (
            "SELECT rank, subject FROM marks m WHERE scope = ? AND tag = ?"
            f"{condition} AND (rank, subject) > (?, ?) ORDER BY rank, subject LIMIT ?"
        )
        rest = (*parameters, *(after or (-NO_LIMIT, "")), limit)
        runs = [self._session.rows(sql, (selection.scope, tag, *rest)) for tag in tags]
        return list(map(Mark._make, islice(heapq.merge(*runs), limit)))

    def entries(self, scope: str, subjects: Sequence[str]) -> dict[str, Entry]:
        """How each of these subjects is listed, if it is."""
        return {
            subject: Entry(scope, subject, rank, orjson.loads(tags))
            for some in chunked(subjects)
            for subject, rank, tags in self._session.rows(
                "SELECT subject, rank, tags FROM entries"
                f" WHERE scope = ? AND subject IN ({placeholders(some)})",
                (scope, *some),
            )
        }

    def search(self, words: Sequence[str]) -> list[str]:
        """The ids of the items with a text that holds all the words, best first."""
        return self._session.search(list(map(_searchable, words)))

    def _plan(self, selection: Selection) -> tuple[Counter[str], str, list[object]]:
        """Choose the smallest group to walk, and give the SQL that checks the others."""
        sized = [self.counts(selection.scope, group) for group in selection.groups]
        smallest, *others = sorted(sized, key=Counter.total)
        condition = ""
        parameters: list[object] = []
        for tags in others:
            condition += (
                " AND EXISTS (SELECT 1 FROM marks o WHERE o.scope = m.scope AND o.tag IN"
                f" ({placeholders(tags) or 'NULL'}) AND o.rank = m.rank AND o.subject = m.subject)"
            )
            parameters += tags
        if selection.shard:
            condition += " AND rank % ? = ?"
            parameters += reversed(selection.shard)
        return smallest, condition, parameters


def _searchable(text: str) -> str:
    """Text in one normal form, with each character a word in the scripts that have no spaces."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return re.sub(_UNSPACED, r" \g<0> ", normalize("NFKC", text))


def update_index(session: Session, derived: Iterable[Entry | Text]) -> None:
    """Bring the index into line with what an indexer derived."""
    scopes: dict[str, dict[str, Entry]] = {}
    for row in list(derived):
        if isinstance(row, Text):
            session.put_text(row.item, row.key, _searchable(row.title), _searchable(row.body))
        else:
            scopes.setdefault(row.scope, {})[row.subject] = row
    for scope, entries in scopes.items():
        _replace_entries(session, scope, entries)


def _replace_entries(session: Session, scope: str, entries: dict[str, Entry]) -> None:
    stored = Index(session).entries(scope, list(entries))
    before, after = _marks(stored.values()), _marks(entries.values())
    gone, new = sorted(before - after), sorted(after - before)
    touched = [entries[subject] for subject in sorted({mark[3] for mark in gone + new})]
    if gone:
        sql = "DELETE FROM marks WHERE scope = ? AND tag = ? AND rank = ? AND subject = ?"
        session.run_many(sql, gone)
    if new:
        session.run_many("INSERT INTO marks VALUES (?, ?, ?, ?)", new)
    if unlisted := [entry[:2] for entry in touched if not entry.tags]:
        session.run_many("DELETE FROM entries WHERE scope = ? AND subject = ?", unlisted)
    if listed := [(*e[:3], orjson.dumps(sorted({*e.tags})).decode()) for e in touched if e.tags]:
        session.run_many(
            "INSERT INTO entries VALUES (?, ?, ?, ?) ON CONFLICT (scope, subject)"
            " DO UPDATE SET rank = excluded.rank, tags = excluded.tags",
            listed,
        )
    deltas: dict[str, int] = {}
    for marks, step in ((new, 1), (gone, -1)):
        for _, tag, _, _ in marks:
            deltas[tag] = deltas.get(tag, 0) + step
    if counts := [(scope, tag, delta) for tag, delta in deltas.items() if delta]:
        session.add_counts(counts)


def _marks(entries: Iterable[Entry]) -> set[tuple[str, str, int, str]]:
    return {(scope, tag, rank, subject) for scope, subject, rank, tags in entries for tag in tags}


def clear_index(session: Session) -> None:
    for table in ("entries", "marks", "counts"):
        session.rows(f"DELETE FROM {table}")
    session.clear_texts()
