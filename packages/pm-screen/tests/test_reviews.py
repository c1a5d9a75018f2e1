"""Stages, later searches, revisions and unions."""

from pm_screen import read_screening
from support.screenings import CRITERIA, Review, plan, records, vector

TWO = {"reviewer_slots": ["first", "second"]}
TRIAL = {"title": "A trial of reminders in dental care", "year": 2020, "doi": "10.5555/a"}
LIKE = {"title": "Text reminders and attendance at clinics", "authors": ["Author1, A."]}
DOUBTFUL = [LIKE | {"id": "a", "year": 2015}, LIKE | {"id": "b", "year": 2016, "pages": "1-9"}]


def boxes(review, *names):
    return tuple(getattr(review.prisma_flow().flow, name) for name in names)


def test_included_and_maybe_records_advance_under_the_same_name(host, review, refused):
    review.begin(4).votes(r1="include", r2="maybe", r3="topic")
    with refused("unfinished"):
        review.advance_screening()
    old_ticket = review.ticket("r1")
    review.vote("r4", "include")
    assert review.advance_screening().owner_id == "review:2"
    assert review.queue() == ["r1", "r2", "r4"]
    assert not review.prisma_flow().finished
    with refused("stale_ticket"):
        review.decide_candidates(ticket=old_ticket, decision="include")
    with refused("wrong_stage"):
        review.advance_screening()
    review.votes(r1="include", r2="not_retrieved", r4="trial")
    report = review.screening_report()
    assert (report.not_retrieved, report.receipt.screening_complete) == (1, True)
    assert boxes(review, "sought", "not_retrieved", "reports_excluded") == (3, 1, {"trial": 1})
    assert review.prisma_flow().finished
    assert Review(host, "review:1").screening_report().canonical == 4


def test_conflicts_never_advance_and_unread_records_stay_in_the_diagram(review, refused):
    review.begin(2, **TWO)
    with refused("wrong_stage"):
        review.advance_screening(leave_unscreened=True)
    review.votes("first", r1="include").votes("second", r1="topic")
    with refused("unfinished", "conflict"):
        review.advance_screening(leave_unscreened=True)
    review.resolve("r1", vector())
    review.advance_screening(leave_unscreened=True, protocol=plan(reviewer_slots=["solo"]))
    review.vote("r1", "include", "solo")
    assert boxes(review, "awaiting_screening", "included", "unfinished") == (1, 1, True)


def test_a_superseded_screening_takes_no_writes_but_still_replays(host, review, refused):
    request = {"op": "once", "ticket": review.begin(1).ticket("r1"), "decision": "include"}
    review.decide_candidates(**request)
    review.advance_screening(op="on")
    assert review.decide_candidates(**request).replayed
    assert review.advance_screening(op="on").replayed
    with refused("superseded"):
        Review(host, "review:1").vote("r1", "maybe")


def test_the_longest_name_still_has_successors(host):
    review = Review(host, "n" * 96).begin(1).votes(r1="include")
    successor = review.advance_screening().owner_id
    assert Review(host, successor).screening_report() == review.screening_report()


def test_a_later_search_queues_only_what_is_new_or_changed(host, review):
    first, second, third = records(3)
    review.begin([first, second, third]).votes(r1="include", r2="include", r3="topic")
    review.advance_screening()
    review.votes(r1="include", r2="include")
    numbered_again = records(1, 9)[0] | {"id": "r3"}
    done = review.update_screening(records=[first, second | {"abstract": "New"}, numbered_again])
    assert (done.imported, done.canonical, done.votes_carried, done.votes_left) == (6, 4, 2, 1)
    assert review.queue() == ["r2", "r3~2"]
    assert review.next_screening().rows[0].abstract == "New"
    assert boxes(review, "duplicates", "awaiting_screening", "included") == (2, 2, 1)
    review.votes(r2="include", **{"r3~2": "topic"})
    assert boxes(review, "awaiting_assessment", "included") == (1, 1)
    assert review.advance_screening().votes_carried == 1
    assert review.queue() == ["r2"]
    assert all(read_screening(host, f"review:{n}") for n in (1, 2, 3, 4))


