"""The rows of a spreadsheet workbook."""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from pm_core.refusal import invalid_file
from pm_screen.records.fields import Entry
from pm_screen.records.limits import expands_too_far, most_expanded
from pm_screen.records.table import HEADER_ROWS, header_score, under_header

_DAMAGE = CalamineError, BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError
_CELL_BYTES = 32
_PLACE = re.compile(rb' r="([A-Z]{1,3})(\d{1,10})"[^<>]{0,200}(?<!/)>')
_SHARED = re.compile(rb' t="s"[^<>]{0,200}><(?:\w+:)?v>(\d{1,10})')


def workbook_rows(data: bytes, source: object) -> Iterator[Entry]:
    """The rows of every sheet that has a header; a notes sheet that only looks so is left."""
    sheets = []
    for rows in _sheets(data, source):
        filled = ((n, list(map(_shown, row))) for n, row in enumerate(rows, 1) if set(row) != {""})
        head = list(islice(filled, HEADER_ROWS))
        scores = [header_score(row) for _, row in head]
        if any(scores):
            sheets.append((max(scores), chain(head[scores.index(max(scores)) :], filled)))
    if not sheets:
        problem = "has no sheet with a title or abstract column."
        raise invalid_file(source, problem, "Name the columns `title` and `abstract`.")
    enough = min(2, max(best for best, _ in sheets))
    for best, cells in sheets:
        if best >= enough:
            yield from under_header(cells, source)


def _sheets(data: bytes, source: object) -> Iterator[Sequence[Sequence[object]]]:
    try:
        if data.startswith(b"PK"):
            _check_size(ZipFile(io.BytesIO(data)), most_expanded(len(data)), source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            yield sheet.to_python(skip_empty_area=False)
    except _DAMAGE:
        raise invalid_file(
            source,
            "is an archive, or a workbook that is damaged or has a password.",
            "Unpack it, or save it again as .xlsx without a password.",
        ) from None


def _check_size(archive: ZipFile, most: int, source: object) -> None:
    """Refuse what a small file can make huge.

    The reader holds every cell between a sheet's first and its furthest, and a copy of a shared
    string for each cell that names it.
    """
    if sum(member.file_size for member in archive.infolist()) > most:
        raise expands_too_far(source, "Save its records as CSV.")
    parts = [(member.filename.lower(), member) for member in archive.infolist()]
    strings = b"".join(archive.read(part) for name, part in parts if "sharedstrings" in name)
    lengths = dict(enumerate(map(len, re.split(rb"<(?:\w+:)?si\b", strings)[1:])))
    cells = text = 0
    for sheet in (archive.read(part) for name, part in parts if "worksheets/" in name):
        columns, rows = {b"A"}, 0
        for place in _PLACE.finditer(sheet):
            columns.add(place[1])
            rows = max(rows, int(place[2]))
        cells += rows * max(map(_column_number, columns))
        text += sum(lengths.get(int(found[1]), 0) for found in _SHARED.finditer(sheet))
    if cells * _CELL_BYTES + text > most:
        remedy = "Delete any stray cells far below or beside the table, or save it as CSV."
        raise expands_too_far(source, remedy)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _shown(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\r\n", "\n")
