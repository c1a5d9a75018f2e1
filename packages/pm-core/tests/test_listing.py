"""How the tracker lists what a package or an import wrote."""

from pm_core.ledger import Change, Draft, fields
from pm_core.model import Request
from pm_core.result import Committed


def put(pm, item, *changes):
    pm.host.commit("put", Request(), lambda _: Draft(item, changes), Committed, item=item)


def ids(page):
    return [row.id for row in page.rows]


def test_a_packages_item_is_never_ready_and_is_searched_by_its_prose_alone(pm):
    put(pm, "a", *fields(package="plot", status="open", title="Head", body="Prose", own="Inner"))

    assert (ids(pm.list()), ids(pm.next())) == (["a"], [])
    assert [pm.search(word).total for word in ("head", "prose", "inner")] == [1, 1, 0]
    assert "plot plugin" in pm.context().warnings[0]


def test_an_item_is_as_old_as_it_says_and_by_default_open_at_priority_2(pm):
    pm.create("Recent", id="recent")
    pm.create("Urgent", id="urgent", priority=1)
    for name, micros in (("a", 1), ("b", 0)):
        put(pm, name, *fields(type="Old:kind", created_at=f"2001-01-01T00:00:00.00000{micros}Z"))

    assert ids(pm.next()) == ["urgent", "b", "a", "recent"]
    assert ids(pm.next(type="old:KIND")) == ["b", "a"]


def test_a_removed_comment_is_not_found(pm):
    pm.create("A", id="a")
    put(pm, "a", Change("comment", "k", {"author": "first", "at": "then", "text": "Mistaken"}))
    assert ids(pm.search("mistaken")) == ["a"]
    put(pm, "a", Change("comment", "k", None))
    assert ids(pm.search("mistaken")) == []


def test_a_link_of_another_kind_blocks_nothing_and_leaves_no_trace(pm):
    pm.create("A", id="a")
    pm.create("B", id="b")
    pm.link("a", "implements", "b")
    pm.link("b", "blocked_by", "a")
    assert ids(pm.next()) == ["a"]

    pm.unlink("a", "implements", "b")
    assert [link.kind for link in pm.get("b").links] == ["blocked_by"]


def test_a_change_of_status_records_nothing_else(pm):
    pm.create("A", id="a")
    pm.claim("a")
    assert pm.history("a").rows[0].changes == "claimed_by=first; status=in_progress"
