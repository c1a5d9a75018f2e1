import pytest

from pm_core import envelope
from support.screenings import Review, definition, entry, records, vector


def pages(review, **query):
    cursor = None
    while True:
        yield (page := review.screening_packet(cursor=cursor, **query))
        if not (cursor := page.next_cursor):
            return


@pytest.mark.parametrize("budget", [700, 1600, 8000])
def test_pages_hold_every_candidate_once_with_all_its_votes(review, budget):
    review.begin(30, reviewer_slots=["a", "b"])
    for slot in "ab":
        review.votes(slot, **{f"r{n}": "topic" for n in range(1, 31, 2)})
    paged = list(pages(review, budget=budget))
    assert [row for page in paged for row in page.rows] == review.screening_packet(limit=30).rows
    assert all(envelope(page).estimate() <= budget for page in paged)
    assert paged[-1].remaining == 0
    assert not envelope(paged[-1]).document()["output_complete"]


def test_a_packet_filters_by_disposition_reason_and_candidate(review, refused):
    def names(**query):
        return [row["candidate"] for row in review.screening_packet(**query).rows]

    review.begin(5).votes(r1="include", r2="topic", r3="trial", r4="maybe")
    assert names(disposition=["unresolved"]) == ["r4", "r5"]
    assert names(disposition=["included", "pending"]) == ["r1", "r5"]
    assert names(reason="trial") == names(candidate="r3") == ["r3"]
    assert names(candidate="r3", disposition=["included"]) == []
    assert names(reason="trial", disposition=["included"]) == []
    with refused("invalid_input", "reason"):
        names(reason="other")


def test_a_cursor_is_bound_to_its_revision_and_query(review, refused):
    cursor = review.begin().screening_packet(limit=1).next_cursor
    with refused("stale_cursor"):
        review.screening_packet(limit=2, cursor=cursor)
    review.vote("r1", "include")
    with refused("stale_cursor"):
        review.screening_packet(limit=1, cursor=cursor)


def test_a_full_vector_loses_no_value_reason_or_evidence(review):
    native = {"item_id": "x", "item_hash": "a" * 64, "field_pointer": "/title"}
    source = native | {"content_digest": "b" * 64, "citation_id": "c1"}
    review.create_screening(**definition([entry("a") | {"source_ref": source}]))
    review.assess("a", vector("unknown", "not_met"))
    packet = review.screening_packet(titles=True)
    assert packet.rows[0]["source"] == f"x@{'a' * 64}/title[c1] sha256:{'b' * 64}"
    assert [(f["criterion"], f["value"], f["evidence"][:28]) for f in packet.findings] == [
        ("animals", "not_met", "https://example.org/evidence"),
        ("topic", "unknown", ""),
        ("trial", "not_met", "https://example.org/evidence"),
    ]


def test_a_candidate_that_cannot_fit_names_a_budget_that_works(review, refused):
    review.begin().assess("r1", vector())
    with refused("output_budget") as caught:
        review.screening_packet(budget=200)
    least = caught.value.details["minimum_usable_budget"]
    assert review.screening_packet(budget=least).rows
    with refused("output_budget"):
        review.screening_packet(budget=least - 1)


def test_a_long_record_is_cut_and_the_warning_says_where_it_is_whole(review):
    review.begin([{"id": "a#1", "title": "Long", "abstract": "word " * 9000}, *records(3)])
    offer = review.next_screening(limit=4, budget=1600)
    (row,) = offer.rows
    assert len(row.abstract) > 3000
    assert "pm export review --kind candidate --key='a#1'" in offer.warnings[0]
    assert len(review.next_screening(limit=4, titles_only=True, budget=1600).rows) == 4


def test_every_default_read_fits_with_the_largest_protocol(review):
    names = [f"{n:02}{'x' * 94}" for n in range(64)]
    review.begin(70, criteria=[{"criterion_id": name, "text": "y" * 400} for name in names])
    tickets = [row.ticket for row in review.next_screening(limit=64).rows]
    review.decide_candidates(
        decisions=[
            {"ticket": ticket, "decision": "exclude", "criterion": name, "reason": "No"}
            for ticket, name in zip(tickets, names, strict=True)
        ]
    )
    assert review.screening_report(budget=1600).excluded == 64
    assert review.screening_protocol(budget=1600).total == 64
    assert review.check_screening(budget=1600).valid
    for read in (review.next_screening, review.screening_packet):
        answer = read(budget=1600)
        assert answer.rows
        assert "pm screen protocol review" in answer.warnings[0]


def test_advice_about_the_first_screening_names_it_and_not_the_latest(host, review, refused):
    review.begin(criteria=[f"{n}{'y' * 399}" for n in range(9)])
    review.revise_screening(protocol={"criteria": ["Short"]})
    first = Review(host, "review:1")
    for read in (first.next_screening, first.screening_packet):
        assert "`pm screen protocol review:1`" in read(budget=700).warnings[0]
    for query in ({"reason": "none"}, {"candidate": "none"}):
        with refused("invalid_input") as caught:
            first.screening_packet(**query)
        assert " review:1`" in caught.value.remedy
    assert "first_of_several" not in envelope(first.screening_report()).render()


def test_an_answer_says_how_many_rows_it_lacks(review):
    review.begin(reviewer_slots=["a", "b"]).votes("a", r1="include", r2="include")
    review.votes("b", r1="topic", r2="topic")
    assert envelope(review.screening_conflicts(limit=1)).document()["omitted"] == 1
