"""Which entries are one candidate, and which candidate a record in a file of votes is."""

import pytest

from pm_screen.model.imported import member_of
from pm_screen.records import Record
from pm_screen.rules.matching import match, pins
from pm_screen.rules.merging import Doubt, absorb, join

HEAD = {"stage": "title_abstract", "protocol": {"criteria": ["Is a trial"]}}
PAPER = {"title": "Reminders by text for clinic visits", "year": 2020, "doi": "10.5555/a"}
VAGUE = "Notes on reminder systems in hospitals"
WORDS = "Adults at four clinics were sent a text on the day before their visit, and more came."


def member(name, title="", **facts):
    return member_of(Record(name, title, **facts))


def homes(members):
    return {each.entry_id: each.canonical_candidate_id for each in members}


def rules(members):
    return {each.entry_id: each.witness["rule"] for each in members if each.witness}


def test_a_chain_of_merges_ends_under_one_representative_and_each_keeps_its_rule():
    members = [member(name, name) for name in "abcd"]
    joined = join(members, [("a", "b", "one"), ("b", "c", "two"), ("a", "d", "three")])
    assert set(homes(joined).values()) == {"d"}
    assert {each.witness["canonical_entry_id"] for each in joined[:3]} == {"d"}
    assert rules(joined) == {"a": "one", "b": "two", "c": "three"}


def test_a_long_chain_of_merges_is_settled():
    members = [member(str(number), "Title") for number in range(20_000)]
    chain = [(str(number), str(number + 1), "rule") for number in range(19_999)]
    assert set(homes(join(members, chain)).values()) == {"19999"}


@pytest.mark.parametrize(
    ("known", "arrival", "rule"),
    [
        ({"title": "Oak"}, {"name": "a", "title": "Oak"}, "same id, content"),
        ({"title": "Oak"}, {"name": "b", "title": "Oak"}, "same content"),
        (
            {"title": "Oak", "url": "u"},
            {"name": "a", "title": "OAK", "url": "u"},
            "same id, title, url",
        ),
        ({"title": "Oak", "doi": "1"}, {"name": "a", "title": "Oak"}, "same id, title"),
        ({"title": "Oak", "doi": "1"}, {"name": "a", "title": "Oak", "doi": "2"}, None),
        ({"title": "Oak"}, {"name": "a", "title": "Elm"}, None),
    ],
)
def test_an_arrival_is_a_known_record_only_on_more_than_its_id(known, arrival, rule):
    merged = absorb([member("a", **known)], [member(**arrival)])
    assert list(rules(merged.members).values()) == ([rule] if rule else [])


def test_a_tracker_item_is_itself_however_it_is_reworded():
    def item(title):
        return member_of(Record("bug", title), {"item_id": "bug", "content_digest": title})

    old, new = absorb([item("Fails")], [item("Crashes")]).members
    assert (old.replaced, new.witness, new.canonical_candidate_id) == (True, None, "bug")


@pytest.mark.parametrize(
    ("abstract", "requeued"),
    [("", False), (WORDS[:40], False), (WORDS + " Elsevier", False), ("Soil was dry.", True)],
)
def test_another_databases_abstract_is_read_again_only_if_it_says_more(abstract, requeued):
    known, arrival = member("a", **PAPER, abstract=WORDS), member("b", **PAPER, abstract=abstract)
    assert absorb([known], [arrival]).members[0].replaced == requeued
    assert not absorb([known], [arrival], revisions=False).members[0].replaced


def test_only_pairs_with_a_new_record_come_into_doubt():
    first, second = member("a", VAGUE), member("b", VAGUE.upper())
    assert absorb([first], [second]).doubts == [Doubt("a", "b", "same title")]
    assert absorb([first, second], [member("c", "Soil")]).doubts == []


def test_an_alias_that_arrives_under_a_taken_id_keeps_a_true_witness():
    head, alias = member("a", "Oak"), member("b", "Oak")
    witness = {"entry_id": "b", "canonical_entry_id": "a", "reason": "A mirror"}
    group = [head, alias._replace(canonical_candidate_id="a", witness=witness)]

    *_, renamed = absorb([member("a", "Elm"), member("b", "Ash")], group).members
    *_, untouched = absorb([member("c", "Elm")], group).members

    moved = {"entry_id": "b~2", "canonical_entry_id": "a~2", "rule": "same content"}
    assert (renamed.canonical_candidate_id, renamed.witness) == ("a~2", witness | moved)
    assert untouched.witness == witness


def test_the_longest_id_still_fits_when_it_is_taken():
    name = "n" * 256
    merged = absorb([member(name, "Oak")], [member(name, "Elm")])
    assert len(merged.renamed[name]) <= 256


@pytest.mark.parametrize("pair", [("b", "c"), ("c", "b")])
def test_arrivals_that_were_told_apart_stay_apart(pair):
    arrivals = [member("b", **PAPER), member("c", **PAPER, pages="1")]
    merged = absorb([member("b", "Soil")], arrivals, distinct=[Doubt(*pair, "by hand")])
    assert homes(merged.members) == {"b": "b", "b~2": "b~2", "c": "c"}


def pinned(name, shown, head=HEAD):
    return Record(name, extra={"pin": pins(head, [shown])[0]})


def test_a_pin_finds_its_record_whatever_a_spreadsheet_did_to_its_id():
    members = [member("007", "Oak"), member("008", "Elm")]
    assert match(HEAD, members, [pinned("8", members[1])]) == ["008"]


def test_records_with_one_text_are_told_apart_by_id_or_not_at_all():
    twins = [member("a", "Oak"), member("b", "Oak")._replace(entry_id="b~2")]
    rows = [pinned(name, twins[0]) for name in ("a", "b", "b~2", "z")]
    assert match(HEAD, twins, rows) == ["a", "b", "b", None]


def test_a_pin_from_another_stage_or_other_criteria_matches_nothing():
    shown = member("a", "Oak")
    for other in ({"stage": "full_text"}, {"protocol": {"criteria": ["Is recent"]}}):
        row = pinned("a", shown, HEAD | other)._replace(title="Oak")
        assert match(HEAD, [shown], [row]) == [None]


def test_a_record_without_our_id_is_found_as_a_duplicate():
    members = [member("z", "Soil"), member("a", **PAPER)]
    copy = Record("x", **PAPER | {"title": "Reminders by text for clinic visit"}, abstract=WORDS)
    others = [Record(name, "Sensors for the soil of farms", doi="10.5555/b") for name in "pq"]
    assert match(HEAD, members, [*others, copy]) == [None, None, "a"]


@pytest.mark.parametrize(
    ("facts", "found"),
    [
        ({"title": "OAK."}, "a"),
        ({"title": "Oak", "year": 2020}, "a"),
        ({"title": "Oak", "year": 1990}, None),
        ({"title": "Oak", "pages": "99"}, None),
        ({"title": "Oak", "doi": "10.5555/other"}, None),
        ({"title": "Elm"}, None),
        ({"title": ""}, None),
    ],
)
def test_a_title_alone_matches_only_one_record_that_nothing_contradicts(facts, found):
    members = [member("a", "Oak", year=2020, pages="1", doi="10.5555/a"), member("?", "?")]
    members += [member("b", "Elm"), member("c", "Elm")]
    assert match(HEAD, members, [Record("x", **facts)]) == [found]
