"""What is particular to the SQLite providers."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pm_core import Host, PmClient
from pm_core.ledger import Ledger, SqliteFile, sqlite


def client(provider):
    return PmClient(host=Host(Ledger(provider), "tester"))


@pytest.fixture
def path():
    SqliteFile.create(path := Path("ledger.db"), "0" * 32)
    with client(SqliteFile(path)) as pm:
        pm.create("A", id="a")
    return path


def test_a_fork_goes_its_own_way(pm, refused):
    pm.create("A", id="a")
    with client(fork := pm.host.ledger.provider.fork()) as other:
        other.create("B", id="b")
        fork.forbid_writes("the copy")
        assert refused(other.create, "C").code == "permission_denied"
        assert (pm.list().total, other.list().total) == (1, 2)


def test_a_held_lock_refuses_a_write_and_not_a_read(path, refused):
    with client(SqliteFile(path, timeout=0.15)) as pm, closing(SqliteFile(path)) as rival:
        with rival.write():
            assert refused(pm.create, "B").code == "contention"
            assert pm.list().total == 1
        assert not pm.create("B").replayed


def test_a_full_database_refuses_and_keeps_what_it_had(path, refused):
    with client(provider := SqliteFile(path)) as pm:
        with provider.read() as session:
            session.rows("PRAGMA max_page_count = 1")
        assert refused(pm.comment, "a", "word " * 50_000).code == "disk_full"
        assert pm.verify().events == 1


@pytest.mark.parametrize(
    ("error", "committing", "code"),
    [
        (sqlite3.SQLITE_IOERR_WRITE, True, "disk_full"),
        (sqlite3.SQLITE_IOERR_FSYNC, True, "outcome_unknown"),
        (sqlite3.SQLITE_IOERR_READ, False, "io_error"),
    ],
)
def test_only_a_disk_error_while_committing_leaves_the_outcome_unknown(error, committing, code):
    failure = sqlite3.OperationalError()
    failure.sqlite_errorcode = error
    assert sqlite._refusal(failure, "here", committing=committing).code == code


def test_a_programmers_mistake_is_not_reported_as_damage(pm):
    with pm.host.read() as view, pytest.raises(RuntimeError, match="inside another"):
        pm.create("A")
    with pytest.raises(sqlite3.ProgrammingError), pm.host.read() as view:
        view.session.rows("SELECT ?")


@pytest.mark.parametrize(
    ("pragma", "code"),
    [("application_id = 1", "ledger_damaged"), ("user_version = -1", "ledger_moved")],
)
def test_only_a_ledger_that_lives_here_is_opened(path, refused, pragma, code):
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA {pragma}")
    assert refused(SqliteFile, path).code == code


def test_a_read_only_reader_sees_later_writes_and_never_a_torn_one(path, refused, monkeypatch):
    def write_elsewhere():
        with monkeypatch.context() as patch:
            patch.setattr(os, "access", lambda *_: True)
            with client(SqliteFile(path)) as writer:
                writer.create("More", body="word " * 5000)

    def read_across_a_write():
        with pm.host.read():
            write_elsewhere()

    monkeypatch.setattr(os, "access", lambda *_: False)  # no mode keeps out the superuser
    with client(SqliteFile(path)) as pm:
        write_elsewhere()
        assert pm.list().total == 2
        assert refused(read_across_a_write).code == "incomplete_read"
        assert refused(pm.create, "B").code == "permission_denied"
