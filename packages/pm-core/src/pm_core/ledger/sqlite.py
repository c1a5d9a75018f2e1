"""The two SQLite providers: a durable file, and a database in memory that can be forked."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Self

from pm_core.ledger.provider import SCHEMA, STORE_FORMAT, Row, Session
from pm_core.refusal import Unavailable, damaged, disk_full, permission_denied

LOCK_TIMEOUT = 15.0
_APPLICATION_ID = int.from_bytes(b"pmlg")
_MOVED = -1
"""The format version left in a file whose ledger now lives elsewhere."""

_SEARCH_SCHEMA = """
CREATE TABLE texts (
    item TEXT, key TEXT, doc INTEGER NOT NULL, PRIMARY KEY (item, key)) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5(
    item UNINDEXED, title, body, tokenize = 'porter unicode61 remove_diacritics 2');
"""


class _Session:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def stream(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Row]:
        return self._connection.execute(sql, parameters)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(sql, rows)

    def insert_event(self, sql: str, parameters: Sequence[object]) -> int:
        return self._connection.execute(sql, parameters).lastrowid or 0

    def lock(self, name: str, *, exclusive: bool = False) -> None:
        """A SQLite writer already holds the whole database."""

    def lock_all(self) -> None:
        """A SQLite writer already holds the whole database."""

    def position(self) -> tuple[int, str | None]:
        rows = self.rows("SELECT seq, digest FROM events ORDER BY seq DESC LIMIT 1")
        return (rows[0][0], rows[0][1]) if rows else (0, None)

    def add_counts(self, rows: Sequence[tuple[str, str, int]]) -> None:
        self._connection.executemany(
            "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT (scope, tag)"
            " DO UPDATE SET n = n + excluded.n",
            rows,
        )

    def put_text(self, item: str, key: str, title: str, body: str) -> None:
        run = self._connection.execute
        for (doc,) in self.rows("SELECT doc FROM texts WHERE item = ? AND key = ?", (item, key)):
            run("DELETE FROM search WHERE rowid = ?", (doc,))
            run("DELETE FROM texts WHERE item = ? AND key = ?", (item, key))
        if title or body:
            doc = run("INSERT INTO search VALUES (?, ?, ?)", (item, title, body)).lastrowid
            run("INSERT INTO texts VALUES (?, ?, ?)", (item, key, doc))

    def clear_texts(self) -> None:
        self.rows("DELETE FROM texts")
        self.rows("DELETE FROM search")

    def search(self, words: Sequence[str]) -> list[str]:
        found = self.stream(
            "SELECT item FROM search WHERE search MATCH ? ORDER BY bm25(search, 0, 5, 1), item",
            (" AND ".join(map(_phrase, words)),),
        )
        return list(dict.fromkeys(item for (item,) in found))

    def faults(self) -> list[str]:
        return [fault for (fault,) in self.rows("PRAGMA integrity_check(20)") if fault != "ok"]


def _phrase(word: str) -> str:
    """Quote a word for FTS5. Three letters or more also match as a prefix, at a lower rank."""
    quoted = '"' + word.replace('"', '""') + '"'
    return f"({quoted} OR {quoted}*)" if len(word) >= 3 and word.isalpha() else quoted


def _connect(target: str, timeout: float = LOCK_TIMEOUT) -> sqlite3.Connection:
    return sqlite3.connect(target, timeout, uri=True, isolation_level=None, check_same_thread=False)


def _take_lock(connection: sqlite3.Connection, timeout: float) -> None:
    """Begin a write. SQLite's own wait cannot be interrupted, so it is asked to wait in slices."""
    deadline = time.monotonic() + timeout
    connection.execute("PRAGMA busy_timeout = 100")
    try:
        while not connection.in_transaction:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise
    finally:
        connection.execute(f"PRAGMA busy_timeout = {int(timeout * 1000)}")