def test_another_databases_copy_is_requeued_only_if_it_has_more_to_read(review):
    review.begin([TRIAL | {"id": "a"}]).votes(a="maybe")
    review.update_screening(records=[TRIAL | {"id": "b", "title": TRIAL["title"].upper()}])
    assert review.queue() == []
    review.update_screening(records=[TRIAL | {"id": "c", "abstract": "Adults were randomised."}])
    assert review.queue() == ["a"]


def test_a_revision_keeps_exactly_the_votes_that_it_does_not_affect(review):
    review.begin(4).votes(r1="include", r2="topic", r3="trial", r4="maybe")
    reworded = [CRITERIA[0], CRITERIA[1] | {"text": "Is a randomised trial"}]
    done = review.revise_screening(protocol=plan(criteria=reworded), reason="After the pilot")
    assert (done.votes_carried, done.votes_left) == (1, 3)
    assert review.queue() == ["r1", "r3", "r4"]
    review.votes(r1="include", r3="trial", r4="maybe")
    review.revise_screening(protocol=plan(criteria=reworded[:1]))
    assert review.queue() == ["r3"]


def test_a_new_reviewer_is_asked_and_unmentioned_settings_stay(review):
    review.begin(1).votes(r1="include").revise_screening(protocol=plan(**TWO))
    review.revise_screening(protocol=plan(question="Reworded?"))
    assert (review.queue("first"), review.queue("second")) == ([], ["r1"])


def test_an_adjudication_is_carried_and_goes_stale_if_a_vote_is_not(review):
    review.begin(1, **TWO).votes("first", r1="include").votes("second", r1="topic")
    review.resolve("r1", vector("not_met"))
    review.revise_screening(protocol=plan(question="Reworded?"))
    assert review.dispositions() == {"r1": "excluded"}
    review.revise_screening(protocol=plan(criteria=[*CRITERIA, "Is recent"]))
    review.vote("r1", "include", "first")
    assert review.screening_conflicts().rows[0].stale_adjudication


def test_sure_duplicates_say_why_and_a_merge_can_be_undone(host, review):
    review.begin([TRIAL | {"id": "b"}, TRIAL | {"id": "a", "pages": "1"}], dedupe=True)
    assert "DOI" in review.screening_packet().aliases[0]["rule"]
    review.votes(b="include").revise_screening(unmerge=["a"])
    assert review.dispositions() == {"b": "included", "a": "pending"}
    review.update_screening(records=[TRIAL | {"id": "a", "pages": "1"}])
    assert review.screening_packet().aliases[0]["candidate"] == "a"
    assert read_screening(host, "review")


def test_a_doubtful_pair_waits_for_a_decision_and_a_merge_keeps_its_vote(review):
    review.begin(DOUBTFUL, dedupe=True).vote("b", "topic")
    (doubt,) = review.screening_duplicates().rows
    assert "duplicates" in review.prisma_flow().warnings[0]
    review.revise_screening(same=[doubt.pair])
    assert review.dispositions() == {"a": "excluded"}
    assert review.screening_duplicates().total == 0


def test_a_pair_found_different_is_not_asked_about_again(review):
    (doubt,) = review.begin(DOUBTFUL, dedupe=True).screening_duplicates().rows
    review.revise_screening(different=[doubt.pair])
    done = review.update_screening(records=DOUBTFUL)
    assert (done.canonical, done.doubtful_pairs) == (2, 0)


def test_a_duplicate_found_at_full_text_keeps_the_diagram_right(review):
    review.begin(2).votes(r1="include", r2="include").advance_screening()
    review.votes(r2="include").revise_screening(merge={"r2": "r1"})
    review.advance_screening()
    assert boxes(review, "duplicates", "screened", "included", "unfinished") == (1, 1, 1, False)


