import re

import pytest

from pm_core import PmClient


def ids(page):
    return [row.id for row in page.rows]


def other(pm):
    return PmClient(host=pm.host.replace(author="second"))


def test_an_item_is_created_with_tidy_fields_and_a_random_id(pm):
    made = pm.create(" Fix it ", type="issue", tags=["b,A", "a"], fields={"risk": "low"})

    item = pm.get(made.owner_id).item

    assert re.fullmatch("pm-[0-9a-z]{8}", item.pop("id"))
    assert item.pop("created_at") == item.pop("updated_at")
    assert item == {
        "title": "Fix it",
        "type": "Issue",
        "status": "open",
        "priority": 2,
        "tags": ["A", "b"],
        "risk": "low",
        "author": "first",
    }


def test_a_creation_without_an_id_is_replayed_by_its_key(pm, refused):
    first = pm.create("Once", op="k")

    again = pm.create("Once", op="k", priority=2)

    assert (again.owner_id, again.replayed) == (first.owner_id, True)
    assert refused(pm.create, "Other", op="k").code == "operation_conflict"
    assert pm.list().total == len(pm.history(first.owner_id, op="k").rows) == 1


def test_an_old_revision_can_be_read_but_not_written_to(pm, refused):
    old = pm.create("Old", id="a", description="Text").revision
    pm.create("B", id="b")
    pm.comment("a", "Note")
    linked = pm.link("a", "related", "b").revision
    pm.unlink("a", "related", "b")
    pm.update("a", title="New", unset=["description"])

    then = pm.get("a", at=old)

    assert (then.item["title"], then.item["description"], then.comments) == ("Old", "Text", [])
    assert [link.id for link in pm.get("a", at=linked).links] == ["b"]
    assert "description" not in pm.get("a").item
    assert refused(pm.get, "a", at="0" * 64).exit_code == 3
    writes = [
        (pm.update, "a"),
        (pm.claim, "a"),
        (pm.release, "a"),
        (pm.reopen, "a"),
        (pm.close, "a", "Done"),
        (pm.comment, "a", "Note"),
        (pm.link, "a", "blocks", "b"),
        (pm.unlink, "a", "blocks", "b"),
    ]
    for write, *arguments in writes:
        change = {"priority": 0} if write == pm.update else {}
        assert refused(write, *arguments, revision=old, **change).code == "revision_conflict"


def test_tags_are_added_and_removed_in_any_letter_case(pm):
    pm.create("A", id="a", tags=["One", "two"])
    pm.update("a", add_tags=["ONE", "three"], remove_tags=["Two"])
    assert pm.get("a").item["tags"] == ["One", "three"]
    assert ids(pm.list(tags=["oNe", "three"])) == ["a"]


def test_an_accent_matches_however_it_is_encoded(pm):
    pm.host.settings = {"types": ["Cafe\u0301"]}
    pm.create("A", id="a", type="café", tags=["É", "e\u0301"])
    assert pm.get("a").item["tags"] == ["É"]
    assert ids(pm.list(tags="e\u0301", type="CAFÉ")) == ["a"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({}, "input"),
        ({"status": "closed"}, "status"),
        ({"status": "finished"}, "status"),
        ({"type": "Novel"}, "type"),
        ({"priority": 5}, "priority"),
        ({"priority": "1"}, "priority"),
        ({"title": " "}, "title"),
        ({"unset": ["title"]}, "unset"),
        ({"fields": {"status": "closed"}}, "fields"),
        ({"fields": {f"f{n}": "x" for n in range(300)}}, "fields"),
        ({"add_tags": [f"t{n}" for n in range(256)]}, "add_tags"),
        ({"parent": "absent"}, "parent"),
        ({"colour": "red"}, "colour"),
        ({"body": "key AKIA" + "A1" * 8}, "body"),
    ],
)
def test_a_bad_update_names_its_field_and_writes_nothing(pm, refused, change, field):
    revision = pm.create("A", id="a", tags=["x"]).revision
    assert refused(pm.update, "a", **change).details["field"] == field
    assert pm.get("a").revision == revision


def test_a_type_from_the_settings_is_accepted(pm):
    pm.host.settings = {"types": ["Story"]}
    pm.create("A", id="a", type="story")
    assert ids(pm.list(type="STORY")) == ["a"]


def test_a_claim_is_respected_until_it_is_taken_over_on_the_record(pm, refused):
    pm.create("A", id="a")
    pm.claim("a")

    for attempt in (pm.claim, other(pm).claim, other(pm).release):
        assert refused(attempt, "a").details == {"claimed_by": "first"}
    assert other(pm).claim("a", force=True).taken_from == "first"
    assert "takeover from first" in pm.history("a").rows[0].changes
    assert pm.release("a", force=True).taken_from == "second"
    assert refused(pm.release, "a").code == "not_claimed"
    assert ids(pm.next()) == ["a"]


