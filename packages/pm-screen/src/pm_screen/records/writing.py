"""Writing records, with further columns such as decisions, so that they read back whole."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, Literal

from pm_core.files import new_file
from pm_core.refusal import invalid
from pm_screen.records.fields import column_name, split_authors, split_notes
from pm_screen.records.record import Record
from pm_screen.records.table import CONTINUED, FORMULA
from pm_screen.records.tagged import OWN_NOTE
from pm_screen.records.votes import find_votes

Format = Literal["ris", "csv", "xlsx", "jsonl"]
FORMATS: tuple[Format, ...] = ("ris", "csv", "xlsx", "jsonl")

Columns = Mapping[str, Sequence[str]]
"""For each further column, its cell in each record, in the records' order."""

_NONE: Columns = {}
_CELL = 16_000  # Excel holds 32,767 UTF-16 units in a cell, and a character may take two
_SHEET_COLUMNS = 16_384
_DETAILS = ("authors", "year", "journal", "volume", "issue", "pages", "doi", "url", "notes")
_WIDTHS = {"title": 50, "abstract": 100, "authors": 30, "reason": 30, "journal": 25, "notes": 30}
_RIS_TAGS = {"issn": "SN", "publisher": "PB", "language": "LA", "database": "DB"}


def write_records(
    target: Path | BinaryIO,
    format: Format,
    records: Sequence[Record],
    columns: Columns = _NONE,
    *,
    choices: Columns = _NONE,
) -> None:
    """Write to a binary stream, or replace a file whole.

    The further columns read back in each record's `extra`, except `notes`, which adds to the
    record's own. A source column of the same name is kept, as `source NAME`. In a workbook,
    the columns named in `choices` offer those values in a drop-down list.
    """
    if isinstance(target, Path):
        with new_file(target, replace=True) as draft, draft.open("wb") as stream:
            return write_records(stream, format, records, columns, choices=choices)
    names = [name for name in map(column_name, columns) if name != "notes"]
    added = [
        dict(zip(map(column_name, columns), row, strict=True))
        for row in zip(*columns.values(), strict=True)
    ]
    whole = [_with(*pair) for pair in zip(records, added, strict=True)] if columns else records
    if format == "xlsx":
        return _workbook(target, whole, names, choices)
    pieces = {"ris": _ris, "csv": _csv, "jsonl": _json_lines}[format](whole, names)
    return target.writelines(piece.encode() for piece in pieces)


def _with(record: Record, cells: dict[str, str]) -> Record:
    note = cells.pop("notes", "").strip()
    notes = [*record.notes, note] if note and note not in record.notes else record.notes
    extra = dict(record.extra)
    for name, cell in cells.items():
        if (earlier := extra.pop(name, cell)) != cell:
            extra[f"source {name}"] = earlier
    extra |= {name: cell for name, cell in cells.items() if cell}
    return record._replace(notes=notes, extra=extra, votes=find_votes(notes, extra))


def _json_lines(records: Sequence[Record], names: Sequence[str]) -> Iterator[str]:
    for record in records:
        row = record.as_json() | {name: record.extra.get(name, "") for name in names}
        row["extra"] = {name: cell for name, cell in record.extra.items() if name not in names}
        yield json.dumps(row, ensure_ascii=False) + "\n"


