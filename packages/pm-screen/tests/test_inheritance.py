"""A vote stays with the record that was read, wherever later revisions put that record."""

import pytest

from pm_screen import read_screening
from support.screenings import CRITERIA, Review, records, vector

TWO = {"reviewer_slots": ["first", "second"]}


def again(review, **title_votes):
    """Go back to titles, change some votes there, and return to full text."""
    review.revise_screening(stage="title_abstract")
    return review.votes(**title_votes).advance_screening()


@pytest.fixture
def at_full_text(review):
    review.begin(2).votes(r1="include", r2="include").advance_screening()
    return review.votes(r1="include", r2="trial")


def test_a_record_that_leaves_full_text_and_returns_has_its_votes_again(at_full_text):
    review = at_full_text
    gone = again(review, r2="topic")
    assert (gone.votes_carried, gone.votes_left) == (1, 1)
    again(review)
    back = again(review, r2="maybe")
    assert (back.votes_carried, back.votes_left) == (2, 0)
    assert review.dispositions() == {"r1": "included", "r2": "excluded"}
    assert review.prisma_flow().flow.reports_excluded == {"trial": 1}
    assert review.check_screening().valid


def test_only_the_last_vote_at_full_text_comes_back(at_full_text):
    review = at_full_text
    again(review)
    review.vote("r2", "include")
    again(review, r2="topic")
    again(review, r2="include")
    assert review.dispositions()["r2"] == "included"


def test_a_returning_vote_must_still_hold_under_the_criteria(at_full_text):
    review = at_full_text
    again(review, r2="topic")
    review.revise_screening(protocol={"criteria": CRITERIA[:1]})
    again(review, r2="include")
    assert review.dispositions() == {"r1": "included", "r2": "pending"}


def test_a_returning_record_whose_text_has_changed_is_read_again(at_full_text):
    review = at_full_text
    again(review, r2="topic")
    review.update_screening(records=[records(2)[1] | {"abstract": "Quite another text"}])
    review.votes(r2="include").advance_screening()
    assert review.queue() == ["r2"]


def test_undoing_a_merge_takes_the_vote_back_to_the_record_that_was_read(review):
    review.begin(2).votes(r2="topic").revise_screening(merge={"r2": "r1"})
    review.revise_screening(protocol={"question": "Reworded?"})
    assert review.dispositions() == {"r1": "excluded"}
    parted = review.revise_screening(unmerge=["r2"])
    assert (parted.votes_carried, parted.votes_left) == (1, 0)
    assert review.dispositions() == {"r1": "pending", "r2": "excluded"}
    assert read_screening(review.host, "review").assessments[0].cast_on is None


@pytest.mark.parametrize(("vote", "kept"), [("trial", "excluded"), ("include", "pending")])
def test_an_unmerged_record_gets_the_vote_that_the_merge_left_behind(review, vote, kept):
    review.begin(2).votes(r2=vote, r1="topic")
    own = review.dispositions()["r2"]
    review.revise_screening(merge={"r1": "r2"})
    review.revise_screening(unmerge=["r1"])
    expected = {"r1": "excluded", "r2": own if kept == "excluded" else kept}
    assert review.dispositions() == expected
    assert review.screening_packet(candidate="r1").rows[0]["criterion"] == "topic"


def test_a_merge_prefers_the_vote_on_the_record_that_is_kept(review):
    review.begin(2).votes(r1="topic", r2="trial").revise_screening(merge={"r1": "r2"})
    assert review.screening_report().primary_reasons == {"trial": 1}


def test_an_adjudication_follows_its_record_through_a_merge_and_out(review):
    review.begin(2, **TWO).votes("first", r2="include").votes("second", r2="topic")
    review.resolve("r2", vector())
    review.revise_screening(merge={"r2": "r1"})
    assert review.dispositions() == {"r1": "included"}
    review.revise_screening(unmerge=["r2"])
    assert review.dispositions() == {"r1": "pending", "r2": "included"}


def test_a_full_text_vote_follows_its_record_through_a_merge_and_out(review):
    review.begin(2).votes(r1="include", r2="include").advance_screening()
    review.votes(r2="trial").revise_screening(merge={"r2": "r1"})
    review.advance_screening()
    review.revise_screening(protocol={"question": "Reworded?"})
    assert review.dispositions() == {"r1": "excluded"}
    review.revise_screening(unmerge=["r2"])
    review.advance_screening()
    assert review.dispositions() == {"r1": "pending", "r2": "excluded"}


def test_undoing_a_merge_that_a_union_made_returns_the_vote(host):
    Review(host, "one").begin(1)
    Review(host, "two").begin(1).votes(r1="topic")
    both = Review(host, "both")
    both.unite_screenings(screenings=["one", "two"])
    both.revise_screening(unmerge=["r1~2"])
    assert both.dispositions() == {"r1": "pending", "r1~2": "excluded"}


def test_a_vote_on_an_alias_ends_when_its_candidates_text_is_replaced(review):
    review.begin(2).votes(r2="topic").revise_screening(merge={"r2": "r1"})
    review.update_screening(records=[records(1)[0] | {"abstract": "Quite another text"}])
    assert review.dispositions() == {"r1": "pending"}


def test_an_adjudication_is_not_carried_without_any_of_its_votes(review):
    review.begin(1).votes(r1="include").resolve("r1", vector("not_met"))
    review.revise_screening(protocol={"reviewer_slots": ["other"]})
    assert read_screening(review.host, "review").adjudications == []


def test_a_vote_that_moves_to_another_record_pins_that_record(review):
    review.begin(2).votes(r2="topic").revise_screening(merge={"r2": "r1"})
    (vote,) = read_screening(review.host, "review").assessments
    assert (vote.source_digest, vote.cast_on) == (
        review.next_screening(candidate="r1").source_digest,
        "r2",
    )


def test_two_criteria_with_one_wording_keep_their_own_exclusions(review):
    twins = [{"criterion_id": name, "text": "Is a trial"} for name in ("a", "b")]
    review.begin(2, criteria=twins).votes(r1="a", r2="b")
    review.revise_screening(protocol={"criteria": [*twins, "Is recent"]})
    assert review.screening_report().primary_reasons == {"a": 1, "b": 1}
