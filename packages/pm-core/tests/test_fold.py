"""The merge rule on histories written by hand. An event is named by a letter, its digest."""

from graphlib import TopologicalSorter

from hypothesis import given, settings, strategies as st

from pm_core.ledger.event import Event, Sealed
from pm_core.ledger.fold import Step, fold, heads_after


def step(name, parents="", *, op=None, by="east", asked="same", keep=None, **values):
    """A lower-case keyword writes that field, and a capital a note. None deletes."""
    action, result = ("resolve", {"creation": keep}) if keep else ("put", {})
    event = Event(name, "item", list(parents), by, "", action, op, "item", "", result, [], 0)
    changes = [
        Sealed("note" if key.isupper() else "field", key, value, value, value and value.encode())
        for key, value in values.items()
    ]
    return Step(event, 100 * ord(name), asked, changes)


def outcome(*steps):
    """The values shown, and the events on each side of each dispute."""
    folded = fold(steps)
    shown = {place[1]: folded.shown(place).change.data.decode() for place in folded.pointers()}
    disputes = {}
    for _, key, number in sorted(folded.sides()):
        disputes[key or "creation"] = disputes.get(key or "creation", "") + chr(number // 100)
    return shown, disputes


BIRTH = step("a", x="0")


def test_changes_to_different_parts_and_equal_changes_combine():
    east, west = step("b", "a", x="1", y="1"), step("c", "a", y="1", z="2")
    assert outcome(BIRTH, east, west) == ({"x": "1", "y": "1", "z": "2"}, {})
    assert fold([BIRTH, east, west]).pointers()["field", "z"] == west.first + 1
    assert heads_after("a", [west.event, east.event]) == ["b", "c"]


def test_a_dispute_shows_a_put_before_a_delete_and_then_the_lowest_digest():
    sides = [step("d", "a", x="2"), step("b", "a", x=None), step("c", "a", x="1")]
    assert outcome(BIRTH, *sides) == ({"x": "1"}, {"x": "bcd"})
    assert outcome(BIRTH, *sides, step("e", "bcd", x=None)) == ({}, {})


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.tuples(st.sets(st.integers(0, 9), min_size=1), st.booleans()), max_size=9))
def test_the_writes_that_stand_are_those_with_no_writing_descendant(shape):
    parents, writers = {"a": set()}, {"a"}
    for number, (picks, writes) in enumerate(shape, 1):
        parents[name := chr(97 + number)] = {chr(97 + pick % number) for pick in picks}
        writers |= {name} if writes else set()
    ancestors = {}
    for name, own in parents.items():
        ancestors[name] = own.union(*(ancestors[parent] for parent in own))
    standing = sorted(writers.difference(*(ancestors[name] for name in writers)))

    for order in (parents, TopologicalSorter(parents).static_order()):
        steps = [step(n, sorted(parents[n]), **{"x": n} if n in writers else {}) for n in order]
        assert [write.event for write in fold(steps).standing["field", "x"]] == standing


def test_twins_count_once_as_the_lowest_digest():
    twins = [step("c", "a", op="k", x="2", C="note"), step("b", "a", op="k", x="1", B="note")]
    assert outcome(BIRTH, *twins) == ({"x": "1", "B": "note"}, {})
    assert outcome(BIRTH, *twins, step("d", "c", x="3")) == ({"x": "3", "B": "note"}, {})
    assert outcome(BIRTH, *twins, step("d", "b", x="3")) == ({"x": "3", "B": "note"}, {})


def test_what_one_twin_alone_did_to_a_field_or_to_an_existing_part_is_kept():
    twins = [step("b", "a", op="k", y="1", B="new"), step("c", "a", op="k", z="1", A="changed")]
    assert outcome(step("a", A="old"), *twins) == (
        {"A": "changed", "B": "new", "y": "1", "z": "1"},
        {},
    )


def test_only_one_authors_one_request_under_one_key_is_a_twin():
    for first, second in [
        ({"op": "k"}, {"op": "other"}),
        ({"op": "k"}, {"op": "k", "by": "west"}),
        ({"op": "k"}, {"op": "k", "asked": "other"}),
        ({"op": "k", "asked": None}, {"op": "k", "asked": None}),
        ({}, {}),
    ]:
        sides = step("b", "a", x="1", **first), step("c", "a", x="2", **second)
        assert outcome(BIRTH, *sides)[1] == {"x": "bc"}


def test_two_requests_repeated_in_opposite_orders_are_a_dispute():
    east = [step("b", "a", op="p", x="1"), step("c", "b", op="q", x="2")]
    west = [step("d", "a", op="q", x="2"), step("e", "d", op="p", x="1")]
    assert outcome(BIRTH, *east, *west) == ({"x": "2"}, {"x": "ce"})


def test_creations_with_one_content_or_one_keyed_request_are_one():
    births = [step("a", x="0"), step("c", op="k", x="1"), step("b", op="k", x="0")]
    assert outcome(*births, step("d", "c", y="1")) == ({"x": "0", "y": "1"}, {})
    erased = [step(name, op="k", asked=None, x=name) for name in "ab"]
    assert outcome(*erased)[1] == outcome(BIRTH, step("b", x="1"))[1] == {"creation": "ab"}


def test_two_creations_never_combine_and_a_resolution_keeps_one():
    history = [BIRTH, step("b", y="0"), step("c", "b", z="1"), step("d", "ac")]
    assert outcome(*history) == ({"x": "0"}, {"creation": "ac"})

    history.append(step("e", "d", keep="c"))
    assert outcome(*history) == ({"y": "0", "z": "1"}, {})
    assert outcome(*history, step("f", "a", x="1")) == ({"y": "0", "z": "1"}, {"creation": "cf"})


def test_a_resolution_keeps_only_a_single_creation_that_it_has_seen():
    births = [BIRTH, step("b", y="0"), step("c", z="0"), step("d", "ab")]
    for named in "cdz":
        assert outcome(*births, step("e", "d", keep=named)) == ({"x": "0"}, {"creation": "abc"})


def test_creations_under_different_keys_are_two():
    assert outcome(step("a", op="p", x="0"), step("b", op="q", x="1"))[1] == {"creation": "ab"}


def test_creations_are_one_through_any_chain_of_likenesses():
    births = [step("c", op="k", x="0"), step("b", op="k", x="1"), step("a", x="0")]
    assert "creation" not in outcome(*births)[1]


def test_a_creation_that_two_clones_both_kept_stays_kept():
    history = [BIRTH, step("b", y="0"), step("c", "b", keep="b"), step("d", "ab", keep="b")]
    assert outcome(*history) == ({"y": "0"}, {})
