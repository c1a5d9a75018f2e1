import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest

from pm_core import Host, PmClient
from pm_core.ledger import Change, Draft, Intent, Ledger, SqliteMemory, fields
from pm_core.ledger.conformance import ProviderConformance
from pm_core.ledger.postgres import Postgres
from pm_core.model import Request
from pm_core.result import Committed
from pm_core.tracker.listing import index_item
from support.postgres import PASSWORD, running_server


@pytest.fixture(scope="module")
def server():
    with running_server() as running:
        yield running


@pytest.fixture
def provider(server):
    with closing(Postgres(server.url, os.urandom(16).hex()).create()) as made:
        yield made


@pytest.fixture
def pm(provider):
    return PmClient(host=Host(Ledger(provider), "first"))


class TestPostgres(ProviderConformance):
    pass


def write(pm, item, index, **values):
    return pm.host.ledger.write(
        Intent("put", "tester", item, None, None),
        lambda view: view.item("parent") and Draft(item, fields(**values)),
        answer=lambda receipt: receipt,
        index=index,
        at=pm.host.now(),
        ids=pm.host.ids,
    )


def test_writes_to_different_items_do_not_wait_for_each_other(pm):
    for name in ("parent", "a", "b"):
        pm.create(name, id=name)
    begin = pm.host.ledger.provider.write
    both_written = threading.Barrier(2, timeout=10)

    class Uncommitted:
        """Holds each transaction open, with all its rows written, until the other's are too."""

        def __enter__(self):
            self.inner = begin()
            return self.inner.__enter__()

        def __exit__(self, *failure):
            both_written.wait()
            return self.inner.__exit__(*failure)

    pm.host.ledger.provider.write = Uncommitted
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: write(pm, name, index_item, status="closed"), "ab"))
    assert pm.context().counts["closed"] == 2
    assert pm.verify().events == 5


def test_a_deadlock_is_retried(pm):
    for name in ("parent", "a", "b"):
        pm.create(name, id=name)
    both_locked, attempts = threading.Barrier(2, timeout=10), []

    def read_the_other(view, item, changes):
        attempts.append(item.id)
        if len(attempts) <= 2:
            both_locked.wait()
        view.find("b" if item.id == "a" else "a")
        return ()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: write(pm, name, read_the_other, note="x"), "ab"))
    assert len(attempts) == 3
    assert pm.verify().events == 5


def test_simultaneous_claims_of_the_next_item_each_get_their_own(pm):
    for number in range(8):
        pm.create(f"Task {number}")
    with ThreadPoolExecutor(8) as pool:
        claimed = set(pool.map(lambda _: pm.claim(next=True).owner_id, range(8)))
    assert len(claimed) == 8
    assert pm.verify().events == 16


def relay(listener, port, *, deliver):
    """Pass one connection on, and cut it at the first commit of a write."""
    client, _ = listener.accept()
    with client, socket.create_connection(("127.0.0.1", port)) as upstream:
        cut = threading.Event()

        def answers():
            with suppress(OSError):
                while (data := upstream.recv(65536)) and not cut.is_set():
                    client.sendall(data)

        answering, writing = threading.Thread(target=answers), False
        answering.start()
        while data := client.recv(65536):
            writing = writing or b"INSERT INTO events" in data
            if writing and b"COMMIT\0" in data:
                cut.set()
                upstream.sendall(data) if deliver else upstream.shutdown(socket.SHUT_RDWR)
                break
            upstream.sendall(data)
        answering.join()


@pytest.mark.parametrize("deliver", [True, False])
def test_the_key_settles_a_commit_whose_answer_was_lost(server, provider, pm, refused, deliver):
    pm.create("Login", id="login")
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        pool.submit(relay, listener, server.port, deliver=deliver)
        url = server.url.replace(f":{server.port}/", f":{listener.getsockname()[1]}/")
        with Host(Ledger(Postgres(url, provider.schema[3:])), "first") as host:
            lost = refused(PmClient(host=host).comment, "login", "Once", op="k")
    assert lost.code == "outcome_unknown"
    assert pm.comment("login", "Once", op="k").replayed == deliver
    assert pm.get("login").comment_count == 1


def test_a_tracker_moves_to_the_server_and_back_unchanged(server, cli, monkeypatch, tmp_path):
    def revisions():
        ids = [row["id"] for row in cli("list", "--all")["data"]["rows"]]
        return {name: cli("get", name)["revision"] for name in ids}

    cli("init")
    cli("create", "Login timeout", "--id", "login")
    cli("create", "Release", "--id", "release", "--blocked-by", "login")
    before = revisions()
    monkeypatch.setenv("PM_DATABASE_URL", server.url)
    assert cli("list", exit=5)["refusal"]["code"] == "ledger_missing"
    assert cli("sync")["data"]["ledger_created"]
    assert revisions() == before
    cli("close", "login", "Done with walrus-4471")
    assert cli("redact", "walrus-4471")["data"]["values"] == 1
    assert any("ledger.db" in each for each in cli("redact", "timeout", "--dry-run")["warnings"])
    assert cli("search", "walrus")["data"]["total"] == 0
    assert cli("search", "timeouts")["data"]["total"] == 1
    assert cli("context")["data"]["unsynced_events"] == 2
    on_server = revisions()
    cli("verify")
    cli("sync")
    monkeypatch.delenv("PM_DATABASE_URL")
    assert cli("sync")["data"]["received"] == 2
    assert revisions() == on_server != before
    assert [row["id"] for row in cli("next")["data"]["rows"]] == ["release"]
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)


