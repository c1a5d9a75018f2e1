"""Links, cycles, and what they do to readiness."""

from itertools import count

import pytest
from hypothesis import given, settings, strategies as st

from pm_core.tracker.graph import has_path, reaches, walk


def ready(pm):
    return [row.id for row in pm.next(limit=100).rows]


def steps(pm, call):
    """How much work the database does for a call, in tens of its instructions."""
    ticks = count()
    pm.host.ledger.provider._connection.set_progress_handler(lambda: next(ticks) < 0, 10)
    call()
    return next(ticks)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sets(st.tuples(*[st.sampled_from("abcdef")] * 2), max_size=9))
def test_a_search_from_both_ends_finds_what_the_transitive_closure_holds(edges):
    closure = {*edges, *((node, node) for node in "abcdef")}
    for via in "abcdef":
        closure |= {(a, d) for a, b in closure if b == via for c, d in closure if c == via}

    def ahead(node):
        return [b for a, b in edges if a == node]

    def behind(node):
        return [a for a, b in edges if b == node]

    assert sorted(walk("a", ahead)) == sorted(b for a, b in closure if a == "a")
    for goal in "abcdef":
        found = ("a", goal) in closure
        assert has_path("a", goal, ahead, behind) == reaches("a", goal, ahead) == found


@pytest.mark.parametrize("field", ["blocked_by", "parent"])
def test_adding_to_a_chain_costs_the_same_at_any_length(pm, field):
    pm.create("First", id="i0")
    costs = [
        steps(pm, lambda n=n: pm.create("Next", id=f"i{n + 1}", **{field: f"i{n}"}))
        for n in range(150)
    ]
    assert min(costs[-10:]) < 1.5 * min(costs[5:15])


def test_starting_a_blocker_costs_the_same_however_many_wait_for_it(pm):
    for gate, waiting in (("few", 1), ("many", 150)):
        pm.create("Gate", id=gate)
        for _ in range(waiting):
            pm.create("Waits", blocked_by=gate)
    assert steps(pm, lambda: pm.claim("many")) < 1.5 * steps(pm, lambda: pm.claim("few"))


@pytest.mark.parametrize("kind", ["blocked_by", "parent"])
def test_two_links_made_at_once_never_close_a_cycle(pm, refused, kind, monkeypatch):
    for name in "abcdefg":
        pm.create(name, id=name)
    for source, target in ("be", "ef", "fg", "gc", "da"):
        pm.link(source, kind, target)
    provider = pm.host.ledger.provider

    def overtaken():
        monkeypatch.undo()
        pm.link("c", kind, "d")
        return provider.write()

    # The first decides without reading c, and the second commits before it takes the lock.
    monkeypatch.setattr(provider, "write", overtaken)
    assert refused(pm.link, "a", kind, "b").code == "cycle"


def test_related_is_one_link_from_either_end(pm, refused):
    for name in "ab":
        pm.create(name, id=name)
    pm.link("a", "related", "b")
    assert pm.link("b", "related", "a").owner_id == "a"
    assert pm.get("a").link_count == pm.get("b").link_count == 1

    assert not pm.unlink("b", "related", "a", op="k").replayed
    assert pm.unlink("b", "related", "a", op="k").replayed
    assert pm.get("a").links == []
    assert refused(pm.unlink, "b", "related", "absent").code == "not_found"
    assert refused(pm.link, "a", "related", "b", op="k").code == "operation_conflict"


def test_blockers_may_be_given_with_commas(pm):
    for name in "ab":
        pm.create(name, id=name)
    pm.create("C", id="c", blocked_by="a, b,")
    assert [(link.kind, link.id) for link in pm.get("c").links] == [
        ("blocked_by", "a"),
        ("blocked_by", "b"),
    ]


def test_ending_a_blocker_frees_only_what_is_open_and_unclaimed(pm):
    pm.create("Gate", id="gate")
    for status in ("open", "draft", "canceled"):
        pm.create("Waits", id=status, status=status, blocked_by="gate")
    pm.create("Waits", id="claimed", blocked_by="gate")
    pm.claim("claimed")
    pm.update("claimed", status="open")

    pm.close("gate", "Done")
    assert ready(pm) == ["open"]
    pm.update("gate", status="canceled")
    assert ready(pm) == ["open"]
    pm.update("gate", status="draft")
    assert ready(pm) == []
    assert pm.verify().valid