def test_claiming_the_next_item_takes_the_most_urgent_once(pm, refused):
    pm.create("Later", id="later")
    pm.create("Urgent", id="urgent", priority=0)

    claims = [pm.claim(next=True, op=key).owner_id for key in ("x", "x", "y")]

    assert claims == ["urgent", "urgent", "later"]
    assert refused(pm.claim, next=True).exit_code == 3
    assert refused(pm.claim).exit_code == 2


def test_closing_ends_the_claim_and_reopening_clears_the_reason(pm, refused):
    pm.create("B", id="b")
    pm.create("A", id="a", blocked_by=["b"])
    pm.claim("a")
    assert refused(pm.reopen, "a").code == "invalid_transition"

    assert pm.close("a", "Not needed", cancel=True).open_blockers == 1

    item = pm.get("a").item
    assert (item["status"], item["close_reason"]) == ("canceled", "Not needed")
    assert "claimed_by" not in item
    assert refused(pm.claim, "a").code == refused(pm.close, "a", "x").code == "invalid_transition"
    pm.reopen("a")
    assert "close_reason" not in pm.get("a").item


def test_work_is_ready_only_while_no_blocker_is_open(pm):
    for name in "abc":
        pm.create(name, id=name)
    pm.link("a", "blocks", "c")
    pm.link("c", "depends-on", "b")

    pm.close("a", "Done")
    assert ids(pm.next()) == ["b"]
    pm.update("b", status="Cancelled")
    assert ids(pm.next()) == ["c"]
    pm.reopen("a")
    assert ids(pm.next()) == ["a"]
    pm.unlink("c", "blocked_by", "a")
    assert ids(pm.next()) == ["a", "c"]


@pytest.mark.parametrize("kind", ["blocks", "blocked_by", "parent", "child"])
def test_a_cycle_refuses(pm, refused, kind):
    for name in "abc":
        pm.create(name, id=name)
    pm.link("a", kind, "b")
    pm.link("b", kind, "c")

    assert refused(pm.link, "c", kind, "a").code == refused(pm.link, "a", kind, "a").code == "cycle"
    pm.unlink("a", kind, "b")
    assert refused(pm.unlink, "a", kind, "b").exit_code == 3
    assert not pm.link("c", kind, "a").replayed


def test_links_are_shown_from_both_ends(pm, refused):
    pm.create("A", id="a")
    pm.create("B", id="b", parent="a", blocked_by=["a"])
    pm.link("b", "implements", "a")

    shown = pm.get("a")

    assert [(link.kind, link.id) for link in shown.links] == [
        ("blocks", "b"),
        ("incoming:implements", "b"),
    ]
    assert (shown.children, ids(pm.list(parent="a"))) == (1, ["b"])
    assert refused(pm.link, "a", "related", "a").exit_code == 2


def test_lists_page_in_order_of_urgency_and_a_write_voids_the_cursor(pm, refused):
    for n in range(7):
        pm.create("Item", id=f"i{n}", priority=4 - n % 3, status="draft" if n % 2 else "open")
    pages = [pm.list(limit=3)]
    while pages[-1].next_cursor:
        pages.append(pm.list(limit=3, cursor=pages[-1].next_cursor))

    assert [ids(page) for page in pages] == [["i2", "i5", "i1"], ["i4", "i0", "i3"], ["i6"]]
    assert [page.remaining for page in pages] == [4, 1, 0]
    cursor = pages[0].next_cursor
    for query in ({"limit": 4}, {"limit": 3, "all": True}):
        assert refused(pm.list, cursor=cursor, **query).code == "stale_cursor"
    for garbled in ("", "é", cursor[:-1], cursor + "A", cursor[1:]):
        assert refused(pm.list, limit=3, cursor=garbled).code == "stale_cursor"
    pm.comment("i0", "Note")
    assert refused(pm.list, limit=3, cursor=cursor).code == "stale_cursor"


def test_search_covers_fields_and_comments_and_takes_punctuation_as_text(pm):
    pm.create("Authentication fails", id="a", type="Issue")
    pm.create("Other", id="b", body="Café authentication")
    pm.comment("b", "See src/login.py")
    pm.close("b", "Obsolete")

    assert ids(pm.search("auth")) == ["a", "b"]
    assert ids(pm.search("auth", status=["open"])) == ids(pm.search("auth", type="issue")) == ["a"]
    for words in ("cafe", "src/login.py", "obsolete", 'login" -- *'):
        assert ids(pm.search(words)) == ["b"]
    assert ids(pm.search("(((")) == ids(pm.search("title:other OR fails")) == []
    first = pm.search("auth", limit=1)
    assert ids(pm.search("auth", limit=1, cursor=first.next_cursor)) == ["b"]
    pm.update("a", title="Renamed")
    assert ids(pm.search("fails")) == []


