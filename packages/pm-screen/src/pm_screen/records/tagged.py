"""One reader for every tagged format.

It never lets a record go quietly: a missing end tag is made up for, and a file that stops inside
a record is refused.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from pm_core.files import parse_json
from pm_core.refusal import invalid_file
from pm_screen.records.dialects import DIALECTS, Dialect, refuse_other_formats
from pm_screen.records.fields import Entry, Value
from pm_screen.records.json_records import to_entry

OWN_NOTE = "PM-SCREEN: "
"""Starts the RIS note that holds, as JSON, what RIS has no tag for."""

Tags = dict[str, list[str]]

_STRETCH = 2**15
_REPEATED = frozenset(["authors", "notes", "keywords", "type", "abstract"])


def read_tagged(text: str, source: object, format: str) -> Iterator[Entry]:
    dialect = DIALECTS[format]
    if format == "ris" and not re.search(r"^TY\s\s", text, re.MULTILINE):
        dialect = dialect._replace(tag=r"([A-Z][A-Z0-9]) -(?: |$)")  # its spaces were collapsed
    for line, tags in _records(text, source, dialect):
        if format == "medline":
            tags["doi"] = [v for v in tags.get("AID", []) + tags.get("LID", []) if "[doi]" in v]
        values: dict[str, Value] = {}
        for heading, tag in _headings(format, tuple(tags)):
            if (found := tags[tag]) and heading not in values:
                values[heading] = found if heading in _REPEATED else found[0]
        entry = Entry(line, values)
        yield _with_own_note(entry, source) if "notes" in values else entry


@lru_cache(maxsize=1024)
def _headings(format: str, present: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each heading with each of these tags that may fill it, best first."""
    fields = DIALECTS[format].fields.items()
    return [(heading, tag) for heading, tags in fields for tag in tags.split() if tag in present]


def _records(text: str, source: object, dialect: Dialect) -> Iterator[tuple[int, Tags]]:
    """Each record's first line, and the values of its tags. An empty value is left out."""
    start, end = dialect.start, dialect.end
    content = f"{dialect.fields['title']} {dialect.fields['abstract']}".split()
    openers = ("0", "T", "A") if start == "0" else (start,)
    pieces = chain.from_iterable(_pieces(text, dialect))
    _, *above = next(pieces).split("\n")
    refuse_other_formats(above, 1, source)
    tags: Tags = {}
    line, first, after_gap = len(above), 0, False

    def is_record() -> bool:
        return start in tags or not tags.keys().isdisjoint(content)

    for tag, value in zip(pieces, pieces, strict=True):
        line += 1
        if tag == end or (tag in openers and _begins_anew(tag, tags, after_gap, dialect)):
            if is_record():  # and not a search strategy or the like, between records
                yield first, tags
            tags = {}
        if not tags:
            first = line
        after_gap = False
        if "\n" in value:
            value, *below = map(str.strip, value.split("\n"))
            after_gap = "" in below
            if tag == end or not end:
                refuse_other_formats(below, line + 1, source)
            line += len(below)
            filled = list(filter(None, [value, *below]))
            if tag in dialect.one_per_line:
                tags.setdefault(tag, []).extend(filled)
                continue
            value = " ".join(filled)
        if tag != end:
            values = tags.setdefault(tag, [])
            if value := value.strip():
                values.append(value)
    if is_record():
        if end:
            raise invalid_file(
                source,
                f"the record that starts here has no {end} line, so the file may be cut short.",
                f"Export it again or, if it is whole, end it with an {end} line like the others.",
                line=first,
            )
        yield first, tags


def _pieces(text: str, dialect: Dialect) -> Iterator[list[str]]:
    """The text above the first tag, and then each tag and the text up to the next.

    They come a stretch at a time, so that a large file is not held twice.
    """
    tag = re.compile(rf"\n(?:{dialect.tag})", re.MULTILINE)
    start = 0
    while start < len(text):
        end = found.start() if (found := tag.search(text, start + _STRETCH)) else len(text)
        yield tag.split(text[start:end])[1:] if start else tag.split(f"\n{text[:end]}")
        start = end


def _begins_anew(tag: str, tags: Tags, after_gap: bool, dialect: Dialect) -> bool:
    if dialect.start == "0":  # EndNote's type line is optional, and need not come first
        return (tag != "A" and tag in tags) or (after_gap and "T" in tags)
    return after_gap or tag in tags


def _with_own_note(entry: Entry, source: object) -> Entry:
    """Restore what an export of ours put in its note: other columns, and text on several lines."""
    notes = entry.values["notes"]
    if not notes[-1].startswith(OWN_NOTE):
        return entry
    own = parse_json(notes[-1].removeprefix(OWN_NOTE), source, line=entry.line)
    exact = to_entry(own, source, entry.line)
    values = {**entry.values, "notes": notes[:-1], "ris type": "", **exact.values}
    return Entry(entry.line, values, exact.extra)
