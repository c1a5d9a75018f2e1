"""The four formats that give each value a tagged line: RIS, MEDLINE, Web of Science and EndNote."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pm_core.refusal import invalid_file


class Dialect(NamedTuple):
    marker: str
    """A line that only this format has."""
    tag: str
    """Matches the start of a tagged line, with the tag as its group.

    It leaves out the first tag of RIS, so that a RIS export joined to another is noticed.
    """
    start: str
    end: str | None
    fields: Mapping[str, str]
    """For each heading, the tags that may fill it, best first."""
    one_per_line: tuple[str, ...] = ()
    """Tags whose continuation lines are further values."""


_RIS_FIELDS = {
    "id": "ID AN",
    "title": "TI T1 CT BT ST",
    "abstract": "AB N2",
    "authors": "AU A1",
    "year": "PY Y1 DA",
    "doi": "DO DI",
    "url": "UR LK L2",
    "journal": "JF T2 JO JA J2 J1",
    "volume": "VL",
    "issue": "IS",
    "pages": "SP",
    "end page": "EP",
    "notes": "N1",
    "keywords": "KW",
    "issn": "SN",
    "publisher": "PB",
    "language": "LA",
    "database": "DB",
    "ris type": "TY",
}
DIALECTS = {
    "ris": Dialect(
        r"TY[ \xa0]{1,2}[-–—]\s",
        r"([A-Z][A-Z0-9])(?:[^\S\n]{2}[-–—]|(?<=ER) -(?= *$)|(?<=T[YI1]|A[BU]|PY|DO) - )",
        "TY",
        "ER",
        _RIS_FIELDS,
        ("KW",),
    ),
    "medline": Dialect(
        r"PMID[-–—]\s",
        r"(?=.{4}[-–—])(?!TY)([A-Z][A-Z0-9]{1,3})[^\S\n]*[-–—]",
        "PMID",
        None,
        {
            "pmid": "PMID",
            "title": "TI BTI TT",
            "abstract": "AB OAB",
            "authors": "FAU AU CN",
            "year": "DP",
            "doi": "doi",
            "journal": "JT TA",
            "volume": "VI",
            "issue": "IP",
            "pages": "PG",
            "keywords": "MH OT",
            "type": "PT",
            "language": "LA",
        },
    ),
    "wos-tagged": Dialect(
        r"PT [A-Z] *$|FN .*\nVR ",
        r"(?!TY)([A-Z][A-Z0-9])(?: |$)",
        "PT",
        "ER",
        {
            "id": "UT",
            "title": "TI",
            "abstract": "AB",
            "authors": "AF AU CA",
            "year": "PY EA",
            "doi": "DI",
            "journal": "SO",
            "volume": "VL",
            "issue": "IS",
            "pages": "BP AR",
            "end page": "EP",
            "keywords": "DE ID",
            "type": "DT",
            "issn": "SN",
            "language": "LA",
            "pmid": "PM",
        },
        ("AF", "AU", "CA"),
    ),
    "endnote-tagged": Dialect(
        r"%[0TA] \S.*\n(?:.+\n){0,20}?%[0-9A-Z] |%0 [A-Z]",
        r"%(\S)(?: |$)",
        "0",
        None,
        {
            "id": "M",
            "title": "T",
            "abstract": "X",
            "authors": "A",
            "year": "D 8",
            "doi": "R",
            "url": "U",
            "journal": "J B",
            "volume": "V",
            "issue": "N",
            "pages": "P",
            "notes": "Z",
            "keywords": "K",
            "type": "0",
            "issn": "@",
            "publisher": "I",
        },
        ("K",),
    ),
}
MARKERS = {name: dialect.marker for name, dialect in DIALECTS.items()} | {
    "bibtex": r"[ \t]*@[A-Za-z]+\s*[{(]",
    "jsonl": r'\{"',
}
"""For each format that can follow other text, a line that only it has."""

_ANY_MARKER = re.compile("|".join(f"(?:{marker})" for marker in MARKERS.values()))


def refuse_other_formats(lines: Iterable[str], first: int, source: object) -> None:
    """Refuse a record among lines that would be passed over, as when two exports are joined."""
    for number, line in enumerate(lines, first):
        if _ANY_MARKER.match(line.strip()):
            problem = "starts a record that is indented, or in another format."
            remedy = "Keep each export in a file of its own."
            raise invalid_file(source, problem, remedy, line=number)
