"""What people change halfway through a review, and the work that must survive it."""

import csv
from pathlib import Path

import pytest

from pm_core import create_directory_host
from pm_screen import Plan
from support.screenings import Review, artifact, plan, records

PAPER = {"title": "Reminders by text for clinic visits", "year": 2020, "doi": "10.5555/a"}


@pytest.fixture
def on_disk(cli):
    with create_directory_host(".agents/pm", "tester") as host:
        yield Review(host)


def fill(name, **rows):
    """Type into the cells of a CSV file, by record id."""
    table = list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines(keepends=True)))
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(row | rows.get(row["id"], {}) for row in table)


def test_a_revision_needs_only_what_changes(cli, on_disk):
    on_disk.begin(reviewer_slots=["a", "b"], votes_required=1).votes("a", r1="trial")
    before = on_disk.screening_protocol()
    Path("more.toml").write_text('reviewer_slots = ["a", "b", "c"]')
    assert cli("revise", "review", "--op", "r", "--protocol", "more.toml")["votes_carried"] == 1
    after = on_disk.screening_protocol()
    assert (after.question, after.rows, after.votes_required) == (before.question, before.rows, 1)
    assert after.reviewer_slots == ["a", "b", "c"]
    assert on_disk.revise_screening(protocol=Plan(**plan(question="New?"))).votes_carried == 1
    Path("more.toml").write_text("")
    refusal = cli("revise", "review", "--op", "s", "--protocol", "more.toml", exit=2)
    assert "is empty" in refusal["message"]


def test_an_exclusion_follows_its_criterion_when_the_list_is_renumbered(review):
    review.begin(criteria=["Is a trial", "Is in adults"]).votes(r1="c1", r2="c2")
    first = {"kind": "exclusion", "text": "Is in mice"}
    review.revise_screening(protocol={"criteria": [first, "Is a trial", "Is in adults"]})
    assert [row["criterion"] for row in review.screening_packet().rows] == ["c2", "c3", None]
    assert review.check_screening().valid


def test_records_that_were_told_apart_stay_apart_through_searches_and_unions(host, review):
    vague = [{"id": name, "title": "Notes on reminder systems in hospitals"} for name in "cd"]
    review.begin([PAPER | {"id": "a"}, PAPER | {"id": "b"}, *vague], dedupe=True)
    (doubt,) = review.screening_duplicates().rows
    review.revise_screening(unmerge=["b"], different=[doubt.pair])
    review.votes(a="include", b="topic").update_screening(records=records(1))
    Review(host, "other").begin([PAPER | {"id": "z"}])
    both = Review(host, "both")
    united = both.unite_screenings(screenings=["other", "review"])
    assert (united.canonical, united.doubtful_pairs, united.votes_left) == (5, 0, 0)


def test_every_rewording_of_a_record_is_queued_again(review):
    def version(ending):
        return [
            PAPER | {"id": "a", "abstract": f"Adults were sent a text, and attendance {ending}"}
        ]

    review.begin(version("rose"))
    for ending in ("fell", "held"):
        review.votes(a="include").update_screening(records=version(ending))
        (row,) = review.next_screening().rows
        assert row.abstract.endswith(ending)


def test_an_adjudication_can_be_changed_and_shows_no_vote_early(review, refused):
    review.begin(reviewer_slots=["a", "b"]).votes("a", r1="include", r2="topic")
    review.votes("b", r1="topic")
    for decision, disposition in (("maybe", "uncertain"), ("include", "included")):
        (row,) = review.screening_conflicts(candidate="r1").rows
        assert not row.stale_adjudication
        review.decide_candidates(ticket=row.ticket, decision=decision)
        assert review.dispositions()["r1"] == disposition
    with refused("unfinished"):
        review.screening_conflicts(candidate="r2")


def test_a_workbook_outlives_a_merge_and_one_changed_record(cli, on_disk):
    on_disk.begin(4)
    cli("export", "review", "--blind", "-o", "out.csv")
    fill("out.csv", **{name: {"decision": "include"} for name in ("r2", "r3", "r4")})
    on_disk.revise_screening(merge={"r2": "r1"})
    on_disk.update_screening(records=[records(1, 3)[0] | {"abstract": "Quite another text"}])
    assert "record 3" in cli("import-votes", "review", "out.csv", exit=4)["message"]
    assert cli("import-votes", "review", "out.csv", "--skip-unmatched")["unmatched"] == 1
    assert on_disk.dispositions() == {"r1": "included", "r3": "pending", "r4": "included"}
    fill("out.csv", r3={"pin": ""}, r4={"reason": "A better reason"})
    assert cli("import-votes", "review", "out.csv", "--amend")["recorded"] == 2
    assert on_disk.screening_packet(candidate="r4").rows[0]["reason"] == "A better reason"


def test_not_retrieved_typed_into_an_export_is_a_vote(cli, on_disk):
    on_disk.begin(2).votes(r1="include", r2="include").advance_screening()
    on_disk.vote("r2", "not_retrieved")
    cli("export", "review", "-o", "out.csv")
    fill("out.csv", r1={"decision": "not_retrieved"})
    assert cli("import-votes", "review", "out.csv")["recorded"] == 1
    assert on_disk.screening_report().not_retrieved == 2


def test_a_mistyped_label_or_count_of_studies_is_refused(review, refused):
    review.begin()
    with refused("invalid_input", "label"):
        review.prisma_flow(label={"trail": "Not a trial"})
    with refused("invalid_input", "studies"):
        review.prisma_flow(studies=1)


def test_a_long_review_reports_the_kept_stopping_test_until_a_new_find(review, monkeypatch):
    monkeypatch.setattr("pm_screen.operations.report.TESTED_LIVE", 10)
    review.begin(60).votes(r1="include").votes(**{f"r{n}": "topic" for n in range(2, 59)})
    review.rank_screening()
    kept = review.screening_report().stopping
    assert (kept.screened, kept.may_stop) == (58, True)
    assert review.votes(r59="topic").screening_report().stopping == kept
    assert not review.votes(r60="include").screening_report().stopping.may_stop


def test_a_candidate_too_large_for_any_page_does_not_stop_the_paging(review):
    review.begin(2, criteria=[f"Criterion {n}" for n in range(64)])
    finding = {"value": "met", "evidence_refs": [artifact("x")], "reason": "y" * 400}
    review.assess("r1", [finding | {"criterion_id": f"c{n}"} for n in range(1, 65)])
    page = review.screening_packet(budget=1600)
    assert page.rows[0]["vote"] == "include"
    assert any("--kind" in warning for warning in page.warnings)
    assert review.screening_packet(cursor=page.next_cursor).rows[0]["candidate"] == "r2"
