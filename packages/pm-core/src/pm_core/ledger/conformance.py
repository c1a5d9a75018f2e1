"""What any provider must do, as tests.

Subclass `ProviderConformance` in a pytest module, under a name that starts with `Test`, and
give it a `provider` fixture that yields a provider holding an empty ledger.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from pm_core.ledger.audit import all_item_ids, audit_history, audit_index, audit_store
from pm_core.ledger.event import CHUNK, Change, Intent, fields
from pm_core.ledger.index import Entry, Indexer, Selection, Text
from pm_core.ledger.provider import Provider
from pm_core.ledger.store import Draft, Ledger
from pm_core.ledger.view import Item, Receipt, View
from pm_core.refusal import Refusal


def _index(view: View, item: Item, changes: Sequence[Change]) -> Iterator[Entry | Text]:
    for kind, key, value in changes:
        if kind == "row":
            rank, tags = (value["rank"], value["tags"]) if value else (0, ())
            yield Entry(item.id, key, rank, tags)
        elif kind == "seat" and value:
            yield Entry("room", key, 0, ["in"])
        elif kind == "text":
            yield Text(item.id, key, *(value or ("", "")))


def _write(
    ledger: Ledger,
    decide: Callable[[View], Draft],
    intent: Intent,
    index: Indexer = _index,
) -> Receipt:
    return ledger.write(
        intent,
        decide,
        answer=lambda receipt: receipt,
        index=index,
        at="2030-01-01T00:00:00.000000Z",
        ids=lambda digits: os.urandom(digits // 2).hex(),
    )


def _put(
    ledger: Ledger, item: str, *changes: Change, op: str | None = None, revision: str | None = None
) -> Receipt:
    def decide(view: View) -> Draft:
        if revision:
            view.item(item).require_revision(revision)
        return Draft(item, changes, {"changed": len(changes)})

    return _write(ledger, decide, Intent("put", "tester", item, op, [revision, changes]))


def _row(key: str, rank: int, *tags: str) -> Change:
    return Change("row", key, {"rank": rank, "tags": tags})


def _state(ledger: Ledger) -> list[Any]:
    with ledger.read() as view:
        items = [view.item(name) for name in view.ids()]
        return [(item, list(view.all_parts(item)), list(view.history(item))) for item in items]


def _code(call: Callable[[], object]) -> str | None:
    try:
        call()
    except Refusal as refusal:
        return refusal.code
    return None


class ProviderConformance:
    @pytest.fixture
    def ledger(self, provider: Provider) -> Iterator[Ledger]:
        """Whatever a test did, the ledger must verify afterwards."""
        ledger = Ledger(provider)
        yield ledger
        with ledger.read() as view:
            findings = list(audit_store(view))
            for name in all_item_ids(view):
                findings += [*audit_history(view, name), *audit_index(view, name, _index)]
        assert findings == [], findings

    def test_state_is_the_fold_of_puts_and_deletes(self, ledger: Ledger) -> None:
        first = _put(ledger, "a", *fields(x=1, y="é😀"), Change("note", "k", [True, None]))
        second = _put(ledger, "a", *fields(x=None, z={}))
        with ledger.read() as view:
            item = view.item("a")
            assert (item.fields, item.events) == ({"y": "é😀", "z": {}}, 2)
            assert item.revision == second.revision
            assert second.event.parents == [first.revision]
            assert [part.value for part in view.parts(item, "note")] == [[True, None]]
            assert view.at(item, first.revision)[0].fields == {"x": 1, "y": "é😀"}

    def test_a_retry_returns_the_original_receipt(self, ledger: Ledger) -> None:
        first = _put(ledger, "a", *fields(x=1), op="k")
        later = _put(ledger, "a", *fields(x=2))
        before = _state(ledger)
        retried = _put(ledger, "a", *fields(x=1), op="k")
        assert retried == Receipt(first.event, later.revision, replayed=True)
        assert _state(ledger) == before

    def test_a_key_is_bound_to_one_request_within_one_item(self, ledger: Ledger) -> None:
        _put(ledger, "a", *fields(x=1), op="k")
        assert _code(lambda: _put(ledger, "a", *fields(x=2), op="k")) == "operation_conflict"
        assert not _put(ledger, "b", *fields(x=2), op="k").replayed

    def test_a_refusal_writes_nothing_and_keeps_its_key_unused(self, ledger: Ledger) -> None:
        old = _put(ledger, "a", *fields(x=1)).revision
        new = _put(ledger, "a", *fields(x=2)).revision
        before = _state(ledger)
        assert _code(lambda: _put(ledger, "a", op="k", revision=old)) == "revision_conflict"
        assert _state(ledger) == before
        assert not _put(ledger, "a", op="k", revision=new).replayed

    def test_a_failure_while_indexing_undoes_the_whole_write(self, ledger: Ledger) -> None:
        def failing(*_: object) -> Iterator[Entry]:
            raise ZeroDivisionError

        intent = Intent("put", "tester", "a", None, None)
        with pytest.raises(ZeroDivisionError):
            _write(ledger, lambda _: Draft("a", fields(x=1)), intent, failing)
        assert _state(ledger) == []

    def test_parts_page_in_code_point_order(self, ledger: Ledger) -> None:
        keys = ["B", "a", "a b", "a-b", "ab", "é", "😀"]
        _put(ledger, "a", *(Change("note", key, key) for key in reversed(keys)))
        with ledger.read() as view:
            item = view.item("a")
            assert [part.key for part in view.parts(item, "note")] == keys
            page = view.parts(item, "note", prefix="a", after="a", limit=2)
            assert [part.key for part in page] == ["a b", "a-b"]
            assert view.parts_at(item, "note", ["é", "absent"]).keys() == {"é"}

    def test_a_write_may_span_many_chunks(self, ledger: Ledger) -> None:
        size = 2 * CHUNK + 1
        receipt = _put(ledger, "a", *(_row(str(n), n, "all") for n in range(size)))
        with ledger.read() as view:
            assert len(receipt.event.chunks) == 3
            assert view.count_parts(view.item("a"), "row") == size
            assert view.index.counts("a") == {"all": size}

    def test_the_index_follows_changes_and_removals(self, ledger: Ledger) -> None:
        _put(ledger, "a", _row("p", 3, "x"), _row("q", 2, "x", "y"), _row("r", 1, "z", "y"))
        _put(ledger, "a", Change("row", "p", None), _row("s", 4, "x", "y"), _row("r", 5, "z"))
        for _ in range(2):
            with ledger.read() as view:
                either, both = Selection("a", [["x", "z"]]), Selection("a", [["x", "z"], ["y"]])
                assert view.index.counts("a") == {"x": 2, "y": 2, "z": 1}
                first, *rest = view.index.select(either)
                assert [first, *rest] == [(2, "q"), (4, "s"), (5, "r")]
                assert view.index.select(either, after=first, limit=1) == rest[:1]
                assert (view.index.count(either), view.index.count(both)) == (3, 2)
                assert view.index.select(either._replace(shard=(1, 2))) == [(5, "r")]
            ledger.reindex(_index)

    def test_search_takes_words_as_text_and_follows_changes(self, ledger: Ledger) -> None:
        _put(ledger, "body", Change("text", "k", ["Other", "The login times out"]))
        _put(ledger, "title", Change("text", "k", ["Login timeout", "Seen twice"]))
        _put(ledger, "gone", Change("text", "k", ["Login", ""]))
        _put(ledger, "gone", Change("text", "k", None))
        with ledger.read() as view:
            assert view.index.search(["LOGIN"]) == ["title", "body"]
            assert view.index.search(["log", "twice"]) == ["title"]
            assert view.index.search(['"login', "OR", "a:*&!(", "'"]) == []

    def test_search_finds_a_word_in_a_script_without_spaces(self, ledger: Ledger) -> None:
        _put(ledger, "a", Change("text", "k", ["日本語のテスト", "ＡＰＩ"]))
        with ledger.read() as view:
            assert view.index.search(["テスト", "api"]) == ["a"]
            assert view.index.search(["中文"]) == []

    def test_writers_guarded_by_the_index_take_turns(self, ledger: Ledger) -> None:
        def list_if_room(name: str) -> None:
            def decide(view: View) -> Draft:
                view.guard_all("room")
                room = view.index.counts("room")["in"] < 3
                return Draft(name, [Change("seat", name, room)])

            _write(ledger, decide, Intent("sit", "tester", name, None, None))

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(list_if_room, "abcdefghijklmnop"))
        with ledger.read() as view:
            assert view.index.counts("room") == {"in": 3}

    def test_simultaneous_writers_lose_no_update(self, ledger: Ledger) -> None:
        _put(ledger, "a", *fields(n=0))

        def add_one(number: int) -> None:
            def decide(view: View) -> Draft:
                return Draft("a", fields(n=view.item("a").fields["n"] + 1))

            _write(ledger, decide, Intent("add", "tester", "a", f"k{number // 2}", None))

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(add_one, range(120)))  # each key is sent twice
        with ledger.read() as view:
            assert view.item("a").fields == {"n": 60}

    def test_one_of_many_writers_at_one_revision_wins(self, ledger: Ledger) -> None:
        revision = _put(ledger, "a", *fields(n=0)).revision

        def attempt(number: int) -> str | None:
            return _code(lambda: _put(ledger, "a", *fields(n=number), revision=revision))

        with ThreadPoolExecutor(8) as pool:
            outcomes = list(pool.map(attempt, range(8)))
        assert (outcomes.count(None), outcomes.count("revision_conflict")) == (1, 7)

    def test_a_creation_without_an_id_is_keyed_in_the_whole_tracker(self, ledger: Ledger) -> None:
        def create(name: str) -> Receipt:
            intent = Intent("create", "tester", None, "birth", "same")
            return _write(ledger, lambda _: Draft(name, fields(x=1)), intent)

        with ThreadPoolExecutor(4) as pool:
            receipts = list(pool.map(create, "abcd"))
        assert len({receipt.event.item for receipt in receipts}) == len(_state(ledger)) == 1