def test_conflicts_are_listed_and_resolved_on_the_server(pm, provider, tmp_path):
    other = PmClient(host=Host(Ledger(SqliteMemory(tracker_id=provider.schema[3:])), "second"))
    pm.create("Login", id="login")
    pm.sync(tmp_path / "s"), other.sync(tmp_path / "s")
    pm.update("login", priority=0), other.update("login", priority=4)
    other.sync(tmp_path / "s")
    assert pm.sync(tmp_path / "s").conflicts == 1
    assert {row.value for row in pm.conflicts().rows} == {"0", "4"}
    pm.resolve("login", keep_author="second")
    assert pm.get("login").item["priority"] == 4
    pm.verify()


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda url: f"{url}-absent", 5),
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}-wrong"), 5),
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}%zz"), 2),
    ],
)
def test_no_refusal_shows_the_password(server, cli, monkeypatch, spoil, code):
    monkeypatch.setenv("PM_DATABASE_URL", spoil(server.url))
    printed = cli("init", exit=code, raw=True)
    assert "PM_DATABASE_URL" in printed.out
    assert PASSWORD not in printed.out + printed.err


def test_a_joined_tracker_keeps_its_folder_on_the_server(server, cli, monkeypatch, tmp_path):
    cli("init"), cli("create", "Login"), cli("sync", "drive")
    for name in ("moved", "fresh"):
        cli("join", "drive", "--pm-path", name)
    (tmp_path / "fresh/ledger.db").unlink()
    monkeypatch.setenv("PM_DATABASE_URL", server.url)

    moved = cli("sync", "--pm-path", "moved")["data"]

    assert (moved["folder"], moved["received"]) == (str(tmp_path / "drive"), 1)
    assert cli("sync", "--pm-path", "moved")["data"]["folder"] == moved["folder"]
    cli("join", "drive", "--pm-path", "fresh")
    assert cli("list", "--pm-path", "fresh")["returned"] == 1


def test_a_colleague_may_be_the_first_to_put_a_folder_on_the_server(server, cli, monkeypatch):
    cli("init"), cli("create", "Login"), cli("sync", "drive")
    monkeypatch.setenv("PM_DATABASE_URL", server.url)

    assert cli("join", "drive", "--pm-path", "desk")["data"]["received"] == 1

    assert not os.path.exists("desk/ledger.db")
    assert cli("init", "--new-ledger")["data"]["ledger"].startswith("the server")
    assert cli("list")["returned"] == 1
    for command in ("backup", "restore"):
        assert cli(command, "copy.db", exit=2)["refusal"]["code"] == "backend_unsupported"


def put(pm, *changes):
    pm.host.commit("put", Request(), lambda _: Draft("a", changes), Committed, item="a")


def test_more_parts_than_one_batch_are_all_read(pm):
    put(pm, *(Change("row", f"{number:05}", number) for number in range(4001)))
    with pm.host.read() as view:
        assert [part.value for part in view.all_parts(view.item("a"))] == list(range(4001))


def test_a_key_that_the_server_cannot_index_is_refused_with_the_limit(pm, refused):
    assert "2,000 bytes" in refused(put, pm, Change("row", os.urandom(2000).hex(), 1)).remedy


def test_a_search_covers_the_start_of_a_text_too_long_for_the_server(pm):
    words = " ".join(f"w{number}" for number in range(120_000))
    pm.create("Long", body=words)
    assert [pm.search(word).total for word in ("w40000", "w119999")] == [1, 0]


def test_a_restarted_server_is_reached_again_by_the_same_host(pm, server):
    pm.create("Login", id="login")
    server.kill(), server.start()
    assert pm.get("login").item["title"] == "Login"


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("UPDATE meta SET value = '99' WHERE name = 'format'", "backend_unsupported"),
        ("DROP TABLE meta", "ledger_damaged"),
    ],
)
def test_tables_that_this_version_cannot_use_are_refused(provider, refused, statement, code):
    with provider.write() as session:
        session.rows(statement)
    assert refused(provider.exists).code == code


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("disk_full", "disk_full"),
        ("lock_not_available", "contention"),
        ("insufficient_privilege", "permission_denied"),
    ],
)
def test_what_the_server_raises_is_named_and_writes_nothing(provider, pm, refused, condition, code):
    with provider.write() as session:
        session.rows(
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql"
            f" AS 'BEGIN RAISE {condition}; END';"
            " CREATE TRIGGER failing BEFORE INSERT ON items EXECUTE FUNCTION fail()"
        )
    assert refused(pm.create, "Login").code == code
    assert pm.verify().events == 0


def test_a_scrub_that_a_reader_holds_up_is_contention(server, provider, refused):
    with psycopg.connect(server.url) as reader:
        reader.execute(f"SELECT * FROM {provider.schema}.events")
        with provider.write() as session:
            session.rows("SET lock_timeout = '20ms'")
        assert refused(provider.scrub).code == "contention"


def test_only_a_trackers_id_becomes_a_schemas_name(server):
    with pytest.raises(ValueError, match="32 hex digits"):
        Postgres(server.url, "public")


@pytest.mark.parametrize("option", ["connect_timeout=soon", "sslmode=maybe", "port=none"])
def test_an_option_with_a_wrong_value_is_not_taken_for_damage(server, cli, monkeypatch, option):
    monkeypatch.setenv("PM_DATABASE_URL", f"{server.url}?{option}")
    printed = cli("init", exit=2 if "timeout" in option else 5, raw=True).out
    assert "PM_DATABASE_URL" in printed


def test_a_write_cannot_begin_inside_a_read(provider):
    with provider.read(), pytest.raises(RuntimeError), provider.write():
        pass
