"""Reading the records of files, whatever their formats."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pm_core.files import read_bytes
from pm_core.refusal import invalid_file
from pm_screen.records.cleaning import Cleaner, identify
from pm_screen.records.fields import to_record
from pm_screen.records.formats import TABLES, read_entries
from pm_screen.records.limits import MAX_COLUMNS, MAX_RECORDS
from pm_screen.records.record import Record
from pm_screen.records.table import is_caption
from pm_screen.records.votes import find_votes


class SourceFile(NamedTuple):
    name: str
    format: str
    sha256: str
    count: int  # type: ignore[assignment]
    emails: int
    """How many e-mail addresses were masked."""
    credentials: int
    captions: list[int]
    """The lines of a table that were passed over as a banner, a rule or a total."""


class Imported(NamedTuple):
    records: list[Record]
    """In the order of the files, so that each file's `count` marks off its own."""
    files: list[SourceFile]


def read_files(
    paths: Iterable[Path | str], progress: Callable[[int], None] | None = None
) -> Imported:
    """Read every record of every file, or refuse and name the file and line.

    `progress` is told of each further stretch of bytes read; they add up to the files' sizes.
    """
    records: list[Record] = []
    files = [_read_file(Path(path), records, progress or (lambda _: None)) for path in paths]
    identify(records)
    return Imported(records, files)


def _read_file(path: Path, records: list[Record], progress: Callable[[int], None]) -> SourceFile:
    data = read_bytes(path)
    size, digest, lines = len(data), sha256(data).hexdigest(), data.count(b"\n") + 1
    format, entries = read_entries(data, path)
    del data
    cleaner, count, done, captions = Cleaner(), 0, 0, []
    columns: set[str] = set()
    for entry in entries:
        if format in TABLES and is_caption(entry):
            captions.append(entry.line)
            continue
        count += 1
        if len(records) == MAX_RECORDS:
            problem = f"brings the records to more than {MAX_RECORDS:,}."
            raise invalid_file(path, problem, "Screen them in parts.", line=entry.line)
        record = cleaner.record(to_record(entry))
        columns.update(record.extra)
        if len(columns) > MAX_COLUMNS:
            problem = f"brings the file's own columns to more than {MAX_COLUMNS:,}."
            raise invalid_file(path, problem, "Leave out those not needed.", line=entry.line)
        votes = find_votes(record.notes, record.extra)
        records.append(record._replace(votes=votes) if votes else record)
        if count % 256 == 0 and (reached := size * min(entry.line, lines) // lines) > done:
            progress(reached - done)
            done = reached
    progress(size - done)
    return SourceFile(
        path.name, format, digest, count, cleaner.emails, cleaner.credentials, captions
    )
