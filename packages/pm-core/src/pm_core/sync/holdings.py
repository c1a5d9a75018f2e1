"""Which events a folder holds, known from its file names alone.

A bundle's name is the digest of its bytes, so the ledger reads each bundle once and remembers
which events were in it. File times and sizes play no part.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import orjson

from pm_core.ledger import Session
from pm_core.ledger.index import NO_LIMIT

SUFFIX = ".pmb"

Span = tuple[int, int]
"""The event numbers from the first up to, and without, the second."""


def listing(folder: Path) -> set[str]:
    """The names of the bundles in a folder; none if there is no such folder."""
    try:
        return {name for name in os.listdir(folder) if name.endswith(SUFFIX) and name[0] != "."}
    except FileNotFoundError:
        return set()


def unread(session: Session, names: set[str]) -> set[str]:
    """Those of these bundles that the ledger has not taken in whole."""
    return names and names - {name for (name,) in session.rows("SELECT name FROM bundles")}


def remember(
    session: Session, names: Iterable[str], volume: str, pieces: int, numbers: Iterable[int]
) -> None:
    """Note that these bundles, which are a volume's pieces or copies of them, hold these events."""
    spans = orjson.dumps(list(_joined((number, number + 1) for number in numbers))).decode()
    session.run_many(
        "INSERT INTO bundles VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
        [(name, volume, pieces, spans) for name in names],
    )


def lacking(session: Session, names: Collection[str] | None = None) -> list[Span]:
    """The event numbers that are in none of these bundles, or else in no bundle at all."""
    rows = session.rows("SELECT name, volume, pieces, spans FROM bundles")
    rows = [row for row in rows if names is None or row[0] in names]
    present = Counter(volume for _, volume, _, _ in rows)
    held = (orjson.loads(spans) for _, volume, pieces, spans in rows if present[volume] >= pieces)
    edges = [0, *(edge for span in _joined(s for spans in held for s in spans) for edge in span)]
    return list(zip(edges[::2], [*edges[1::2], NO_LIMIT], strict=True))


def unsynced(session: Session) -> int:
    """How many events exist only in this ledger, as far as it knows."""
    if not session.rows("SELECT 1 FROM bundles LIMIT 1"):
        return session.position()[0]
    sql = "SELECT count(*) FROM events WHERE seq >= ? AND seq < ?"
    return sum(session.rows(sql, span)[0][0] for span in lacking(session))


def _joined(spans: Iterable[Sequence[int]]) -> Iterator[Span]:
    start = end = 0
    for first, past in sorted(map(tuple, spans)):
        if first > end:
            if end:
                yield start, end
            start = first
        end = max(end, past)
    if end:
        yield start, end
