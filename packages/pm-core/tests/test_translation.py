"""From the TypeScript tracker's items to parts, with no file and no ledger."""

from pm_core.importing.original import Original
from pm_core.importing.translation import Translation
from pm_digest import digest


def translated(*items, histories=None):
    by_id = {item["id"]: item for item in items}
    return Translation(Original("old", [], {}, by_id, histories or {}, []))


def test_an_item_gets_defaults_and_numbered_parts_and_no_empty_field():
    comments = [{"text": "Bare"}, {"text": "Signed", "author": "east", "created_at": "then"}]
    item = {"id": "a", "description": "", "blocked_by": "a-vendor", "comments": comments}

    assert translated(item, histories={"a": [{"n": 1}, {"n": 2}]}).parts["a"] == {
        ("field", "title"): "a",
        ("field", "type"): "Task",
        ("field", "status"): "open",
        ("field", "priority"): 2,
        ("field", "blocked_by"): "a-vendor",
        ("comment", "00000000-00000000"): {"text": "Bare", "author": "", "at": ""},
        ("comment", "00000000-00000001"): {"text": "Signed", "author": "east", "at": "then"},
        ("provenance", "000001"): {"n": 1},
        ("provenance", "000002"): {"n": 2},
    }


def test_counts_add_up_over_items():
    rows = {"comments": [{"text": "x"}], "dependencies": [{"id": "z", "kind": "related"}] * 2}
    both = translated({"id": "a", **rows}, {"id": "b", **rows}, histories={"a": [1], "b": [1, 2]})
    assert both.counts == {"comments": 2, "dependencies": 4, "history": 3}


def test_a_turned_link_names_its_other_end_and_absent_items_end_no_search_for_cycles():
    links = [{"id": "b", "kind": "blocks", "author": "east"}, {"id": "gone", "kind": "depends_on"}]
    parts = translated({"id": "a", "dependencies": links, "parent": "lost"}, {"id": "b"}).parts
    assert parts["b"]["link", "blocked_by a"] == {"id": "a", "kind": "blocked_by", "author": "east"}


def test_twenty_items_of_a_long_cycle_are_named():
    ring = ({"id": f"i{n}", "blocked_by": f"i{(n + 1) % 21}"} for n in range(21))
    assert sum("cycle of blockers" in loss.what for loss in translated(*ring).losses) == 20


def test_an_item_without_a_body_has_the_hash_of_an_empty_one_and_one_with_no_hash_is_noted():
    last = {"after_hash": digest({"body": "", "front_matter": {"id": "a"}})}
    losses = translated({"id": "a"}, {"id": "b", "n": 1e400}, histories={"a": [last]}).losses
    assert {loss.where for loss in losses} == {"b"}
