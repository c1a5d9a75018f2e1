"""The ledger on a PostgreSQL server, in one schema for each tracker.

A write holds advisory locks on the items that it reads (shared) and writes (exclusive) until it
commits, so writes to different items run side by side. No refusal quotes the driver or the
connection string, either of which may hold a password.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from itertools import chain
from typing import Any, Self

import psycopg
from psycopg import errors

from pm_core.ledger.provider import SCHEMA, STORE_FORMAT, Overtaken, Row, Session, get_meta
from pm_core.refusal import Refusal, Unavailable, damaged, disk_full
from pm_digest import sha256

_Connection = psycopg.Connection[Row]

_BATCH = 2000
_MAX_LOCKS = 1000
"""A write that reads more items than this locks the ledger, to spare the server's lock table."""
_MAX_SEARCHED = 300_000
"""Characters of distinct words in one text: a tsvector holds at most a megabyte."""
_WHOLE = " whole ledger"
_EVENTS = " events"

# A count is the sum of a few rows. A writer absorbs those that nobody holds, and never waits.
_OWN_SCHEMA = f"""
DROP TABLE counts;
CREATE TABLE tallies (scope TEXT COLLATE "C", tag TEXT COLLATE "C", n BIGINT NOT NULL);
CREATE INDEX tallies_by_tag ON tallies (scope, tag);
CREATE VIEW counts AS
    SELECT scope, tag, sum(n)::BIGINT AS n FROM tallies WHERE scope <> '{_EVENTS}'
    GROUP BY scope, tag;
CREATE RULE clear AS ON DELETE TO counts DO INSTEAD DELETE FROM tallies WHERE scope <> '{_EVENTS}';

CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION words (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR asciiword WITH stems;
CREATE TABLE texts (
    item TEXT COLLATE "C", key TEXT COLLATE "C", words TSVECTOR NOT NULL, PRIMARY KEY (item, key));
CREATE INDEX texts_by_word ON texts USING GIN (words);
"""
_TALLY = """
WITH absorbed AS (
    DELETE FROM tallies WHERE ctid = ANY (ARRAY (
        SELECT ctid FROM tallies WHERE scope = ? AND tag = ? FOR UPDATE SKIP LOCKED))
    RETURNING n)
INSERT INTO tallies SELECT ?, ?, total
FROM (SELECT ? + coalesce(sum(n), 0) AS total FROM absorbed) AS summed WHERE total <> 0
"""


@lru_cache(maxsize=512)
def _spelled(sql: str) -> bytes:
    return sql.replace("%", "%%").replace("?", "%s").encode()


