import csv
import io
from xml.etree import ElementTree

import pytest
from pydantic import ValidationError

from pm_screen.prisma.diagram import Flow, to_csv, to_svg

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
