"""What a file holds decides its format; its name does not."""

import re
from collections.abc import Iterator

from pm_core.files import decode
from pm_core.refusal import invalid_file
from pm_screen.records import table
from pm_screen.records.cleaning import COLOUR
from pm_screen.records.dialects import DIALECTS, MARKERS
from pm_screen.records.fields import Entry
from pm_screen.records.json_records import read_json
from pm_screen.records.tagged import read_tagged

TABLES = ("csv", "tsv", "xlsx")

_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_entries(data: bytes, source: object) -> tuple[str, Iterator[Entry]]:
    """The file's format, and what it holds. Heavy readers load only when they are needed."""
    if data.startswith(_WORKBOOKS):
        from pm_screen.records.workbook import workbook_rows

        return "xlsx", workbook_rows(data, source)
    text = _plain_text(data, source)
    if not text or text.isspace():
        raise invalid_file(source, "is empty.", "Export it again, or leave it out.")
    format = _marked_format(text)
    if format in DIALECTS:
        return format, read_tagged(text, source, format)
    if format in ("json", "jsonl"):
        return format, read_json(text, source)
    if format == "endnote-xml":
        from pm_screen.records.endnote_xml import read_endnote_xml

        return format, read_endnote_xml(text, source)
    if format == "bibtex":
        from pm_screen.records.bibtex import read_bibtex

        return format, read_bibtex(text, source)
    if separator := table.find_separator(text):
        return table.SEPARATORS[separator], table.text_rows(text, source, separator)
    raise invalid_file(
        source,
        "holds no records in a known format, and no header row with a title or abstract column "
        f"in its first {table.HEADER_ROWS} rows.",
        "Export it as RIS, PubMed, BibTeX, Web of Science, EndNote or JSON Lines, "
        "or name the table's columns `title` and `abstract`.",
    )


def _marked_format(text: str) -> str:
    """The format whose mark comes first. A table has none."""
    if re.match(r"\s*<[?!A-Za-z]", text):
        return "endnote-xml"
    if opening := re.match(r'\s*(?:\{\s*["}]|(\[)\s*[{\]])', text):
        return "json" if opening[1] else "jsonl"
    head = text[:200_000]
    marks = {name: re.search(f"(?m)^(?:{marker})", head) for name, marker in MARKERS.items()}
    start, format = min(((m.start(), name) for name, m in marks.items() if m), default=(0, ""))
    # A table's cell may quote another format, but only below its header.
    return "" if table.find_separator(head[:start], least_score=2) else format


def _plain_text(data: bytes, source: object) -> str:
    """A file's text with one kind of line end, and without what joined or captured files keep."""
    text = decode(data, source).replace("\ufeff", "")
    if "\x1b" in text:
        text = re.sub(COLOUR, "", text)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text
