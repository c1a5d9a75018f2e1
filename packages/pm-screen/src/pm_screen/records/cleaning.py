"""Making imported text safe to store and show, and giving every record an id of its own."""

import re
from functools import cache
from hashlib import sha256
from itertools import islice
from operator import attrgetter

from pm_core.text import mask
from pm_screen.records.record import Record

COLOUR = r"\x1b\[[\d;]*m"
_CONTROLS = re.compile(
    rf"{COLOUR}|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_TEXTS = ("id", "title", "doi", "url", "journal", "volume", "issue", "pages")
_texts_of = attrgetter(*_TEXTS)
_APART = " \0 "  # no address or credential reaches across this
_MAX_ID = 240  # leaves room in a key for the number of a repeat


class Cleaner:
    """Masks records, and counts what it has masked."""

    def __init__(self) -> None:
        self.emails = self.credentials = 0
        self._headings = cache(self._clean)

    def record(self, record: Record) -> Record:
        headings = tuple(record.extra)
        texts = (*_texts_of(record), *record.extra.values(), *record.authors, *record.notes)
        clean, clean_headings = self._clean(texts), self._headings(headings)
        (abstract,) = self._clean((record.abstract,))
        if (clean, clean_headings, abstract) == (texts, headings, record.abstract):
            return record
        rest = iter(clean)
        return record._replace(
            **dict(zip(_TEXTS, rest, strict=False)),  # type: ignore[arg-type]
            abstract=abstract,
            extra=dict(zip(clean_headings, rest, strict=False)),
            authors=list(filter(None, islice(rest, len(record.authors)))),
            notes=list(filter(None, rest)),
        )

    def _clean(self, texts: tuple[str, ...]) -> tuple[str, ...]:
        """Nearly every text is clean, and one look at them all is far quicker than one at each."""
        if not all(map(str.isprintable, texts)):
            texts = tuple(map(_without_controls, texts))
        masked, emails, credentials = mask(_APART.join(texts))
        self.emails += emails
        self.credentials += credentials
        return tuple(masked.split(_APART)) if emails or credentials else texts


def _without_controls(text: str) -> str:
    if text.isprintable() or not _CONTROLS.search(text):
        return text
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else "", text).strip()


def identify(records: list[Record]) -> None:
    """Make the ids unique, in place.

    A record without a usable id gets one from its content, so that it is the same in any file
    and at any position. The second record with an id has `~2` added to it, and so on.
    """
    taken = {record.id for record in records}
    seen: dict[str, int] = {}
    for position, record in enumerate(records):
        name = base = record.id if 0 < len(record.id) <= _MAX_ID else _content_id(record)
        seen[base] = seen.get(base, 0) + 1
        if seen[base] > 1 or (name != record.id and name in taken):
            seen[base] = max(seen[base], 2)
            while (name := f"{base}~{seen[base]}") in taken:
                seen[base] += 1
        if name != record.id:
            taken.add(name)
            records[position] = Record(name, *record[1:])


def _content_id(record: Record) -> str:
    facts = [record.title or record.abstract, str(record.year), record.doi, *record.authors]
    return "r" + sha256("\n".join(facts).encode()).hexdigest()[:8]
