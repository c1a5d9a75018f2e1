"""Tables as people save them: with any separator, and with titles and gaps around the rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pm_core.refusal import invalid_file
from pm_screen.records.fields import Entry, column_name, field_of

CONTINUED = " (continued)"
"""Ends the heading of a column that holds what did not fit in the cell to its left."""
FORMULA = re.compile(r"'*[=+@-]")
"""Starts text that a spreadsheet would run. In CSV, one more apostrophe keeps it text."""
SEPARATORS = {",": "csv", ";": "csv", "\t": "tsv", "|": "csv"}
HEADER_ROWS = 100
"""The header is one of this many first rows that are not empty."""

_FILLER = re.compile(r"\W*|\([^()]{1,12}\)")
_PHRASE = re.compile(r"[^,;\t]{1,80} [^;\t]{1,120}")
_TOTAL = re.compile(r"(?i:(?:grand |sub)?total|sum|count)\b[\d :,.]*")

Cells = tuple[int, list[str]]
"""A row, with its line."""


def header_score(row: Sequence[str]) -> int:
    """How many fields of a record a row names. Zero says that it cannot be the header."""
    fields = {field_of(cell) for cell in row if len(cell) < 80} - {None}
    return len(fields) if fields & {"title", "abstract"} else 0


def find_separator(text: str, least_score: int = 1) -> str | None:
    """The separator that makes the best header of one of the first lines, if any does."""
    lines = [line[:20_000] for line in text[:1_000_000].split("\n") if line.strip()][:HEADER_ROWS]
    scores = {
        separator: max((header_score(_cells(line, separator)) for line in lines), default=0)
        for separator in SEPARATORS
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= least_score else None


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def text_rows(text: str, source: object, separator: str) -> Iterator[Entry]:
    lines = text.split("\n")
    filled = islice((n for n, line in enumerate(lines) if line.strip()), HEADER_ROWS)
    top = max(filled, key=lambda n: header_score(_cells(lines[n][:20_000], separator)))
    del lines[:top]
    width = lines[0].count(separator)
    if separator == "\t" and all(
        line.count("\t") in (width, width + 1) for line in lines if line.strip()
    ):
        rows = _unquoted(lines, top)
    else:
        rows = _quoted(lines, top, source, separator)
    return under_header(((n, list(map(_typed, row))) for n, row in rows), source)


def _unquoted(lines: list[str], skipped: int) -> Iterator[Cells]:
    """Tabs with a row on every line, where a quotation mark may be no more than itself."""
    whole = re.compile(r'"(?:[^"]|"")*+"').fullmatch
    for number, line in enumerate(lines, skipped + 1):
        yield number, [c[1:-1].replace('""', '"') if whole(c) else c for c in line.split("\t")]


def _quoted(lines: list[str], skipped: int, source: object, separator: str) -> Iterator[Cells]:
    csv.field_size_limit(2**30)
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    line = skipped + 1
    try:
        for row in reader:
            yield line, row
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise invalid_file(
            source,
            "a quotation mark in this row is not closed, or is followed by more text.",
            'Put the whole cell in quotation marks, and double ("") each one inside it.',
            line=line,
        ) from None


def _typed(cell: str) -> str:
    """A cell without the wrapping that keeps it text in a spreadsheet."""
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:]
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def under_header(rows: Iterable[Cells], source: object) -> Iterator[Entry]:
    """Every row but the first, as trimmed text under the first's headings."""
    rows = iter(rows)
    _, header = next(rows)
    names = _names(header)
    continued = len(set(names)) < len(names)
    for line, row in rows:
        if row == header or not any(map(str.strip, row)):
            continue
        if any(map(str.strip, row[len(names) :])):
            raise invalid_file(
                source,
                f"this row has {len(row)} cells, but the header has {len(names)}.",
                "Put quotation marks around any cell that holds the separator.",
                line=line,
            )
        cells: Iterable[tuple[str, str]] = zip(names, row, strict=False)
        if continued:
            cells = _rejoined(cells)
        yield Entry(line, {name: cell.strip() for name, cell in cells})


def _rejoined(cells: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    parts: dict[str, list[str]] = {}
    for name, cell in cells:
        parts.setdefault(name, []).append(cell)
    return ((name, "".join(each)) for name, each in parts.items())


def _names(header: Sequence[str]) -> list[str]:
    """A name for each column. Only a column that continues another shares its name."""
    names: list[str] = []
    taken: set[str] = set()
    for position, heading in enumerate(map(column_name, header), 1):
        name = heading.removesuffix(CONTINUED)
        if name == heading or name not in taken:
            name = heading or f"column {position}"
            while name in taken:
                name = f"{name} {position}"
        names.append(name)
        taken.add(name)
    return names


def is_caption(row: Entry) -> bool:
    """Whether a table's row is a banner, a rule, units or a total, and so cannot be a record."""
    (heading, value), *others = row.values.items()
    first, rest = str(value), []
    for name, cell in others:
        if cell and field_of(name) in ("title", "abstract"):
            return False
        if not _FILLER.fullmatch(str(cell)):
            rest.append(str(cell))
    if _TOTAL.fullmatch(first):
        return not any(char.isalpha() for cell in rest for char in cell)
    if field_of(heading) in ("title", "abstract", "authors"):
        return not rest and not any(map(str.isalnum, first))
    return not rest and bool(_FILLER.fullmatch(first) or _PHRASE.fullmatch(first))
