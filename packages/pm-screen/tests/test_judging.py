import pytest

from pm_core import envelope
from pm_core.tracker.context import tracker_context
from support.screenings import call, vector

TWO = {"reviewer_slots": ["first", "second"]}
OTHER = "0" * 64


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"revision": OTHER}, "revision_conflict"),
        ({"protocol_digest": OTHER}, "protocol_mismatch"),
        ({"source_digest": OTHER}, "source_mismatch"),
        ({"vector": vector()[:2]}, "missing_criterion"),
        ({"vector": [*vector(), vector()[0]]}, "missing_criterion"),
        ({"candidate": "r9"}, "invalid_input"),
        ({"reviewer": "nobody"}, "invalid_input"),
        ({"previous_digest": OTHER, "amendment_reason": "Why"}, "assessment_conflict"),
        ({"amendment_reason": "Why"}, "assessment_conflict"),
        ({"budget": 20}, "output_budget"),
    ],
)
def test_an_assessment_that_pins_the_wrong_thing_writes_nothing(review, refused, change, code):
    request = review.begin().assessment("r1", vector())
    with refused(code):
        review.assess_candidate(**request | change)


@pytest.mark.parametrize("field", ["previous_digest", "amendment_reason"])
def test_an_amendment_must_be_explicit(review, refused, field):
    request = review.begin().votes(r1="topic").assessment("r1", vector())
    with refused("assessment_conflict"):
        review.assess_candidate(**request | {field: None})


def test_a_retry_returns_the_original_result_and_the_current_revision(review, refused):
    request = review.begin().assessment("r1", vector()) | {"op": "once"}
    first = review.assess_candidate(**request)
    later = review.vote("r2", "include")
    again = review.assess_candidate(**request)
    assert (again.replayed, again.revision) == (True, later.revision)
    assert again.assessment_digest == first.assessment_digest
    with refused("operation_conflict"):
        review.assess_candidate(**request | {"vector": vector("unknown")})


def test_an_adjudication_needs_every_current_vote(review, refused):
    review.begin(**TWO).vote("r1", "include", "first")
    with refused("stale_adjudication", "not in yet"):
        review.resolve("r1", vector())
    review.vote("r1", "topic", "second")
    request = review.resolution("r1", vector())
    with refused("stale_adjudication"):
        review.resolve_screening(**request | {"assessment_digests": [OTHER]})


def test_a_ticket_survives_other_work_but_not_a_change_to_its_slot(review, refused):
    ticket = review.begin(**TWO).ticket("r1", "first")
    review.votes("second", r1="topic").votes("first", r2="include")
    first = review.decide_candidates(op=None, ticket=ticket, decision="include")
    assert review.decide_candidates(op=None, ticket=ticket, decision="include").replayed
    assert not first.replayed
    with refused("stale_ticket"):
        review.decide_candidates(op=None, ticket=ticket, decision="maybe")


@pytest.mark.parametrize(
    ("choice", "code", "field"),
    [
        ({"decision": "exclude", "criterion": "topic"}, "invalid_input", "1.reason"),
        ({"decision": "exclude", "reason": "No"}, "invalid_input", "1.criterion"),
        ({"decision": "include", "criterion": "topic"}, "invalid_input", "1.criterion"),
        ({"decision": "not_retrieved"}, "invalid_input", "1.decision"),
        ({"decision": "include", "quotation": "Not there"}, "invalid_input", "1.quotation"),
        ({"decision": "include", "reason": "Ask a@example.org"}, "invalid_input", "1.reason"),
        ({"decision": "include", "ticket": "r2"}, "invalid_input", "1.ticket"),
        ({"decision": "include", "ticket": f"9.0.{'0' * 16}"}, "stale_ticket", "1.ticket"),
        ({"decision": "include", "ticket": f"1.7.{'0' * 16}"}, "stale_ticket", "1.ticket"),
    ],
)
def test_one_bad_decision_refuses_its_whole_batch(review, refused, choice, code, field):
    good = {"ticket": review.begin().ticket("r1"), "decision": "include"}
    with refused(code, f"decisions.{field}"):
        review.decide_candidates(decisions=[good, {"ticket": review.ticket("r2")} | choice])


def test_a_request_is_one_decision_or_a_batch_without_repeats(review, refused):
    good = {"ticket": review.begin().ticket("r1"), "decision": "include"}
    for request in ({}, {"decisions": [good], **good}, {"decisions": [good, good]}):
        with refused("invalid_input"):
            review.decide_candidates(**request)


