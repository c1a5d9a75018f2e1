import csv
import io
from xml.etree import ElementTree

import pytest
from pydantic import ValidationError

from pm_screen.prisma.diagram import to_svg
from pm_screen.prisma.flow import Flow
from pm_screen.prisma.table import to_csv
from support.screenings import records

COUNTS = {
    "sources": {"PubMed": 1200, "Embase": 800},
    "duplicates": 490,
    "removed_other": 10,
    "screened": 1500,
    "excluded": 1400,
    "sought": 100,
    "not_retrieved": 4,
    "assessed": 96,
    "reports_excluded": {"Age <18, or unknown; see\x1b notes": 60, "Design": 6, "Unused": 0},
    "included": 30,
    "studies": 28,
}
UNFINISHED = COUNTS | {"excluded": 1390, "awaiting_screening": 10}


def shapes(flow, tag):
    return ElementTree.fromstring(to_svg(flow)).findall(f"{{*}}{tag}")


def words(flow):
    return " ".join(text.text for text in shapes(flow, "text"))


@pytest.mark.parametrize("name", ["duplicates", "screened", "sought", "assessed", "included"])
def test_counts_that_do_not_add_up_make_no_flow(name):
    with pytest.raises(ValidationError, match="boxes above"):
        Flow(**COUNTS | {name: COUNTS[name] + 1})


def test_there_are_never_more_studies_than_reports():
    with pytest.raises(ValidationError, match="more studies"):
        Flow(**COUNTS | {"studies": 31})


def test_the_diagram_shows_every_count():
    shown = words(Flow(**COUNTS))

    for count in ("2,000", "1,200", 800, 490, 10, "1,500", "1,400", 100, 4, 96, 66, 60, 6, 28, 30):
        assert f"(n = {count})" in shown
    assert "Age <18" in shown
    assert "Unused" not in shown


def test_only_an_unfinished_review_says_so():
    for render in (words, to_csv):
        assert "Unfinished review: 10 awaiting" in render(Flow(**UNFINISHED))
        assert "waiting" not in render(Flow(**COUNTS))


def test_a_box_grows_with_its_text():
    reasons = {f"Reason {n} " + "that goes on " * 20: 1 for n in range(66)}
    flow = Flow(**COUNTS | {"reports_excluded": reasons})
    boxes = [
        [float(box.get(name)) for name in ("x", "y", "width", "height")]
        for box in shapes(flow, "rect")[1:]
    ]

    for text in shapes(flow, "text"):
        if text.get("x") and not text.get("text-anchor"):
            x, y = float(text.get("x")), float(text.get("y"))
            assert any(a < x < a + w and b + 13 < y < b + h for a, b, w, h in boxes)
            assert len(text.text) < 48


def test_the_csv_keeps_the_tools_separators_out_of_reasons():
    flow = Flow(**COUNTS | {"reports_excluded": {"Age, or sex; other": 60, "Design": 6}})

    counts = {row["data"]: row["n"] for row in csv.DictReader(io.StringIO(to_csv(flow)))}

    assert counts["dbr_excluded"] == "Age or sex other, 60; Design, 6"
    assert counts["database_specific_results"] == "PubMed, 1200; Embase, 800"
    assert (counts["records_screened"], counts["new_studies"], counts["new_reports"]) == (
        "1500",
        "28",
        "30",
    )


@pytest.fixture
def cited(review):
    """Two records from a database, and five cited: one of those again, and four of their own."""
    review.begin(2).update_screening(records=records(5, 2), method="citations")
    review.votes(r1="include", r2="include", r3="topic", r4="include", r5="include", r6="maybe")
    review.advance_screening()
    return review.votes(r1="include", r2="topic", r4="include", r5="trial", r6="not_retrieved")


def test_what_only_other_methods_found_has_a_column_of_its_own(cited):
    counted = cited.prisma_flow(label={"trial": "Not a trial"})
    flow, other = counted.flow, counted.flow.other_methods

    assert (counted.identified, counted.included, counted.finished) == (7, 2, True)
    assert (flow.identified, flow.duplicates, flow.sought, flow.included) == (2, 0, 2, 1)
    assert other.sources == {"Citation searching": 5}
    assert (other.duplicates, other.excluded, other.sought, other.not_retrieved) == (1, 1, 3, 1)
    assert (flow.reports_excluded, other.reports_excluded) == ({"topic": 1}, {"Not a trial": 1})
    for box in ("via other methods", "Citation searching (n = 5)", "in review (n = 2)"):
        assert box in words(flow)
    table = {row["data"]: row["n"] for row in csv.DictReader(io.StringIO(to_csv(flow)))}
    expected = {
        "citations_results": "5",
        "website_results": "0",
        "other_sought_reports": "3",
        "other_notretrieved_reports": "1",
        "other_assessed": "2",
        "dbr_assessed": "2",
        "other_excluded": "Not a trial, 1",
        "database_results": "2",
        "new_reports": "2",
    }
    assert expected.items() <= table.items()


def test_a_record_that_a_database_finds_later_moves_to_its_column(cited):
    cited.update_screening(records=records(1, 4))
    cited.update_screening(records=records(1, 9), method="websites")
    flow = cited.prisma_flow(studies=2).flow

    assert (flow.included, flow.other_methods.included, flow.other_methods.duplicates) == (2, 0, 2)
    assert "Unfinished review: 1 awaiting" in words(flow)


def test_a_review_of_databases_alone_has_one_column(review):
    assert "other methods" not in words(review.begin().prisma_flow().flow)


def test_a_record_in_conflict_is_awaiting_a_decision(review):
    review.begin(reviewer_slots=["a", "b"]).votes("a", r1="include").votes("b", r1="topic")
    assert review.prisma_flow().flow.awaiting_screening == 3
