from collections import Counter

import pytest
from pydantic import TypeAdapter

from pm_screen import Protocol, Vector, derive_eligibility, read_screening
from pm_screen.rules.tally import cohens_kappa, under
from support.screenings import CRITERIA, definition, entry, vector

TWO = {"reviewer_slots": ["first", "second"]}


def eligibility(findings, *, required=True):
    criteria = [{"kind": "inclusion", "required_evidence": required} | c for c in CRITERIA]
    protocol = Protocol(**definition([], criteria=criteria)["protocol"])
    return derive_eligibility(protocol, TypeAdapter(Vector).validate_python(findings))


@pytest.mark.parametrize(
    ("findings", "required", "disposition"),
    [
        (vector(), True, "included"),
        (vector(topic="not_met"), True, "excluded"),
        (vector(animals="met"), False, "excluded"),
        (vector(topic="not_met", bare=["topic"]), False, "uncertain"),
        (vector(bare=["topic"]), True, "uncertain"),
        (vector(bare=["topic"]), False, "included"),
        (vector(topic="unknown"), False, "uncertain"),
        (vector(topic="unknown", trial="not_met"), True, "excluded"),
        (vector()[:2], False, "uncertain"),
    ],
)
def test_only_evidence_excludes_and_only_a_full_pass_includes(findings, required, disposition):
    assert eligibility(findings, required=required).disposition == disposition


def test_reasons_follow_the_primary_reason_order():
    found = eligibility(vector("not_met", "not_met", "unknown"))
    assert found == ("excluded", "trial", ["trial", "topic"], ["animals"])


def test_the_primary_reason_is_chosen_across_all_reviewers(review):
    review.create_screening(**definition([entry("a")], **TWO))
    review.assess("a", vector("not_met", "not_met", bare=["trial"]), "first")
    review.assess("a", vector("not_met", "not_met", bare=["topic"]), "second")
    report = review.screening_report()
    assert report.primary_reasons == {"trial": 1}
    assert report.all_witnessed_reasons == {"topic": 1, "trial": 1}


@pytest.mark.parametrize(
    ("first", "second", "strict", "lenient"),
    [
        ("include", "include", "included", "included"),
        ("include", "maybe", "conflict", "uncertain"),
        ("include", "topic", "conflict", "conflict"),
        ("maybe", "topic", "conflict", "conflict"),
        ("trial", "topic", "conflict", "excluded"),
        ("topic", "topic", "excluded", "excluded"),
    ],
)
@pytest.mark.parametrize("rule", ["any_difference", "opposed"])
def test_the_protocol_says_which_votes_conflict(review, rule, first, second, strict, lenient):
    review.begin(1, conflict_rule=rule, **TWO).votes("first", r1=first).votes("second", r1=second)
    assert review.dispositions()["r1"] == (lenient if rule == "opposed" else strict)


def test_an_amendment_makes_an_adjudication_stale_even_if_the_votes_now_agree(review):
    review.begin(1, **TWO).votes("first", r1="include").votes("second", r1="topic")
    review.resolve("r1", vector())
    assert review.dispositions() == {"r1": "included"}
    review.vote("r1", "include", "second")
    assert review.dispositions() == {"r1": "conflict"}
    assert review.screening_packet().adjudications[0]["stale"]


def test_kappa_matches_a_worked_example_and_is_undefined_without_variety():
    table = {("y", "y"): 20, ("y", "n"): 5, ("n", "y"): 10, ("n", "n"): 15}
    assert cohens_kappa(table) == pytest.approx(0.4)
    assert cohens_kappa({("n", "n"): 9}) is None


def test_kappa_is_negative_for_reviewers_who_never_agree():
    assert cohens_kappa({("y", "n"): 3, ("n", "y"): 3}) == -1


def test_a_vector_that_excludes_nothing_still_names_what_is_unknown():
    assert eligibility(vector(trial="unknown")) == ("uncertain", None, [], ["trial"])


def test_a_maybe_claims_no_evidence(review):
    review.begin(1).vote("r1", "maybe")
    (vote,) = read_screening(review.host, "review").assessments
    assert [finding.evidence_refs for finding in vote.vector] == [[], [], []]


def test_equal_answers_conflict_when_only_one_has_the_evidence(review):
    review.create_screening(**definition([entry("a")], **TWO))
    review.assess("a", vector(), "first")
    review.assess("a", vector(bare=["topic"]), "second")
    assert review.dispositions() == {"a": "conflict"}


def test_a_record_with_only_some_of_its_votes_is_pending(review, refused):
    review.begin(1, **TWO).vote("r1", "include", "first")
    assert review.screening_report().pending == 1
    with refused("unfinished", "lack votes: 1"):
        review.advance_screening()


def test_the_commonest_reason_comes_first_and_ties_go_by_name():
    counts = Counter({"primary c": 1, "primary a": 1, "primary b": 2, "reason d": 9})
    assert list(under("primary", counts)) == ["b", "a", "c"]