def test_history_pages_from_the_newest_event(pm):
    pm.create("A", id="a", fields={f"f{n}": "x" for n in range(9)})
    pm.update("a", priority=0)
    pm.comment("a", "Note", op="k")

    first = pm.history("a", limit=2)
    [last] = pm.history("a", limit=2, cursor=first.next_cursor).rows

    assert [(row.op, row.changes) for row in first.rows] == [
        ("k", "comment: Note"),
        (None, "priority=0"),
    ]
    assert (last.action, last.changes[-6:]) == ("create", "6 more")


def test_context_puts_ones_own_claims_first_and_names_the_next_command(pm):
    for name in "abc":
        pm.create(name, id=name)
    other(pm).claim("a")
    pm.claim("b")

    context = pm.context()

    assert [(work.state, work.command) for work in context.claims] == [
        ("claimed by first", "pm get b"),
        ("claimed by second", "pm get a"),
    ]
    assert [work.command for work in context.ready] == ["pm claim c"]
    assert (context.counts["claimed"], context.unsynced_events) == (2, 5)


@pytest.mark.parametrize(
    "change",
    [
        {"body": "New", "unset": ["body"]},
        {"fields": {"risk": "low"}, "unset": ["risk"]},
        {"add_tags": ["a"], "unset": ["tags"]},
        {"add_tags": ["a"], "remove_tags": ["A"]},
    ],
)
def test_an_update_that_contradicts_itself_refuses(pm, refused, change):
    pm.create("A", id="a")
    assert refused(pm.update, "a", **change).remedy == "Do one or the other."


def test_an_item_at_the_limit_of_fields_can_still_trade_one_for_another(pm, refused):
    pm.create("A", id="a", body="Built in", fields={f"f{n}": "x" for n in range(256)})
    assert "256" in refused(pm.update, "a", fields={"more": "x"}).message
    pm.update("a", fields={"more": "x"}, unset=["f0"], assignee="second")
    assert pm.get("a").item["more"] == "x"


def test_a_mistyped_filter_is_not_taken_for_an_empty_list(pm):
    pm.host.settings = {"types": ["Story"]}
    pm.create("Item", id="a", type="Story")
    pm.host.settings = {}

    assert ids(pm.list(type="story")) == ["a"]
    assert pm.list(type="Epic", parent="a").warnings == []
    for page in (pm.list(type="Storey"), pm.next(parent="b"), pm.search("item", type="x")):
        assert (page.total, len(page.warnings)) == (0, 1)


def test_search_covers_ones_own_fields_and_not_the_trackers(pm):
    pm.create("A", id="a", tags=["urgent"], fields={"component": "billing"}, assignee="second")
    assert ids(pm.search("billing urgent")) == ["a"]
    assert [pm.search(word).total for word in ("first", "second", "task", "open")] == [0] * 4
    pm.update("a", unset=["component"])
    assert ids(pm.search("billing")) == []


def test_each_filter_selects_by_its_own_field(pm):
    pm.create("A", id="a", assignee="second", priority=1)
    pm.create("B", id="b")
    pm.claim("b")
    assert ids(pm.list(assignee="second")) == ids(pm.list(priority=1)) == ["a"]
    assert ids(pm.list(claimed_by="first")) == ids(pm.list(status="in-progress")) == ["b"]


def test_export_gives_every_comment_where_get_gives_the_newest(pm):
    pm.create("A", id="a")
    for number in range(52):
        pm.comment("a", str(number))
    exported = [part.value["text"] for part in pm.export("a", kind="comment")]
    assert exported == list(map(str, range(52)))
    assert [comment.text for comment in pm.get("a").comments] == exported[2:]


def test_setting_the_status_that_an_item_has_keeps_its_reason(pm):
    pm.create("A", id="a")
    pm.close("a", "Not needed", cancel=True)
    pm.update("a", status="canceled")
    assert pm.get("a").item["close_reason"] == "Not needed"


def test_a_generated_id_is_never_one_in_use(pm):
    digits = iter(["00" * 8, "00" * 8, "01" * 8])
    pm.host.ids = lambda count: next(digits) if count == 16 else "0" * count
    assert [pm.create(title).owner_id for title in "AB"] == ["pm-00000000", "pm-11111111"]


@pytest.mark.parametrize("filters", [{"tags": 1}, {"tags": [1]}, {"status": [1]}])
def test_a_filter_of_the_wrong_type_is_named(pm, refused, filters):
    assert refused(pm.list, **filters).details["field"].startswith(*filters)


def test_a_query_at_its_limits_is_answered(pm):
    tags = [f"t{number}" for number in range(256)]
    pm.create("word", id="a", tags=tags)
    assert ids(pm.list(all=True, tags=tags)) == ids(pm.search(" ".join(tags)[:999])) == ["a"]