def _create_tables(connection: sqlite3.Connection, tracker_id: str) -> None:
    tables = SCHEMA.format(
        serial="INTEGER PRIMARY KEY", text="TEXT", bytes="BLOB", clustered="WITHOUT ROWID"
    )
    connection.executescript(
        f"BEGIN; PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {STORE_FORMAT};"
        f"{tables}{_SEARCH_SCHEMA}"
    )
    connection.execute("INSERT INTO meta VALUES ('tracker_id', ?)", (tracker_id,))
    connection.commit()


def _refusal(error: sqlite3.Error, place: object, *, committing: bool = False) -> Unavailable:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    match code & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return Unavailable(
                "contention",
                f"Another process holds the lock on {place}, and a write waits at most "
                f"{LOCK_TIMEOUT:.0f} seconds. Nothing was written.",
                "Repeat the command when that process has finished.",
                retryable=True,
            )
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return permission_denied(place)
        case sqlite3.SQLITE_FULL:
            return disk_full(place)
        case sqlite3.SQLITE_IOERR if code in (
            sqlite3.SQLITE_IOERR_WRITE,
            sqlite3.SQLITE_IOERR_SHMSIZE,
            sqlite3.SQLITE_IOERR_SHMOPEN,
        ):
            return disk_full(place)
        case sqlite3.SQLITE_IOERR:
            return Unavailable(
                "outcome_unknown" if committing else "io_error",
                f"The disk reported an error on {place}.",
                "Check the disk, then repeat the command with the same --op key.",
            )
    return damaged(f"{place} cannot be read")


class _Sqlite:
    """One connection, which the threads of a process take in turn."""

    _timeout = LOCK_TIMEOUT

    def __init__(self, connection: sqlite3.Connection, place: object) -> None:
        self._connection, self._place = connection, place
        self._turn = threading.RLock()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Session]:
        with self._turn:
            connection = self._connection
            if connection.in_transaction:
                if writing:
                    raise RuntimeError("a write cannot begin inside another transaction")
                yield _Session(connection)
                return
            committing = False
            try:
                if writing:
                    _take_lock(connection, self._timeout)
                else:
                    connection.execute("BEGIN")
                yield _Session(connection)
                committing = writing
                connection.commit()
            except sqlite3.ProgrammingError:
                raise
            except sqlite3.DatabaseError as error:
                raise _refusal(error, self._place, committing=committing) from error
            finally:
                connection.rollback()

    def close(self) -> None:
        self._connection.close()

    def scrub(self) -> None:
        with self._turn:
            with self._transaction(writing=True) as session:
                session.rows("DELETE FROM counts WHERE n = 0")
                # Deleted words stay in the full-text index until it is built again.
                session.rows("INSERT INTO search (search) VALUES ('rebuild')")
            try:
                self._connection.execute("VACUUM")
                [(busy, _, _)] = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.DatabaseError as error:
                raise _refusal(error, self._place) from error
        if busy:
            raise Unavailable(
                "contention",
                f"Another process is reading {self._place}, so its log was not cleared.",
                "Repeat the command when that process has finished.",
                retryable=True,
            )

    def backup(self, target: Path) -> None:
        """Write a consistent copy to a new file, which appears whole or not at all."""
        with self._turn, _new_database(target) as copy:
            self._connection.backup(copy)


@contextmanager
def _new_database(path: Path) -> Iterator[sqlite3.Connection]:
    from pm_core.files import new_file

    try:
        with new_file(path) as draft, closing(_connect(draft.absolute().as_uri())) as connection:
            yield connection
            connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.Error as error:
        raise _refusal(error, path) from error


