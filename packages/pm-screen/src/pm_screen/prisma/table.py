"""The table from which the PRISMA2020 R package and its web app draw their diagram."""

from collections import Counter
from collections.abc import Mapping

from pm_screen.prisma.flow import METHODS, Flow, count_column
from pm_screen.records.writing import csv_lines

HEADER = ["data", "node", "box", "description", "boxtext", "tooltips", "url", "n"]

# The tool's name for each figure, its node and box there, and the text that goes with it.
_ROWS = (
    ("NA", 4, "prevstud", "Previous studies"),
    ("previous_studies", 5, "box1", "Studies included in previous version of review"),
    ("previous_reports", None, "box1", "Reports of studies included in previous version of review"),
    ("NA", 6, "newstud", "Identification of new studies via databases and registers"),
    ("database_results", 7, "box2", "Databases"),
    ("database_specific_results", None, "box2", "Specific Databases"),
    ("register_results", None, "box2", "Registers"),
    ("register_specific_results", None, "box2", "Specific Registers"),
    ("NA", 16, "othstud", "Identification of new studies via other methods"),
    ("website_results", 17, "box11", METHODS["websites"]),
    ("organisation_results", None, "box11", METHODS["organisations"]),
    ("citations_results", None, "box11", METHODS["citations"]),
    ("duplicates", 8, "box3", "Duplicate records"),
    ("excluded_automatic", None, "box3", "Records marked as ineligible by automation tools"),
    ("excluded_other", None, "box3", "Records removed for other reasons"),
    ("records_screened", 9, "box4", "Records screened"),
    ("records_excluded", 10, "box5", "Records excluded"),
    ("dbr_sought_reports", 11, "box6", "Reports sought for retrieval"),
    ("dbr_notretrieved_reports", 12, "box7", "Reports not retrieved"),
    ("other_sought_reports", 18, "box12", "Reports sought for retrieval"),
    ("other_notretrieved_reports", 19, "box13", "Reports not retrieved"),
    ("dbr_assessed", 13, "box8", "Reports assessed for eligibility"),
    ("dbr_excluded", 14, "box9", "Reports excluded"),
    ("other_assessed", 20, "box14", "Reports assessed for eligibility"),
    ("other_excluded", 21, "box15", "Reports excluded"),
    ("new_studies", 15, "box10", "New studies included in review"),
    ("new_reports", None, "box10", "Reports of new included studies"),
    ("total_studies", 22, "box16", "Total studies included in review"),
    ("total_reports", None, "box16", "Reports of total included studies"),
    ("identification", 1, "identification", "Identification"),
    ("screening", 2, "screening", "Screening"),
    ("included", 3, "included", "Included"),
    ("total_studies_ma", 23, "box17", "Total studies included in meta-analysis"),
    ("total_reports_ma", None, "box17", "Reports of total included studies in meta-analysis"),
)


def to_csv(flow: Flow) -> str:
    figures, lines = _figures(flow), [HEADER]
    for key, node, box, usual in _ROWS:
        # The tool has no box for the records that are waiting, so its heading tells of them.
        text = flow.notice if box == "newstud" and flow.unfinished else usual
        place, tooltip = (f"node{node}", text) if node else ("NA", "NA")
        lines.append([key, place, box, text, text, tooltip, "NA", str(figures.get(key, 0))])
    return "".join(csv_lines(lines))


def _figures(flow: Flow) -> dict[str, int | str]:
    other = flow.other_methods or count_column({}, Counter(), Counter(), {})
    figures: dict[str, int | str] = {
        "database_results": flow.identified,
        "database_specific_results": _pairs(flow.sources),
        "website_results": other.sources.get(METHODS["websites"], 0),
        "organisation_results": other.sources.get(METHODS["organisations"], 0),
        "citations_results": other.sources.get(METHODS["citations"], 0),
        "duplicates": flow.duplicates,
        "excluded_other": flow.removed_other,
        "records_screened": flow.screened,
        "records_excluded": flow.excluded,
        **dict.fromkeys(["new_studies", "total_studies"], flow.included_studies),
        **dict.fromkeys(["new_reports", "total_reports"], flow.included_reports),
    }
    for prefix, column in (("dbr", flow), ("other", other)):
        figures |= {
            f"{prefix}_sought_reports": column.sought,
            f"{prefix}_notretrieved_reports": column.not_retrieved,
            f"{prefix}_assessed": column.assessed,
            f"{prefix}_excluded": _pairs(column.reports_excluded),
        }
    return figures


def _pairs(counts: Mapping[str, int]) -> str:
    """`Reason, n; Reason, n`. The tool splits on those marks, and quotes labels for Graphviz."""
    harmless = str.maketrans({",": " ", ";": " ", "'": "’", '"': "”", "\\": " "})
    pairs = (
        f"{' '.join(label.translate(harmless).split())}, {n}" for label, n in counts.items() if n
    )
    return "; ".join(pairs) or "0"