def test_a_revision_that_makes_no_sense_is_refused(review, refused):
    (doubt,) = review.begin(DOUBTFUL, dedupe=True).screening_duplicates().rows
    both = {"same": [doubt.pair], "different": [doubt.pair]}
    for request in ({}, {"same": ["p0"]}, both, {"merge": {"a": "z"}}, {"unmerge": ["a"]}):
        with refused("invalid_input"):
            review.revise_screening(**request)
    review.votes(a="include", b="include").advance_screening()
    for request in ({"stage": "full_text"}, {"protocol": plan()}):
        with refused("invalid_input"):
            review.revise_screening(same=[doubt.pair], **request)


def test_a_union_merges_duplicates_and_asks_again_where_votes_are_opposed(host, refused):
    shared, (own,) = records(2), records(1, 7)
    Review(host, "one").begin(shared).votes(r1="include", r2="include")
    Review(host, "two").begin([*shared, own]).votes(r1="include", r2="topic", r7="trial")
    union = Review(host, "all")
    with refused("invalid_input"):
        union.unite_screenings(screenings=["one", "one"])
    assert union.unite_screenings(screenings=["one", "two"]).aliases == 2
    assert union.dispositions() == {"r1": "included", "r2": "pending", "r7": "excluded"}
    assert union.prisma_flow().identified == 5
    assert read_screening(host, "all")


def test_a_flow_with_very_many_reasons_fits_and_still_adds_up(review):
    names = [f"{n:02}{'x' * 94}" for n in range(64)]
    review.begin(64, criteria=[{"criterion_id": name, "text": "y"} for name in names])
    for votes in (["include"] * 64, names):
        review.votes(**{f"r{n}": vote for n, vote in enumerate(votes, 1)})
        if votes is not names:
            review.advance_screening()
    assert sum(review.prisma_flow(budget=1600).flow.reports_excluded.values()) == 64


def test_a_learned_order_puts_the_like_of_included_records_first(review):
    texts = [
        "soil and crops",
        "soil and rain",
        "reminder texts",
        "crops and rain",
        "reminder calls",
    ]
    review.begin([{"id": f"r{n}", "title": text} for n, text in enumerate(texts)])
    unlearned = review.next_screening(order="relevant")
    assert (unlearned.order, unlearned.order_aged) == ("frozen", True)
    assert review.screening_report().stopping is None
    review.votes(r0="topic", r2="include").rank_screening()
    offer = review.next_screening(order="relevant")
    assert (offer.order, offer.order_learned_from, offer.order_aged) == ("relevant", 2, False)
    assert offer.rows[0].candidate == "r4"
    assert sorted(review.queue(order="relevant", shard="2/2")) == ["r1", "r3"]
    report = review.votes(r4="include").screening_report()
    assert review.next_screening(order="relevant").order_aged
    assert (report.pending, report.stopping.relevant, report.stopping.may_stop) == (2, 2, False)


def test_an_order_learns_nothing_from_hidden_votes(review):
    review.begin(3, **TWO).votes("first", r1="include", r2="topic")
    learned = [review.rank_screening(reviewer=slot).learned_from for slot in ("first", "second")]
    assert learned == [2, 0]


def test_a_row_number_and_a_placeholder_do_not_make_two_records_one(review):
    def rows(start):
        placeholder = {"abstract": "No abstract", "url": "https://example.org/search"}
        return [each | placeholder | {"id": str(n)} for n, each in enumerate(records(2, start))]

    assert review.begin(rows(1)).update_screening(records=rows(5)).canonical == 4


def test_an_unrelated_item_with_a_successors_name_is_stepped_over(host, review):
    review.begin(1).votes(r1="include")
    Review(host, "review:2").begin(2)
    assert review.advance_screening().owner_id == "review:3"
    assert review.screening_report().stage == "full_text"
