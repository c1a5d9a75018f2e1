import time
from contextlib import closing

import pytest

from pm_core import create_directory_host
from pm_core.cli.main import run
from pm_core.provision import init_tracker
from pm_core.ui import Upload
from pm_screen.operations.decide import decide_candidates
from pm_screen.operations.import_records import import_screening
from pm_screen.operations.next import next_screening
from pm_screen.operations.rank import rank_screening
from pm_screen.operations.recall import screening_recall
from pm_screen.operations.report import screening_report
from pm_screen.views.doubts import marked
from support.data import CORPUS
from support.exports import DOUBTFUL_CSV
from support.site import Tab

FORM = {"id": "new", "question": "Which?", "inclusion": "Is a trial", "reviewers": "Ada L, bot"}


@pytest.fixture
def agent(tmp_path):
    init_tracker("demo", path=tmp_path)
    with create_directory_host(tmp_path, "agent") as host:
        protocol = {
            "question": "Which are trials?",
            "criteria": ["Is a trial"],
            "reviewer_slots": ["agent", "person"],
        }
        records = [
            {"id": f"r/{n}&", "title": f"Study {n}", "url": "javascript:void(0)"} for n in range(3)
        ]
        import_screening(host, id="review", op="birth", protocol=protocol, records=records)
        yield host


@pytest.fixture
def tab(agent):
    tab = Tab(agent.root)
    with closing(tab.standing):
        yield tab


def vote(host, reviewer, decision, candidate="r/0&"):
    card = next_screening(host, id="review", reviewer=reviewer, candidate=candidate).rows[0]
    decide_candidates(host, id="review", ticket=card.ticket, decision=decision, reason="Hush")


def test_no_link_leads_to_a_vote_until_all_are_in(agent, tab):
    vote(agent, "agent", "exclude")

    seen = [tab.go("/screen/screen?id=review&reviewer=person"), tab.click("History")]
    seen += [tab.go("/screen/records?id=review"), tab.click("Study 0"), tab.click("Vote as agent")]

    assert "agent has voted" in seen[-1]
    assert not any("Hush" in text or "agent: exclude" in text for text in seen)
    vote(agent, "person", "include")
    assert "Hush" in tab.go("/screen/record?id=review&candidate=r%2F0%26")


def test_an_address_that_is_not_on_the_web_is_not_a_link(tab):
    tab.go("/screen/screen?id=review&reviewer=person")

    assert "Study 0" in tab.text
    assert "javascript:" not in tab.html


def test_undo_shows_the_vote_and_keeping_it_goes_on(tab):
    tab.go("/screen/screen?id=review&reviewer=person")
    tab.send("vote", choice="exclude c1")

    assert "voted exclude on this record (Not met: Is a trial)" in tab.click("Undo")
    assert "Study 1" in tab.click("Keep it")


def test_a_ruling_on_votes_that_have_changed_is_not_saved(agent, tab):
    vote(agent, "agent", "exclude")
    vote(agent, "person", "include")
    tab.go("/screen/conflicts?id=review")
    vote(agent, "person", "maybe")

    assert "Not saved" in tab.send("adjudicate", choice="include", note="Mine")
    assert 'value="Mine"' in tab.html
    assert screening_report(agent, id="review").conflict == 1
    assert "No record is in conflict" in tab.send("adjudicate", choice="include")


def test_a_skipped_conflict_comes_round_again(agent, tab):
    for name in ("r/0&", "r/1&"):
        vote(agent, "agent", "exclude", name)
        vote(agent, "person", "include", name)
    tab.go("/screen/conflicts?id=review")

    tab.click("Skip")
    assert tab.form("adjudicate")["candidate"] == ["r/1&"]
    tab.send("adjudicate", choice="include")
    assert tab.form("adjudicate")["candidate"] == ["r/0&"]


def test_the_start_form_sent_twice_makes_one_review(agent, tab):
    upload = Upload("../../a.ris", (CORPUS / "exports/embase.ris").read_bytes())
    tab.go("/screen/new")
    form = tab.form("start")

    for _ in range(2):
        assert "Read " in tab.send("start", form, {"records": [upload]}, **FORM)

    assert "Ada-L" in tab.go("screen?id=new")
    assert tab.go("home").count("Which?") == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [({}, "no file was chosen"), ({"records": [Upload("a.ris", b"Hello")]}, "saved a.ris: holds")],
)
def test_a_missing_or_unreadable_upload_is_named_as_the_person_knows_it(tab, files, message):
    tab.go("/screen/new")

    assert message in tab.send("start", files=files, **FORM)
    assert tab.status == 400


def test_the_report_is_also_written_as_a_page(agent, tmp_path, capsys):
    page = tmp_path / "report.html"

    assert run(["screen", "report", "review", "--html", str(page), "--pm-path", str(tmp_path)]) == 0

    assert "pending: 3" in capsys.readouterr().out
    assert "<b>3</b> pending" in page.read_text()


def test_the_recall_curve_counts_what_was_not_excluded_in_reading_order(agent):
    for name, decision in [("r/1&", "include"), ("r/0&", "exclude")]:
        for reviewer in ("agent", "person"):
            vote(agent, reviewer, decision, name)
        time.sleep(0.002)  # reading order is kept to the millisecond

    assert screening_recall(agent, id="review").points == [(0, 0), (1, 1), (2, 1)]


def test_a_review_goes_on_to_full_text_under_the_same_name(agent, tab):
    for reviewer in ("agent", "person"):
        vote(agent, reviewer, "include")
    tab.go("/screen/item?id=review")

    assert "now at full text" in tab.send("advance", leave_unscreened="on")

    tab.go("screen?id=review&reviewer=person")
    assert "Marked as not retrieved" in tab.send("vote", choice="not_retrieved")
    assert tab.go("home").count("Which are trials?") == 1


def test_doubtful_pairs_are_settled_together_and_once(agent, tab):
    files = [Upload("pair.csv", DOUBTFUL_CSV)]
    tab.go("/screen/new")
    tab.send("start", files={"records": files}, dedupe="on", **FORM)
    tab.click("Duplicates")
    form = tab.form("settle")
    assert "<mark>" in tab.html
    assert "none has been answered" in tab.send("settle", form)

    for _ in range(2):
        assert "Merged 1" in tab.send("settle", form, **{f"is {form['pair'][0]}": "same"})

    assert screening_report(agent, id="new").aliases == 1


def test_what_differs_between_two_citations_is_marked_whatever_the_case():
    assert marked("A Trial, 2020", "a trial, 2021") == [("A Trial, ", False), ("2020", True)]


def test_the_likeliest_first_order_can_be_chosen_and_travels_with_the_decision(agent, tab):
    rank_screening(agent, id="review", reviewer="person")
    tab.go("/screen/screen?id=review&reviewer=person")

    assert "The likeliest come first" in tab.click("likeliest first")
    assert tab.form("vote")["order"] == ["relevant"]
