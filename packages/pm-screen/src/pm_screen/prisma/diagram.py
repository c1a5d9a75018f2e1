"""The PRISMA 2020 flow of a review: its counts, its diagram, and the PRISMA2020 tool's CSV."""

import textwrap
from collections.abc import Iterator, Mapping
from html import escape
from typing import NamedTuple, Self

from pydantic import Field, NonNegativeInt, model_validator

from pm_core.model import Frozen
from pm_core.text import inert


class Flow(Frozen):
    """Counts that add up: each main box, less its side box and those waiting, gives the next."""

    sources: dict[str, NonNegativeInt] = Field(description="Records from each database or file.")
    duplicates: NonNegativeInt
    removed_other: NonNegativeInt = 0
    screened: NonNegativeInt = Field(description="Records that reached screening.")
    excluded: NonNegativeInt = Field(description="Records excluded on title and abstract.")
    awaiting_screening: NonNegativeInt = Field(default=0, description="Not yet settled there.")
    sought: NonNegativeInt
    not_retrieved: NonNegativeInt = 0
    awaiting_assessment: NonNegativeInt = Field(default=0, description="Sought, and not settled.")
    assessed: NonNegativeInt = Field(description="Reports settled on their full text.")
    reports_excluded: dict[str, NonNegativeInt] = Field(default={}, description="By reason.")
    included: NonNegativeInt = Field(description="Reports included.")
    studies: NonNegativeInt | None = Field(default=None, description="If fewer than the reports.")

    @property
    def identified(self) -> int:
        return sum(self.sources.values())

    @property
    def unfinished(self) -> bool:
        return bool(self.awaiting_screening or self.awaiting_assessment)

    @property
    def included_studies(self) -> int:
        return self.included if self.studies is None else self.studies

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        left = {
            "screened": self.identified - self.duplicates - self.removed_other,
            "sought": self.screened - self.excluded - self.awaiting_screening,
            "assessed": self.sought - self.not_retrieved - self.awaiting_assessment,
            "included": self.assessed - sum(self.reports_excluded.values()),
        }
        for name, count in left.items():
            if getattr(self, name) != count:
                raise ValueError(f"the boxes above leave {count} for `{name}`")
        if self.included_studies > self.included:
            raise ValueError("there are more studies than reports of them")
        return self


_LEFT, _RIGHT, _BOX, _WIDTH = 62, 402, 290, 704
_LINE, _PAD, _GAP, _TOP = 17, 11, 30, 12
_INK, _WARNING = "#1a1a1a", "#a4161a"


class _Line(NamedTuple):
    text: str
    indent: float = 0
    warning: bool = False


def _count(label: str, count: int, indent: int = 0, *, warning: bool = False) -> list[_Line]:
    """A label and its count, wrapped to a box, with the count kept whole."""
    return _wrap(f"{label} (n\xa0=\xa0{count:,})", indent, warning=warning)


def _wrap(text: str, indent: int = 0, *, warning: bool = False) -> list[_Line]:
    text = inert(text).replace("\ufffe", "").replace("\uffff", "")
    # No font is measured, so judge the width by the kinds of letter.
    wide = sum(1.0 if c >= "\u2e80" else 0.75 if c.isupper() or c in "mw" else 0.48 for c in text)
    columns = int((_BOX - 2 * _PAD - 22 * indent) / (13 * wide / len(text)))
    lines = enumerate(textwrap.wrap(text, columns))
    return [_Line(line, indent * (1.6 if n else 1), warning) for n, line in lines]


def _listed(counts: Mapping[str, int], indent: int) -> list[_Line]:
    return [line for label, count in counts.items() for line in _count(label, count, indent)]


