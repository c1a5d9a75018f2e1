"""The event format as docs/ledger.md gives it, and the write path's own refusals."""

import json
import tracemalloc
from hashlib import sha256

import pytest
import rfc8785

from pm_core import PmClient, create_memory_host
from pm_core.host import random_ids
from pm_core.ledger import Change, Draft, Event, Intent, fields
from pm_core.ledger.erasure import blanks_in, occurrences, recorded_blanks, spelling
from pm_core.ledger.event import Sealed, request_digest, revision_of, seal
from pm_core.ledger.provider import Overtaken
from pm_core.model import Request
from pm_core.result import Committed, Receipted


def hashed(value):
    return sha256(value if isinstance(value, bytes) else rfc8785.dumps(value)).hexdigest()


def sealed(*changes, action="put", item="a", result=None):
    intent = Intent(action, "tester", item, "k", {"asked": 1})
    salts = "1" * 32 + "2" * 32 + "3" * 32
    return seal(intent, "a", ["q", "p"], changes, result or {}, at="then", ids=lambda n: salts[:n])


@pytest.mark.parametrize(
    ("item", "scope", "key_scope"), [("a", "item", "a"), (None, "tracker", "")]
)
def test_an_event_is_spelled_as_the_format_says(item, scope, key_scope):
    made = sealed(Change("note", "x", ["é"]), Change("note", "y", None), item=item, result={"n": 1})

    opening, commitment = "1" * 32 + hashed({"asked": 1}), hashed(("2" * 32 + '["é"]').encode())
    header = {
        "format": 1,
        "item": "a",
        "parents": ["p", "q"],
        "author": "tester",
        "at": "then",
        "action": "put",
        "op": "k",
        "op_scope": scope,
        "request": hashed(opening.encode()),
        "result": {"n": 1},
        "changes": 2,
        "chunks": [hashed([["note", "x", commitment], ["note", "y", None]])],
    }
    assert (made.header, made.opening) == (rfc8785.dumps(header), opening)
    assert (made.event.digest, made.event.key_scope) == (hashed(header), key_scope)
    assert request_digest(opening) == hashed({"asked": 1})
    assert [change.opened() for change in made.changes] == [
        ("note", "x", ["é"]),
        ("note", "y", None),
    ]
    assert (revision_of(["q"]), revision_of(["q", "p"])) == ("q", hashed(["p", "q"]))


def test_neither_a_value_nor_a_result_holds_a_float():
    for attempt in (lambda: sealed(Change("n", "x", 0.5)), lambda: sealed(result={"n": 0.5})):
        with pytest.raises(ValueError, match="floats"):
            attempt()


def test_an_event_of_another_format_is_not_read():
    header = rfc8785.dumps(json.loads(sealed().header) | {"format": 2})
    assert Event.checked(hashed(header), header) is None


def test_an_event_is_read_only_under_its_own_digest():
    event, header, *_ = sealed()
    assert (Event.checked(event.digest, header), Event.checked("0" * 64, header)) == (event, None)


def test_a_change_is_intact_only_as_it_was_committed():
    put, delete = sealed(*fields(x=1, y=None)).changes
    assert (put.intact(), delete.intact(), put._replace(data=b"2").intact()) == (True, True, False)
    assert (put.opened(), request_digest(None)) == (("field", "x", 1), None)


def test_erasures_commute_and_what_is_left_is_still_checked():
    [whole] = sealed(Change("note", "x", "one two")).changes
    erased = whole.erased([(1, 4)]).erased([(5, 8)])

    assert erased == whole.erased([(5, 8), (1, 4)])
    assert blanks_in(erased) == [(1, 4), (5, 8)]
    assert erased.salt == "!" + hashed(whole.commitment.encode() + b'"\0\0\0 \0\0\0"')
    assert (erased.intact(), erased.opened().value) == (True, "[redacted] [redacted]")
    assert not erased._replace(data=erased.data.replace(b" ", b"-")).intact()
    for damaged in (whole._replace(salt=None), Sealed("note", "x", None, None, b"1")):
        assert not damaged.intact()


def test_recorded_spans_that_touch_are_one():
    spans = [["e", 0, 4, 9], ["e", 0, 1, 4], ["e", 0, 5, 6], ["e", 0, 10, 12], ["e", 1, 1, 2]]
    events = [sealed(action=name, result={"erased": spans}).event for name in ("redact", "put")]
    assert recorded_blanks(events[:1]) == {("e", 0): [(1, 9), (10, 12)], ("e", 1): [(1, 2)]}
    assert recorded_blanks(events[1:]) == {}


@pytest.mark.parametrize(
    ("value", "text", "left"),
    [
        ({"name": "a name"}, "name", {"name": "a ####"}),
        ({"My name": 1}, "name", {"My ####": 1}),
        ({"id": ["name"], "text": "name"}, "name", {"id": ["name"], "text": "####"}),
        (["\name", "\x1fame"], "name", ["\name", "\x1fame"]),
        (["\x1fame"], "001fame", ["\x1fame"]),
        (['a "b" c'], '"b"', ["a ##### c"]),
    ],
)
def test_only_text_within_strings_is_erased(value, text, left):
    data = bytearray(rfc8785.dumps(value))
    for start, end in occurrences(bytes(data), spelling(text), ["id"]):
        data[start:end] = b"#" * (end - start)
    assert json.loads(data) == left


def write(pm, *changes, answer=Committed):
    return pm.host.commit("put", Request(), lambda _: Draft("a", changes), answer, item="a")


def test_a_draft_that_is_too_large_or_says_two_things_writes_nothing(pm, refused, monkeypatch):
    with pytest.raises(ValueError, match="at most once"):
        write(pm, *fields(x=1), *fields(x=2))
    monkeypatch.setattr("pm_core.ledger.store.MAX_CHANGES", 1)
    assert refused(write, pm, *fields(x=1, y=2)).code == "capacity_exceeded"
    assert pm.verify().events == 0


def test_a_write_that_is_always_overtaken_gives_up(pm, refused):
    def overtaken(_):
        raise Overtaken.by_another()

    refusal = refused(pm.host.commit, "put", Request(), overtaken, Committed, item="a")
    assert (refusal.code, refusal.retryable) == ("contention", True)


def test_a_receipt_names_its_request_and_result_by_digest(pm):
    receipt = write(pm, *fields(x=1), answer=Receipted)
    with pm.host.read() as view:
        [(_, event)] = view.history(view.item("a"))
    assert (receipt.request_digest, receipt.result_digest) == (event.request, hashed({}))


def test_a_sealed_event_takes_memory_in_step_with_its_values():
    changes = [Change("part", str(number), {"number": number}) for number in range(2000)]
    intent = Intent("fill", "tester", "item", None, {})
    tracemalloc.start()
    try:
        sealed = seal(intent, "item", (), changes, {}, at="2027-01-01T00:00:00Z", ids=random_ids)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 600 * len(sealed.changes)


def test_a_view_lists_the_events_past_a_position_in_order():
    with PmClient(host=create_memory_host("tester")) as pm:
        pm.create("First", id="a")
        with pm.host.read() as view:
            number, _ = view.position()
        written = [pm.create("Second", id="b"), pm.comment("a", "Later")]

        with pm.host.read() as view:
            events = [event for _, event in view.events_after(number)]

    assert [(e.item, e.digest) for e in events] == [(w.owner_id, w.revision) for w in written]
