"""EndNote's XML, which Zotero, Mendeley and Covidence also write."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from pm_core.refusal import invalid_file
from pm_screen.records.fields import Entry, Value

_PATHS = {
    "id": ["rec-number"],
    "title": ["titles/title"],
    "abstract": ["abstract"],
    "authors": ["contributors/authors/author"],
    "year": ["dates/year", "dates/pub-dates/date"],
    "doi": ["electronic-resource-num"],
    "url": ["urls/related-urls/url", "urls/web-urls/url"],
    "journal": ["periodical/full-title", "titles/secondary-title"],
    "volume": ["volume"],
    "issue": ["number", "issue"],
    "pages": ["pages"],
    "notes": ["notes"],
    "keywords": ["keywords/keyword"],
    "issn": ["isbn"],
    "language": ["language"],
    "accession number": ["accession-num"],
}
_END = re.compile(r"</record\s*>")
# EndNote writes control characters that XML forbids.
_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#x0*(?:[0-8bcef]|1[0-9a-f]);", re.IGNORECASE
)


def read_endnote_xml(text: str, source: object) -> Iterator[Entry]:
    # Declarations can make a small file expand, and no export has any.
    if "<!ENTITY" in text or "<!ATTLIST" in text or not re.search(r"<records[\s/>]", text):
        remedy = "Export the records as EndNote XML, RIS or PubMed format."
        raise invalid_file(source, "is XML or HTML, but not EndNote's XML.", remedy)
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    text = _FORBIDDEN.sub(" ", text)
    start = len(text) - len(text.lstrip())
    above = text.count("\n", 0, start)
    line = above + 1
    try:
        while start < len(text):  # a record at a time, so that no tag is parsed twice
            end = found.end() if (found := _END.search(text, start)) else len(text)
            parser.feed(text[start:end])
            line += text.count("\n", start, end)
            for *_, element in parser.read_events():
                if isinstance(element, Element) and element.tag == "record":
                    yield Entry(line, _values(element))
                    element.clear()
            start = end
        parser.close()
    except ParseError as error:
        at, column = error.position
        problem = "is not well-formed XML."
        raise invalid_file(
            source, problem, "Export it again.", line=above + at, column=column
        ) from None


def _values(record: Element) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for heading, paths in _PATHS.items():
        elements = (element for path in paths for element in record.iterfind(path))
        texts = ["".join(element.itertext()).replace("\r", "\n").strip() for element in elements]
        if texts := list(filter(None, texts)):
            values[heading] = texts if heading in ("authors", "keywords", "notes") else texts[0]
    return values
