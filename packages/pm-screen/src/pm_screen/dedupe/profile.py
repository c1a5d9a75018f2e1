"""A record with the differences between databases taken out: case, accents, markup, name order."""

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from pm_screen.records import Record

# Comparing two texts costs more than their length, so only their openings are compared.
_TITLE, _NAME, _AUTHORS = 1000, 200, 8
_MOST_APPENDED = 6

_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_MARKUP = re.compile(r"</?[a-zA-Z][\w:]{0,15}/?>")
_WORDS = re.compile(r"[^\W_]+")
_MARKS = re.compile(r"[\u0300-\u036f]")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu"
_LETTERS = str.maketrans(
    {chr(0x3B1 + n): f" {name} " for n, name in enumerate(_GREEK.split())}
    | {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "®": " "}
)
# What databases append to a title: its language, "[Review] [40 refs]", a pointer to an erratum.
_APPENDED = re.compile(
    r"(?<=[^\s\[(])[\s.]?\s?(?:<ORIGINAL>.*"
    r"|\[(?:abstract|erratum appears|published erratum|see comment|reprint|retract).*"
    r"|\((?:structured|provisional) abstract\)|\(review\)|\[[a-z ,]{4,30}\]|\[\d+(?: refs)?\])"
    r"[\s.]*$",
    re.IGNORECASE,
)
# What a spreadsheet makes of "1-6", and a count of pages.
_DATE = re.compile(r"\d-[A-Z][a-z]{2}$|^[A-Z][a-z]{2}-\d|^\d{4}-\d\d-\d\d|^\d+ ?p+\.?$")
_PARTICLES = frozenset(
    [
        "van",
        "von",
        "der",
        "den",
        "del",
        "dos",
        "das",
        "los",
        "the",
        "and",
        "others",
        "anonymous",
        "unknown",
        "null",
    ]
)
_FILLERS = frozenset(
    [
        "the",
        "of",
        "and",
        "for",
        "in",
        "on",
        "a",
        "an",
        "de",
        "la",
        "et",
        "der",
        "und",
        "fur",
        "proceedings",
        "annual",
    ]
)


class Profile(NamedTuple):
    title: str
    """Its letters and digits, run together."""
    words: list[str]
    names: list[frozenset[str]]
    """The parts of each author's name that are more than initials."""
    first_author: str
    year: int | None
    doi: str
    journal: list[str]
    volume: int
    issue: int
    pages: tuple[int, ...]
    """The first page, and the last if it is given."""
    abstract: str


def profile(record: Record) -> Profile:
    words = split_words(_bare_title(record.title[:_TITLE]))
    journal = re.split(r" ?: | [=-] |[(\[]|, [A-Z]{3,}", record.journal[:_TITLE], maxsplit=1)[0]
    authors = [name[:_NAME] for name in record.authors[:_AUTHORS]]
    return Profile(
        title="".join(words)[:_TITLE],
        words=words,
        names=[parts for name in authors if (parts := _name_parts(name))],
        first_author=authors[0] if authors else "",
        year=record.year,
        doi=record.doi.lower().rstrip(".,;") if record.doi.startswith("10.") else "",
        journal=[word for word in split_words(journal) if word not in _FILLERS and word.isalpha()],
        volume=_number(record.volume),
        issue=_number(record.issue),
        pages=_pages(record.pages),
        abstract=record.abstract,
    )


def split_words(text: str) -> list[str]:
    if "&" in text:
        text = html.unescape(text).replace("&", " and ")
    if "<" in text:
        text = _MARKUP.sub("", text)
    text = text.casefold()
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda found: _unaccented(found[0]), text)
    return _WORDS.findall(text)


@lru_cache(maxsize=2**14)
def _unaccented(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character.replace("™", " "))
    return _MARKS.sub("", parts).translate(_LETTERS)


def _bare_title(title: str) -> str:
    for _ in range(_MOST_APPENDED):
        marked = "[" in title or "<O" in title or title.endswith((")", ")."))
        if not (found := marked and _APPENDED.search(title)):
            break
        title = title[: found.start()]
    return title


def _name_parts(name: str) -> frozenset[str]:
    family, comma, _ = name.partition(",")
    if not comma and not name.isupper():  # "Griffin DK"
        family = " ".join(part for part in name.split() if not part.isupper())
    words = split_words(family)
    parts = [word for word in words if len(word) > 1 and word not in _PARTICLES]
    return frozenset([*parts, "".join(words)] if len(words) > 1 and parts else parts)


def _number(text: str) -> int:
    return int(found[0]) if text and (found := re.search(r"\d{1,9}", text)) else 0


def _pages(text: str) -> tuple[int, ...]:
    if _DATE.search(text):
        return ()
    numbers = re.findall(r"\d{1,12}", text)[:2]
    if len(numbers) == 2:  # 349-69 ends on page 369
        first, last = numbers
        numbers[1] = first[: max(0, len(first) - len(last))] + last
    return tuple(map(int, numbers))
