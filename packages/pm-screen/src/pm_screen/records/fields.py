"""From the named values that any reader finds, to the fields of a record."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from pm_screen.records.record import Record

# Each field's headings, best first, as `_squeeze` spells them.
HEADINGS = {
    "id": "id recordid key referenceid refid sourceid centralid lensid eid ut utuniquewosid pmid "
    "pubmedid pui accessionnumber nctnumber paperid storeid",
    "title": "title articletitle documenttitle primarytitle titleprimary itemtitle papertitle "
    "studytitle recordtitle ti t1 titel titre titulo título",
    "abstract": "abstract abstractnote notesabstract abstracttext abstracts ab n2 body summary "
    "briefsummary description",
    "authors": "authors author authornames authorsprimary firstauthors authorfullnames "
    "contributors creator af au a1 authorshipsauthordisplayname authorships",
    "year": "year publicationyear publishedyear pubyear yearpublished py publicationdate "
    "datepublished pubdate date createdat issued",
    "doi": "doi itemdoi di do doilink digitalobjectidentifier",
    "url": "url htmlurl articleurl studyurl link externalurl plink fulltextlink ur documenturl",
    "journal": "journal journaltitle journalname sourcetitle publicationtitle periodicalfull "
    "journalbook secondarytitle publication pubtitle booktitle containertitle "
    "venue primarylocationsourcedisplayname so source",
    "volume": "volume journalvolume vol vl bibliovolume",
    "issue": "issue issuenumber journalissue number is biblioissue",
    "pages": "pages pagerange pagination pageinfo page startpage firstpage pagestart bp "
    "bibliofirstpage",
    "last_page": "endpage lastpage pageend otherpages ep bibliolastpage",
    "notes": "notes note",
}
_KNOWN = {
    heading: (field, rank)
    for field, headings in HEADINGS.items()
    for rank, heading in enumerate(headings.split())
}
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?=(?:\d{4})?(?!\d))")
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_INITIALS = re.compile(r".+ (?:[^\W\da-z][.-]{0,2}){1,4}(?: (?:Jr|Sr|\d\w\w)\.?)?")
_ONLY_INITIALS = re.compile(r"(?:[^\W\da-z][. -]{0,2}){1,4}|Jr\.?")
_ESCAPE = r"""\\(?:[\\'"bfnrt]|x[0-9a-f]{2}|u[0-9a-f]{4})"""
_STRING = "|".join(rf"{quote}(?:[^{quote}\\\0\r\n]|{_ESCAPE})*+{quote}" for quote in "'\"")
_LONG = frozenset(["abstract", "authors", "notes"])
_SHORT = {field: "" for field in HEADINGS if field not in _LONG}
_NUMBERED = frozenset(["year", "volume", "issue", "pages", "last_page"])
_BLANKS = frozenset(["NA", "N/A", "NaN", "nan", "null", "NULL", "UNKNOWN"])
_NO_ABSTRACT = frozenset(["[No abstract available]", "NA", "N/A", "NaN", "nan"])

Value = str | list[str]


class Entry(NamedTuple):
    """What a reader found for one record, by heading, and the line on which it starts."""

    line: int
    values: Mapping[str, Value]
    extra: Mapping[str, str] = {}
    """Values that are no field of a record, whatever their headings."""


def column_name(heading: str) -> str:
    return " ".join(heading.lower().split())


def _squeeze(heading: str) -> str:
    """A heading without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, heading.lower()))


@lru_cache(maxsize=1024)
def field_of(heading: str) -> str | None:
    return _KNOWN.get(_squeeze(heading), (None, 0))[0]


@lru_cache(maxsize=1024)
def _layout(headings: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each heading that may fill a field, with that field, best first."""
    known = [(_KNOWN[key], heading) for heading in headings if (key := _squeeze(heading)) in _KNOWN]
    return [(field, heading) for (field, _), heading in sorted(known, key=lambda pair: pair[0])]


def to_record(entry: Entry) -> Record:
    """Fill each field from the best heading that has a value. The id may be left empty."""
    rest = dict(entry.values)
    long: dict[str, Value] = {}
    short = dict(_SHORT)
    for field, heading in _layout(tuple(rest)):
        if not (value := rest[heading]):
            del rest[heading]
        elif field in _LONG:
            if field not in long:
                long[field] = rest.pop(heading)
        elif not short[field]:
            text = _line(value)
            if field in _NUMBERED:
                text = text.removesuffix(".0")  # a data frame with a gap writes 12 as 12.0
            if text in _BLANKS and (field in _NUMBERED or field == "doi"):
                text = ""
            short[field] = _year(text) if field == "year" else text
            # A full date, or a PMID that serves as the id, is worth keeping under its own name too.
            if (short[field] == text and field != "id") or (heading == field and short[field]):
                del rest[heading]
    abstract = _text(long.get("abstract", ""))
    extra = {heading: text for heading, value in rest.items() if (text := _text(value, "; "))}
    extra.update(entry.extra)
    return Record(
        id=short["id"],
        title=short["title"],
        abstract="" if abstract in _NO_ABSTRACT else abstract,
        authors=split_authors(long.get("authors", [])),
        year=int(short["year"]) if short["year"] else None,
        doi=bare_doi(short["doi"]),
        url=short["url"],
        journal=short["journal"],
        volume=short["volume"],
        issue=short["issue"],
        pages=_pages(short["pages"], short["last_page"]),
        notes=split_notes(long["notes"]) if "notes" in long else [],
        extra=extra,
    )


def _year(date: str) -> str:
    return found[0] if (found := _YEAR.search(date)) else ""


def bare_doi(text: str) -> str:
    """The DOI in a link or a labelled field. Text that holds none is kept as it is."""
    if "%2f" in text.lower():
        from urllib.parse import unquote

        text = unquote(text)
    return found[0] if (found := _DOI.search(text)) else text


def split_authors(value: Value) -> list[str]:
    names = _listed(value)
    if names is None:
        text = _line(value)
        if ";" in text or "|" in text:
            names = re.split("[;|]", text)
        elif " and " in text:
            names = text.split(" and ")
        else:  # "Yang Z., Jiang B." is two people, and "Yang, Z." is one
            parts = text.split(", ")
            several = len(parts) > 2 or all(map(_INITIALS.fullmatch, parts))
            names = _rejoin_initials(parts) if several else [text]
    return [name for each in names if (name := " ".join(each.split()))]


def split_notes(value: Value) -> list[str]:
    notes = _listed(value)
    if notes is None:
        notes = _text(value).split("\n\n")
    return [note for each in notes if (note := each.strip())]


def _rejoin_initials(parts: Sequence[str]) -> list[str]:
    names: list[list[str]] = []
    for part in parts:
        if names and _ONLY_INITIALS.fullmatch(part):
            names[-1].append(part)
        else:
            names.append([part])
    return list(map(", ".join, names))


def _listed(value: Value) -> list[str] | None:
    """The members of a list, or of a cell that spells one as JSON or as Python does."""
    if isinstance(value, list):
        return value
    if not value.startswith("[") or not re.fullmatch(rf"\[(?:(?:{_STRING}),? ?)++\]", value):
        return None
    try:
        return list(json.loads(value))
    except ValueError:
        from ast import literal_eval

        return [
            literal_eval(each) if "\\" in each else each[1:-1]
            for each in re.findall(_STRING, value)
        ]


def _text(value: Value, separator: str = " ") -> str:
    return (value if isinstance(value, str) else separator.join(value)).strip()


def _line(value: Value) -> str:
    text = value if isinstance(value, str) else " ".join(value)
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def _pages(first: str, last: str) -> str:
    if last and last != first and "-" not in first:
        return f"{first}-{last}" if first else last
    return re.sub(r" ?-{2,} ?", "-", first) if "--" in first else first