def _words(text: str) -> list[str]:
    """Letters and digits without case or accents, as the SQLite provider searches them."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    return list(dict.fromkeys(re.findall(r"[^\W_]+", plain)))


class _Session:
    def __init__(self, connection: _Connection, schema: str, *, writing: bool) -> None:
        self._connection, self._schema, self._writing = connection, schema, writing
        self._held: dict[str, bool] = {}
        self._cursors = 0

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        cursor = self._connection.execute(_spelled(sql), parameters)
        return cursor.fetchall() if cursor.description else []

    def stream(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Row]:
        limit = parameters[-1] if sql.endswith("LIMIT ?") else None
        if isinstance(limit, int) and limit <= _BATCH:
            return iter(self.rows(sql, parameters))
        self._cursors += 1
        name = f"stream{self._cursors}"
        declare = _spelled(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}")
        self._connection.execute(declare, parameters, prepare=False)
        return chain.from_iterable(self._batches(name))

    def _batches(self, name: str) -> Iterator[list[Row]]:
        fetch = f"FETCH {_BATCH} FROM {name}".encode()
        while len(rows := self._connection.execute(fetch, prepare=False).fetchall()) == _BATCH:
            yield rows
        self._connection.execute(f"CLOSE {name}".encode(), prepare=False)
        yield rows

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if batch := list(rows):
            self._connection.cursor().executemany(_spelled(sql), batch)

    def insert_event(self, sql: str, parameters: Sequence[object]) -> int:
        self.add_counts([(_EVENTS, "", 1)])
        return int(self.rows(f"{sql} RETURNING seq", parameters)[0][0])

    def lock(self, name: str, *, exclusive: bool = False) -> None:
        if self._writing and not self._held.get(_WHOLE):
            self._take(_WHOLE, exclusive=len(self._held) > _MAX_LOCKS)
            self._take(name, exclusive=exclusive)

    def lock_all(self) -> None:
        self._take(_WHOLE, exclusive=True)

    def _take(self, name: str, *, exclusive: bool) -> None:
        if self._held.get(name) not in (True, exclusive):
            key = int(sha256(f"{self._schema} {name}".encode())[:15], 16)
            self.rows(f"SELECT pg_advisory_xact_lock{'' if exclusive else '_shared'}(?)", (key,))
            self._held[name] = exclusive

    def position(self) -> tuple[int, str | None]:
        # Events commit out of the order of their numbers, so the latest alone would miss some.
        [(count, latest)] = self.rows(
            "SELECT sum(n)::BIGINT, (SELECT digest FROM events ORDER BY seq DESC LIMIT 1)"
            " FROM tallies WHERE scope = ?",
            (_EVENTS,),
        )
        return (count, sha256(f"{count} {latest}".encode())) if latest else (0, None)

    def add_counts(self, rows: Sequence[tuple[str, str, int]]) -> None:
        self.run_many(_TALLY, ((scope, tag, scope, tag, n) for scope, tag, n in rows))

    def put_text(self, item: str, key: str, title: str, body: str) -> None:
        self.rows("DELETE FROM texts WHERE item = ? AND key = ?", (item, key))
        if title or body:
            self.rows(
                "INSERT INTO texts VALUES"
                " (?, ?, setweight(to_tsvector('words', ?), 'A') || to_tsvector('words', ?))",
                (item, key, *(" ".join(_words(text))[:_MAX_SEARCHED] for text in (title, body))),
            )

    def clear_texts(self) -> None:
        self.rows("DELETE FROM texts")

    def search(self, words: Sequence[str]) -> list[str]:
        terms = [
            f"('{word}' | '{word}':*)" if len(word) >= 3 and word.isalpha() else f"'{word}'"
            for word in _words(" ".join(words))
        ]
        found = self.rows(
            "SELECT item FROM texts, to_tsquery('words', ?) AS query WHERE words @@ query"
            " GROUP BY item ORDER BY max(ts_rank(words, query)) DESC, item",
            (" & ".join(terms),),
        )
        return [item for (item,) in found]

    def faults(self) -> list[str]:
        [(stored,)] = self.rows("SELECT count(*) FROM events")
        return [] if stored == self.position()[0] else ["its count of events is wrong"]


class Postgres:
    """A tracker's ledger on the server that `url` names. Each thread has its own connection."""

    def __init__(self, url: str, tracker_id: str) -> None:
        if not re.fullmatch("[0-9a-f]{32}", tracker_id):
            raise ValueError("a tracker's id is 32 hex digits")
        self._url, self._tracker_id = url, tracker_id
        self.schema = f"pm_{tracker_id}"
        self._idle: list[_Connection] = []
        self._thread = threading.local()

    def exists(self) -> bool:
        """Whether the server holds this ledger. One in a newer format refuses."""
        with self.read() as session:
            if not session.rows("SELECT 1 FROM pg_namespace WHERE nspname = ?", (self.schema,)):
                return False
            version = int(get_meta(session, "format") or 0)
        if version > STORE_FORMAT:
            raise Unavailable(
                "backend_unsupported",
                f"The server has store format {version}; this pm reads format {STORE_FORMAT}.",
                "Upgrade pm-core to the release that wrote it.",
            )
        return True

    def create(self) -> Self:
        """Make an empty ledger, unless there is one."""
        tables = SCHEMA.format(
            serial="BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY",
            text='TEXT COLLATE "C"',
            bytes="BYTEA",
            clustered="",
        )
        with self.write() as session:
            session.lock_all()
            if not self.exists():
                session.rows(f"CREATE SCHEMA {self.schema}; {tables}{_OWN_SCHEMA}")
                meta = {"tracker_id": self._tracker_id, "format": str(STORE_FORMAT)}
                session.run_many("INSERT INTO meta VALUES (?, ?)", meta.items())
        return self

    def read(self) -> AbstractContextManager[Session]:
        return self._transaction("ISOLATION LEVEL REPEATABLE READ READ ONLY", writing=False)

    def write(self) -> AbstractContextManager[Session]:
        return self._transaction("ISOLATION LEVEL READ COMMITTED", writing=True)

    def scrub(self) -> None:
        """Rewrite the tables. The server's own log and backups are beyond a client's reach."""
        with self.read() as session:
            tables = session.rows(
                "SELECT tablename FROM pg_tables WHERE schemaname = ?", (self.schema,)
            )
        try:
            names = ", ".join(name for (name,) in tables)
            self._idle.append(self._begin(f"VACUUM (FULL, ANALYZE) {names}"))
        except psycopg.Error as error:
            raise _refusal(error, committing=False) from None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, mode: str, *, writing: bool) -> Iterator[Session]:
        if outer := getattr(self._thread, "session", None):
            if writing:
                raise RuntimeError("a write cannot begin inside another transaction")
            yield outer
            return
        connection, committing = None, False
        try:
            connection = self._begin(f"BEGIN {mode}")
            self._thread.session = _Session(connection, self.schema, writing=writing)
            yield self._thread.session
            committing = writing
            connection.commit()
        except psycopg.Error as error:
            raise _refusal(error, committing=committing) from None
        finally:
            self._thread.session = None
            if connection:
                with suppress(psycopg.Error):
                    connection.rollback()
                    self._idle.append(connection)

    def _begin(self, statement: str) -> _Connection:
        """A connection that has run `statement`. An idle one may have outlived its server."""
        with suppress(IndexError):
            while connection := self._idle.pop():
                with suppress(psycopg.OperationalError):
                    return connection.execute(statement.encode()).connection
                connection.close()
        return self._connect().execute(statement.encode()).connection

    def _connect(self) -> _Connection:
        options: dict[str, Any] = {"connect_timeout": 10, "fallback_application_name": "pm"}
        try:
            options |= psycopg.conninfo.conninfo_to_dict(self._url) | {"client_encoding": "utf8"}
            connection = psycopg.connect(autocommit=True, **options)
        except (psycopg.ProgrammingError, UnicodeError):
            raise Refusal(
                "invalid_input",
                "PM_DATABASE_URL is not a PostgreSQL connection string.",
                "Write it as postgresql://USER@HOST/DATABASE, with the password in PGPASSWORD.",
            ) from None
        connection.execute(
            f"SET search_path = {self.schema}; SET lock_timeout = '30s'; SET jit = off;"
            " SELECT set_config('synchronous_commit', 'on', false)"
            " WHERE current_setting('synchronous_commit') = 'off'".encode()
        )
        return connection