def _ris(records: Sequence[Record], names: Sequence[str]) -> Iterator[str]:
    for record in records:
        first, dash, last = record.pages.partition("-")
        split = (
            bool(first and last and first != last)
            and record.pages == f"{first.strip()}{dash}{last.strip()}"
        )
        tagged: list[tuple[str, object]] = [
            ("TY", record.extra.get("ris type", "JOUR")),
            ("ID", record.id),
            ("TI", record.title),
            *(("AU", author) for author in record.authors),
            ("AB", record.abstract),
            ("PY", record.year),
            ("T2", record.journal),
            ("VL", record.volume),
            ("IS", record.issue),
            ("SP", first if split else record.pages),
            ("EP", last if split else ""),
            ("DO", record.doi),
            ("UR", record.url),
            *(("KW", word) for word in record.extra.get("keywords", "").split("; ")),
            *((tag, record.extra.get(name)) for name, tag in _RIS_TAGS.items()),
            *(("N1", note) for note in record.notes),
        ]
        exact: dict[str, object] = {"extra": record.extra}
        if _on_one_line(record.abstract) != record.abstract:
            exact["abstract"] = record.abstract
        if any(_on_one_line(note) != note for note in record.notes):
            exact["notes"] = record.notes
        lines = [f"{tag}  - {_on_one_line(str(value))}" for tag, value in tagged if value]
        own = re.sub(
            "[\u2028\u2029]", lambda c: f"\\u{ord(c[0]):x}", json.dumps(exact, ensure_ascii=False)
        )
        yield "\r\n".join([*lines, f"N1  - {OWN_NOTE}{own}", "ER  - ", "", ""])


def _on_one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _table(records: Sequence[Record], names: Sequence[str]) -> Iterator[list[str]]:
    """The header and then the rows, with what a reviewer reads and fills in on the left."""
    others = [*dict.fromkeys(n for record in records for n in record.extra if n not in names)]
    own = ["id", "title", "abstract", *_DETAILS]
    yield [*own[:3], *names, *own[3:], *(f"source {n}" if n in own else n for n in others)]
    for record in records:
        cells = record._asdict() | {
            "authors": _joined(record.authors, "; ", split_authors),
            "notes": _joined(record.notes, "\n\n", split_notes),
            "year": str(record.year or ""),
        }
        yield [
            *(cells[name] for name in own[:3]),
            *(record.extra.get(name, "") for name in names),
            *(cells[name] for name in own[3:]),
            *(record.extra.get(name, "") for name in others),
        ]


def _joined(members: list[str], separator: str, split: Callable[[str], list[str]]) -> str:
    plain = separator.join(members)
    return plain if split(plain) == members else json.dumps(members, ensure_ascii=False)


def _csv(records: Sequence[Record], names: Sequence[str]) -> Iterator[str]:
    yield "\ufeff"  # without it, Excel reads UTF-8 as a legacy encoding
    yield from csv_lines(_table(records, names))


def csv_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Rows of CSV in which no cell is a formula."""
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_ALL)
    for row in rows:
        writer.writerow([f"'{cell}" if FORMULA.match(cell) else cell for cell in row])
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def _workbook(
    stream: BinaryIO,
    records: Sequence[Record],
    names: Sequence[str],
    choices: Mapping[str, Sequence[str]],
) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    header, *rows = _table(records, names)
    # Each sheet column is a stretch of one table column; only very long text needs a second.
    stretches = [
        (column, start)
        for column in range(len(header))
        for start in range(0, max((len(row[column]) for row in rows), default=0) or 1, _CELL)
    ]
    if len(stretches) > _SHEET_COLUMNS:
        problem = f"a workbook holds at most {_SHEET_COLUMNS:,} columns."
        raise invalid("format", problem, "Export as CSV, RIS or JSON Lines.")
    packed = io.BytesIO()  # the archive is written with seeks, which a pipe does not allow
    with Workbook(packed, {"constant_memory": True, "use_zip64": len(rows) > 200_000}) as book:
        sheet = book.add_worksheet("Records")
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        bold = book.add_format({"num_format": "@", "bold": True, "bottom": 1})
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(stretches) - 1)
        offered = {column_name(name): list(values) for name, values in choices.items()}
        for at, (column, start) in enumerate(stretches):
            name = header[column]
            sheet.set_column(at, at, _WIDTHS.get(name, 14), text)
            sheet.write_string(0, at, name + (CONTINUED if start else ""), bold)
            if rows and name in offered:
                sheet.data_validation(
                    1, at, len(rows), at, {"validate": "list", "source": offered[name]}
                )
        for number, row in enumerate(rows, 1):
            for at, (column, start) in enumerate(stretches):
                if cell := row[column][start : start + _CELL]:
                    sheet.write_string(number, at, cell, text)
    stream.write(packed.getbuffer())
