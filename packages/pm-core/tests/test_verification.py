import sqlite3
from contextlib import closing

import pytest

from pm_core import PmClient
from pm_core.ledger.event import Sealed

LEDGER = ".agents/pm/ledger.db"


@pytest.fixture
def tamper(cli):
    cli("init")
    cli("create", "Honest title", "--id", "a", "--op", "birth")
    cli("comment", "a", "A note")
    cli("update", "a", "--priority", "0")

    def edit(sql):
        with closing(sqlite3.connect(LEDGER)) as database:
            database.executescript(sql)

    return edit


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE changes SET data = CAST('\"Forged\"' AS BLOB) WHERE key = 'title'",
        "UPDATE changes SET data = 'text' WHERE key = 'title'",
        "UPDATE changes SET data = NULL, salt = NULL WHERE key = 'title'",
        "UPDATE changes SET key = 'other' WHERE key = 'author'",
        "UPDATE changes SET key = x'ff' WHERE key = 'author'",
        "DELETE FROM changes WHERE kind = 'comment'",
        "UPDATE events SET header = CAST(replace(header, 'tester', 'forger') AS BLOB)",
        "UPDATE events SET header = x'00' WHERE seq = 2",
        "UPDATE events SET op = NULL",
        "UPDATE events SET opening = 'x'",
        "DELETE FROM events WHERE seq = 2",
        "DELETE FROM events WHERE seq = 3",
        "DELETE FROM events",
        "DELETE FROM items",
        "DELETE FROM parts WHERE kind = 'comment'",
        "UPDATE parts SET change = (SELECT min(id) FROM changes WHERE key = 'priority')"
        " WHERE key = 'priority'",
    ],
)
def test_any_edit_to_history_or_state_is_found(cli, tamper, sql):
    tamper(sql)
    for scope in ([], ["a"]):
        refusal = cli("verify", *scope, exit=5)["refusal"]
        assert (refusal["code"], refusal["details"]["findings"][0]["item"]) == (
            "ledger_damaged",
            "a",
        )


def test_a_forged_event_is_never_shown(cli, tamper):
    tamper("UPDATE events SET header = CAST(replace(header, 'tester', 'forger') AS BLOB)")
    assert cli("history", "a", exit=5)["refusal"]["code"] == "ledger_damaged"


def test_an_erasure_that_no_event_records_is_found(cli, tamper):
    with PmClient() as pm, pm.host.ledger.provider.write() as session:
        [row] = session.rows(
            "SELECT kind, key, commitment, salt, data FROM changes WHERE id = ?", (2**24,)
        )
        erased = Sealed(*row).erased([(1, 7)])
        session.rows("UPDATE changes SET salt = ?, data = ? WHERE id = ?", (*erased[3:], 2**24))
    assert "what is erased" in cli("verify", exit=5)["refusal"]["message"]


def test_damage_to_a_blocker_is_traced_to_what_waits_for_it(cli, tamper):
    cli("create", "Waits", "--id", "b", "--blocked-by", "a")
    tamper(f"UPDATE changes SET salt = 'x' WHERE id = {2**24}")
    findings = cli("verify", exit=5)["refusal"]["details"]["findings"]
    assert [finding["item"] for finding in findings] == ["a", "b"]


def test_a_forged_value_is_never_shown(cli, tamper):
    tamper("UPDATE changes SET data = CAST('\"Forged\"' AS BLOB) WHERE key = 'title'")
    for command in (["get", "a"], ["list"], ["history", "a"]):
        assert cli(*command, exit=5)["refusal"]["code"] == "ledger_damaged"


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE counts SET n = n + 1",
        "DELETE FROM marks WHERE tag = 'ready'",
        "UPDATE entries SET tags = 'oops'",
        "DELETE FROM marks; DELETE FROM entries; DELETE FROM counts",
    ],
)
def test_a_wrong_index_is_found_and_its_remedy_works(cli, tamper, sql):
    tamper(sql)
    assert "pm reindex" in cli("verify", exit=5)["refusal"]["remedy"]
    assert cli("reindex")["data"] == cli("verify", "a")["data"]
    assert cli("next")["returned"] == cli("search", "note")["returned"] == 1