class SqliteMemory(_Sqlite):
    """A ledger that lasts as long as the object: empty, or a copy of a `serialize()` image."""

    def __init__(self, image: bytes | None = None, *, tracker_id: str = "0" * 32) -> None:
        super().__init__(_connect(":memory:"), "the ledger in memory")
        if image is None:
            _create_tables(self._connection, tracker_id)
        else:
            self._connection.deserialize(image)

    def read(self) -> AbstractContextManager[Session]:
        return self._transaction(writing=False)

    def write(self) -> AbstractContextManager[Session]:
        return self._transaction(writing=True)

    def serialize(self) -> bytes:
        with self._turn:
            return self._connection.serialize()

    def forbid_writes(self, place: object) -> None:
        """From now on, refuse a write as one to a read-only `place`."""
        self._place = place
        self._connection.execute("PRAGMA query_only = ON")

    def fork(self) -> Self:
        return type(self)(self.serialize())


class SqliteFile(_Sqlite):
    """A ledger in an existing file, in WAL mode, synced at each commit unless `fsync` is off."""

    def __init__(self, path: Path, *, fsync: bool = True, timeout: float = LOCK_TIMEOUT) -> None:
        self.path = path.absolute()
        self._fsync, self._timeout = fsync, timeout
        self._frozen: tuple[int, int] | None = None
        super().__init__(self._open(), self.path.parent)

    @staticmethod
    def create(path: Path, tracker_id: str) -> None:
        """Make an empty ledger, or raise `FileExistsError`."""
        with _new_database(path) as connection:
            _create_tables(connection, tracker_id)

    def _open(self) -> sqlite3.Connection:
        # SQLite cannot open a WAL database in a read-only folder unless a writer has left its
        # log there. With no log the file is complete, so it is read as immutable, and each read
        # checks afterwards that it really did not change.
        frozen = not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists()
        self._frozen = self._stamp() if frozen else None
        try:
            mode = "immutable=1" if frozen else "mode=rw"
            connection = _connect(f"{self.path.as_uri()}?{mode}", self._timeout)
            try:
                self._check_format(connection)
                connection.execute(f"PRAGMA synchronous = {'FULL' if self._fsync else 'OFF'}")
            except BaseException:
                connection.close()
                raise
        except sqlite3.Error as error:
            raise _refusal(error, self.path) from error
        return connection

    def _check_format(self, connection: sqlite3.Connection) -> None:
        [(application,)] = connection.execute("PRAGMA application_id")
        [(version,)] = connection.execute("PRAGMA user_version")
        if application != _APPLICATION_ID:
            raise damaged(f"{self.path} is not a pm ledger")
        if version == _MOVED:
            raise Unavailable(
                "ledger_moved", "The ledger has just moved.", "Repeat the command.", retryable=True
            )
        if version > STORE_FORMAT:
            raise Unavailable(
                "backend_unsupported",
                f"{self.path} has store format {version}; this pm reads format {STORE_FORMAT}.",
                "Upgrade pm-core to the release that wrote it.",
            )

    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size

    def _thaw(self) -> None:
        """Reopen a file that was read as immutable, since it may have been written since."""
        if self._frozen and not self._connection.in_transaction:
            self._connection.close()
            self._connection = self._open()

    def read(self) -> AbstractContextManager[Session]:
        return self._read_frozen() if self._frozen else self._transaction(writing=False)

    @contextmanager
    def _read_frozen(self) -> Iterator[Session]:
        with self._turn:
            self._thaw()
            try:
                with self._transaction(writing=False) as session:
                    yield session
            finally:
                if self._frozen and self._frozen != self._stamp():
                    raise Unavailable(
                        "incomplete_read",
                        "The ledger changed while it was read from a read-only folder.",
                        "Repeat the command.",
                        retryable=True,
                    )

    def write(self) -> AbstractContextManager[Session]:
        with self._turn:
            self._thaw()
        return self._transaction(writing=True)

    def move(self, target: Path) -> None:
        """Move the ledger to a new file and close it. It refuses while anyone else has it open."""
        with closing(self):
            self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            with self.write():
                pass  # takes the lock, which this locking mode keeps
            self.backup(target)
            with self.write() as session:
                session.rows(f"PRAGMA user_version = {_MOVED}")
        self.path.unlink()