def _boxes(flow: Flow) -> list[tuple[str, list[_Line], list[_Line]]]:
    """Each row's phase, main box and side box."""

    def waiting(label: str, count: int) -> list[_Line]:
        return _count(label, count, warning=True) if count else []

    removed = {"Duplicate records removed": flow.duplicates}
    if flow.removed_other:
        removed["Records removed for other reasons"] = flow.removed_other
    reasons = {reason: count for reason, count in flow.reports_excluded.items() if count}
    return [
        (
            "Identification",
            _count("Records identified", flow.identified) + _listed(flow.sources, 1),
            _wrap("Records removed before screening:") + _listed(removed, 1),
        ),
        (
            "Screening",
            _count("Records screened", flow.screened),
            _count("Records excluded", flow.excluded)
            + waiting("Awaiting a decision", flow.awaiting_screening),
        ),
        (
            "Screening",
            _count("Reports sought for retrieval", flow.sought),
            _count("Reports not retrieved", flow.not_retrieved)
            + waiting("Awaiting a decision", flow.awaiting_assessment),
        ),
        (
            "Screening",
            _count("Reports assessed for eligibility", flow.assessed),
            _count("Reports excluded", sum(reasons.values())) + _listed(reasons, 1),
        ),
        (
            "Included",
            _count("Studies included in review", flow.included_studies)
            + _count("Reports of included studies", flow.included),
            [],
        ),
    ]


def to_svg(flow: Flow) -> str:
    """The diagram, on the layout of the template for new reviews of databases and registers."""
    shapes = list(_banner(_TOP, "#ffc000", "Identification of studies via databases and registers"))
    y = _TOP + 28 + 16
    phases: dict[str, tuple[float, float]] = {}
    above = 0.0
    for phase, main, side in _boxes(flow):
        least = 100 if phase == "Identification" else 76 if phase == "Included" else 48
        height = max(least, max(len(main), len(side)) * _LINE + 2 * _PAD)
        shapes += _box(_LEFT, y, height, main)
        if side:
            shapes += _box(_RIGHT, y, height, side)
            shapes.append(_arrow(_LEFT + _BOX, y + height / 2, _RIGHT, y + height / 2))
        if above:
            shapes.append(_arrow(_LEFT + _BOX / 2, above, _LEFT + _BOX / 2, y))
        above = y + height
        phases[phase] = (phases.get(phase, (y, 0))[0], above)
        y += height + _GAP
    for phase, (top, bottom) in phases.items():
        shapes += [
            f'<rect x="12" y="{top}" width="32" height="{bottom - top}" rx="8" fill="#a9c7ea"/>',
            f'<text transform="translate(33 {(top + bottom) / 2}) rotate(-90)" '
            f'text-anchor="middle" font-weight="bold">{phase}</text>',
        ]
    if flow.unfinished:
        shapes += _banner(above + 16, "#fde8e8", _unfinished(flow), _WARNING)
        above += 44
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{above + _TOP}" '
            f'viewBox="0 0 {_WIDTH} {above + _TOP}" role="img" fill="{_INK}" '
            'font-family="Arial, Helvetica, sans-serif" font-size="13">',
            "<title>PRISMA 2020 flow diagram</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _unfinished(flow: Flow) -> str:
    waiting = flow.awaiting_screening + flow.awaiting_assessment
    return f"Unfinished review: {waiting:,} awaiting a decision"


def _banner(y: float, fill: str, text: str, ink: str = _INK) -> Iterator[str]:
    width = _RIGHT + _BOX - _LEFT
    yield f'<rect x="{_LEFT}" y="{y}" width="{width}" height="28" rx="8" fill="{fill}"/>'
    yield (
        f'<text x="{_LEFT + width / 2}" y="{y + 18.5}" text-anchor="middle" font-weight="bold" '
        f'fill="{ink}">{text}</text>'
    )


def _box(x: float, y: float, height: float, lines: list[_Line]) -> Iterator[str]:
    yield f'<rect x="{x}" y="{y}" width="{_BOX}" height="{height}" fill="white" stroke="{_INK}"/>'
    first = y + (height - len(lines) * _LINE) / 2 + 13
    for number, (text, indent, warning) in enumerate(lines):
        style = f' fill="{_WARNING}" font-style="italic"' if warning else ""
        place = f'x="{x + _PAD + 14 * indent}" y="{first + number * _LINE}"'
        yield f"<text {place}{style}>{escape(text.replace(chr(0xA0), ' '))}</text>"