def test_a_quotation_is_found_whatever_its_case_and_spacing(review):
    ticket = review.begin().ticket("r1")
    review.decide_candidates(ticket=ticket, decision="include", quotation="MADE   up")
    assert review.screening_packet().notes[0]["text"] == "MADE   up"


def test_missing_slots_come_first_and_an_uncertain_one_gets_one_second_look(review):
    review.begin(5).assess("r1", vector("unknown"))
    review.assess("r2", vector("unknown", "not_met"))
    review.vote("r3", "maybe")
    review.assess("r4", vector("unknown"))
    review.resolve("r4", vector())
    assert review.queue() == ["r5", "r1"]
    review.votes(r5="include").assess("r1", vector("unknown"))
    assert review.next_screening().candidate is None


def test_shards_are_disjoint_and_cover_the_queue(review, refused):
    review.begin(10).vote("r4", "include")
    shares = [review.queue(shard=f"{i}/3") for i in (1, 2, 3)]
    assert sorted(name for share in shares for name in share) == sorted(review.queue())
    with refused("invalid_input", "shard"):
        review.queue(shard="0/3")


def test_votes_are_hidden_until_all_are_in(review):
    review.begin(1, **TWO).vote("r1", "topic", "first")
    seen = [review.next_screening(reviewer="second"), review.screening_packet(reviewer="second")]
    assert not any("Fails" in envelope(each).render() for each in seen)
    assert seen[1].rows[0]["vote"] == "withheld"
    assert review.screening_report().primary_reasons == {}
    assert review.screening_packet(reviewer="first").rows[0]["reason"] == "Fails topic"


def test_any_two_of_three_reviewers_settle_a_record(review, refused):
    review.begin(2, reviewer_slots=["a", "b", "c"], votes_required=2)
    review.votes("a", r1="include", r2="include").votes("c", r1="include")
    assert [review.queue(slot) for slot in "abc"] == [[], ["r2"], ["r2"]]
    assert review.dispositions() == {"r1": "included", "r2": "pending"}
    with refused("invalid_input", "reviewer"):
        review.queue()


def test_a_conflict_is_settled_with_a_ticket_and_kappa_keeps_the_original_votes(review, refused):
    review.begin(4, **TWO).votes("first", r1="include", r2="include", r3="topic", r4="topic")
    review.votes("second", r1="include", r2="trial", r3="topic", r4="topic")
    (dispute,) = review.screening_conflicts().rows
    assert "second: exclude on trial (Fails trial)" in dispute.votes
    ruling = {"ticket": dispute.ticket, **call("trial")}
    with refused("invalid_input", "decisions.1.ticket"):
        own = {"ticket": review.ticket("r2", "first"), "decision": "maybe"}
        review.decide_candidates(decisions=[ruling, own])
    review.decide_candidates(**ruling)
    with refused("stale_ticket"):
        review.decide_candidates(ticket=dispute.ticket, decision="include")
    report = review.screening_report()
    assert (report.excluded, report.conflict, report.agreement[0].kappa) == (3, 0, 0.5)


def test_context_names_the_next_command_until_nothing_is_left(host, review):
    def commands():
        return [work.command for work in tracker_context(host).unfinished]

    review.begin(1, **TWO).vote("r1", "maybe", "first")
    assert commands() == ["pm screen next review --reviewer second"]
    review.vote("r1", "include", "second")
    assert commands() == ["pm screen conflicts review"]
    review.vote("r1", "maybe", "second")
    assert commands() == ["pm screen packet review --disposition uncertain"]
    review.advance_screening()
    review.votes("first", r1="include").votes("second", r1="include")
    assert commands() == []
    review.revise_screening(stage="title_abstract")
    assert commands() == ["pm screen advance review --op review:3"]


def test_a_quotation_may_be_typed_without_the_printers_marks(review):
    review.begin([{"id": "a", "title": "Patients’ “ﬁrst” visits, 2019–2020"}])
    typed = 'patients\' "first" visits, 2019-2020'
    assert review.decide_candidates(ticket=review.ticket("a"), decision="include", quotation=typed)


def test_a_large_team_is_counted_as_a_small_one_is(review):
    review.begin(2, reviewer_slots=[f"s{n:02}" for n in range(20)], votes_required=2)
    review.votes("s03", r1="include", r2="topic").votes("s17", r1="include")
    assert review.dispositions() == {"r1": "included", "r2": "pending"}