def _refusal(error: psycopg.Error, *, committing: bool) -> Refusal:
    state = {"sqlstate": error.sqlstate}
    match error:
        case errors.DeadlockDetected() | errors.SerializationFailure() | errors.UniqueViolation():
            return Overtaken.by_another()
        case _ if committing:
            return Unavailable(
                "outcome_unknown",
                "The connection was lost while committing, so the write may or may not stand.",
                "Repeat the command with the same --op key, which applies it at most once.",
                retryable=True,
            )
        case errors.LockNotAvailable() | errors.QueryCanceled():
            return Unavailable(
                "contention",
                "Another process holds a lock on the server. Nothing was written.",
                "Repeat the command when that process has finished.",
                retryable=True,
            )
        case errors.DiskFull():
            return disk_full("the server's database")
        case errors.InsufficientPrivilege() | errors.ReadOnlySqlTransaction():
            return Unavailable(
                "permission_denied",
                "The server does not let this role do that. Nothing was written.",
                "Use the primary server, and a role that owns the ledger or may create a schema.",
            )
        case errors.ProgramLimitExceeded() | psycopg.DataError():
            return Refusal(
                "invalid_input",
                "A key or tag is too long for PostgreSQL, or holds a NUL. Nothing was written.",
                "Shorten it to 2,000 bytes of plain text.",
                state,
            )
        case psycopg.OperationalError():
            return Unavailable(
                "server_unreachable",
                "The server in PM_DATABASE_URL did not answer, or refused the login. "
                "Nothing was written.",
                '`psql "$PM_DATABASE_URL"` says why. Then repeat the command.',
                retryable=True,
            )
    return damaged(f"the server's tables cannot be used (SQLSTATE {error.sqlstate})")