def _arrow(x0: float, y0: float, x1: float, y1: float) -> str:
    """An arrow that points right or down. Its head is a shape: word processors drop markers."""
    head = "l-8 -4v8z" if y0 == y1 else "l-4 -8h8z"
    return f'<path d="M{x0} {y0}L{x1} {y1}M{x1} {y1}{head}" stroke="{_INK}"/>'


def to_csv(flow: Flow) -> str:
    """The table that the PRISMA2020 R package and its web app draw their diagram from."""
    from pm_screen.records.writing import csv_lines

    heading = "Identification of new studies via databases and registers"
    if flow.unfinished:  # the tool has no box for those waiting
        heading = _unfinished(flow)
    rows: list[tuple[str, int | None, str, str, object]] = [
        ("NA", 4, "prevstud", "Previous studies", 0),
        ("previous_studies", 5, "box1", "Studies included in previous version of review", 0),
        (
            "previous_reports",
            None,
            "box1",
            "Reports of studies included in previous version of review",
            0,
        ),
        ("NA", 6, "newstud", heading, 0),
        ("database_results", 7, "box2", "Databases", flow.identified),
        ("database_specific_results", None, "box2", "Specific Databases", _pairs(flow.sources)),
        ("register_results", None, "box2", "Registers", 0),
        ("register_specific_results", None, "box2", "Specific Registers", 0),
        ("NA", 16, "othstud", "Identification of new studies via other methods", 0),
        ("website_results", 17, "box11", "Websites", 0),
        ("organisation_results", None, "box11", "Organisations", 0),
        ("citations_results", None, "box11", "Citation searching", 0),
        ("duplicates", 8, "box3", "Duplicate records", flow.duplicates),
        ("excluded_automatic", None, "box3", "Records marked as ineligible by automation tools", 0),
        ("excluded_other", None, "box3", "Records removed for other reasons", flow.removed_other),
        ("records_screened", 9, "box4", "Records screened", flow.screened),
        ("records_excluded", 10, "box5", "Records excluded", flow.excluded),
        ("dbr_sought_reports", 11, "box6", "Reports sought for retrieval", flow.sought),
        ("dbr_notretrieved_reports", 12, "box7", "Reports not retrieved", flow.not_retrieved),
        ("other_sought_reports", 18, "box12", "Reports sought for retrieval", 0),
        ("other_notretrieved_reports", 19, "box13", "Reports not retrieved", 0),
        ("dbr_assessed", 13, "box8", "Reports assessed for eligibility", flow.assessed),
        ("dbr_excluded", 14, "box9", "Reports excluded", _pairs(flow.reports_excluded)),
        ("other_assessed", 20, "box14", "Reports assessed for eligibility", 0),
        ("other_excluded", 21, "box15", "Reports excluded", 0),
        ("new_studies", 15, "box10", "New studies included in review", flow.included_studies),
        ("new_reports", None, "box10", "Reports of new included studies", flow.included),
        ("total_studies", 22, "box16", "Total studies included in review", flow.included_studies),
        ("total_reports", None, "box16", "Reports of total included studies", flow.included),
        ("identification", 1, "identification", "Identification", 0),
        ("screening", 2, "screening", "Screening", 0),
        ("included", 3, "included", "Included", 0),
        ("total_studies_ma", 23, "box17", "Total studies included in meta-analysis", 0),
        (
            "total_reports_ma",
            None,
            "box17",
            "Reports of total included studies in meta-analysis",
            0,
        ),
    ]
    table = [
        [
            key,
            f"node{node}" if node else "NA",
            box,
            text,
            text,
            text if node else "NA",
            "NA",
            str(n),
        ]
        for key, node, box, text, n in rows
    ]
    header = ["data", "node", "box", "description", "boxtext", "tooltips", "url", "n"]
    return "".join(csv_lines([header, *table]))


def _pairs(counts: Mapping[str, int]) -> str:
    """`Reason, n; Reason, n`. The tool splits on those marks, and quotes labels for Graphviz."""
    harmless = str.maketrans({",": " ", ";": " ", "'": "’", '"': "”", "\\": " "})
    pairs = (
        f"{' '.join(label.translate(harmless).split())}, {n}" for label, n in counts.items() if n
    )
    return "; ".join(pairs) or "0"
