"""The PRISMA 2020 flow diagram, as SVG, on the layout of the template for new reviews."""

import textwrap
from collections.abc import Iterator, Mapping
from html import escape
from typing import NamedTuple

from pm_core.text import inert
from pm_screen.prisma.flow import Column, Flow

_LEFT, _BOX, _BETWEEN = 62, 290, 50
_SIDE, _COLUMN = _BOX + _BETWEEN, 2 * _BOX + _BETWEEN
_LINE, _PAD, _GAP, _MARGIN, _BANNER = 17, 11, 30, 12, 28
_INK, _WARNING = "#1a1a1a", "#a4161a"
_LEAST_HEIGHTS = (100, 48, 48, 48, 76)

TITLE = "<title>PRISMA 2020 flow diagram</title>"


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


def _waiting(count: int) -> list[_Line]:
    return _count("Awaiting a decision", count, warning=True) if count else []


class _Row(NamedTuple):
    """A main box and its side box. One without lines is not drawn."""

    main: list[_Line]
    side: list[_Line]


def _database_rows(column: Column) -> list[_Row]:
    removed = {"Duplicate records removed": column.duplicates}
    if column.removed_other:
        removed["Records removed for other reasons"] = column.removed_other
    return [
        _Row(_identified(column), _wrap("Records removed before screening:") + _listed(removed, 1)),
        _Row(
            _count("Records screened", column.screened),
            _count("Records excluded", column.excluded) + _waiting(column.awaiting_screening),
        ),
        *_report_rows(column),
    ]


def _other_rows(column: Column) -> list[_Row]:
    """The template goes straight from records to reports, so a side box says where any went."""
    gone = {"Duplicate records": column.duplicates, "Records excluded": column.excluded}
    side = _listed(_nonzero(gone), 1) + _waiting(column.awaiting_screening)
    heading = _wrap("Records not sought for retrieval:") if side else []
    return [_Row(_identified(column), heading + side), _Row([], []), *_report_rows(column)]


def _identified(column: Column) -> list[_Line]:
    return _count("Records identified", column.identified) + _listed(column.sources, 1)


def _report_rows(column: Column) -> list[_Row]:
    reasons = _nonzero(column.reports_excluded)
    return [
        _Row(
            _count("Reports sought for retrieval", column.sought),
            _count("Reports not retrieved", column.not_retrieved)
            + _waiting(column.awaiting_assessment),
        ),
        _Row(
            _count("Reports assessed for eligibility", column.assessed),
            _count("Reports excluded", sum(reasons.values())) + _listed(reasons, 1),
        ),
    ]


def _nonzero(counts: Mapping[str, int]) -> dict[str, int]:
    return {label: count for label, count in counts.items() if count}


def to_svg(flow: Flow) -> str:
    included = _count("Studies included in review", flow.included_studies)
    included += _count("Reports of included studies", flow.included_reports)
    columns = [[*_database_rows(flow), _Row(included, [])]]
    if flow.other_methods:
        columns.append([*_other_rows(flow.other_methods), _Row([], [])])
    bands = list(_bands(columns))
    shapes = [
        *_banner(_LEFT, _MARGIN, "#ffc000", "Identification of studies via databases and registers")
    ]
    shapes += _column(_LEFT, columns[0], bands)
    right = _LEFT + _COLUMN
    if flow.other_methods:
        x = right + _GAP
        shapes += _banner(x, _MARGIN, "#dcdcdc", "Identification of studies via other methods")
        shapes += _column(x, columns[1], bands)
        shapes.append(
            _arrow(
                (x + _BOX / 2, bands[3][1]),
                (x + _BOX / 2, sum(bands[4]) / 2),
                (_LEFT + _BOX, sum(bands[4]) / 2),
            )
        )
        right = x + _COLUMN
    for phase, first, last in (("Identification", 0, 0), ("Screening", 1, 3), ("Included", 4, 4)):
        shapes += _phase(phase, bands[first][0], bands[last][1])
    bottom = bands[-1][1]
    if flow.unfinished:
        shapes += _banner(_LEFT, bottom + 16, "#fde8e8", flow.notice, _WARNING)
        bottom += 16 + _BANNER
    width, height = right + _MARGIN, bottom + _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" fill="{_INK}" '
            'font-family="Arial, Helvetica, sans-serif" font-size="13">',
            TITLE,
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _bands(columns: list[list[_Row]]) -> Iterator[tuple[int, int]]:
    """The top and bottom of each row, which is as high as its fullest box."""
    top = _MARGIN + _BANNER + 16
    for least, *rows in zip(_LEAST_HEIGHTS, *columns, strict=True):
        height = max(least, max(len(box) for row in rows for box in row) * _LINE + 2 * _PAD)
        yield top, top + height
        top += height + _GAP


def _column(x: int, rows: list[_Row], bands: list[tuple[int, int]]) -> Iterator[str]:
    above = None
    for (main, side), (top, bottom) in zip(rows, bands, strict=True):
        if side:
            yield from _box(x + _SIDE, top, bottom - top, side)
            yield _arrow((x + _BOX, (top + bottom) / 2), (x + _SIDE, (top + bottom) / 2))
        if main:
            yield from _box(x, top, bottom - top, main)
            if above:
                yield _arrow((x + _BOX / 2, above), (x + _BOX / 2, top))
            above = bottom


def _phase(name: str, top: int, bottom: int) -> Iterator[str]:
    yield f'<rect x="12" y="{top}" width="32" height="{bottom - top}" rx="8" fill="#a9c7ea"/>'
    yield (
        f'<text transform="translate(33 {(top + bottom) / 2}) rotate(-90)" '
        f'text-anchor="middle" font-weight="bold">{name}</text>'
    )


def _banner(x: int, y: int, fill: str, text: str, ink: str = _INK) -> Iterator[str]:
    yield f'<rect x="{x}" y="{y}" width="{_COLUMN}" height="{_BANNER}" rx="8" fill="{fill}"/>'
    yield (
        f'<text x="{x + _COLUMN / 2}" y="{y + 18.5}" text-anchor="middle" font-weight="bold" '
        f'fill="{ink}">{text}</text>'
    )


def _box(x: float, y: float, height: float, lines: list[_Line]) -> Iterator[str]:
    yield f'<rect x="{x}" y="{y}" width="{_BOX}" height="{height}" fill="white" stroke="{_INK}"/>'
    first = y + (height - len(lines) * _LINE) / 2 + 13
    for number, (text, indent, warning) in enumerate(lines):
        style = f' fill="{_WARNING}" font-style="italic"' if warning else ""
        place = f'x="{x + _PAD + 14 * indent}" y="{first + number * _LINE}"'
        yield f"<text {place}{style}>{escape(text.replace(chr(0xA0), ' '))}</text>"


def _arrow(*points: tuple[float, float]) -> str:
    """An arrow that ends across or down. Its head is a shape: word processors drop markers."""
    (x0, y0), (x1, y1) = points[-2:]
    head = "l-4 -8h8z" if y0 != y1 else "l-8 -4v8z" if x0 < x1 else "l8 -4v8z"
    line = "L".join(f"{x} {y}" for x, y in points)
    return f'<path d="M{line}" fill="none" stroke="{_INK}"/><path d="M{x1} {y1}{head}"/>'
