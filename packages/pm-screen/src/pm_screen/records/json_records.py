"""JSON Lines, and a JSON array such as `gh issue list --json` prints."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from pm_core.files import parse_json
from pm_core.refusal import invalid_file
from pm_screen.records.fields import Entry, Value, column_name, field_of

_ISSUE = re.compile(r"https://[^/]+/([^/]+/[^/]+)/(?:issues|pull)/(\d+)")
_BETWEEN = re.compile(r"[\s,\[\]]*")
_NAMES = ("name", "login", "display_name", "literal", "body", "title", "author")
_INVERTED = "abstract_inverted_index"
_WRAPPERS = ("results", "data", "items", "message")


def read_json(text: str, source: object) -> Iterator[Entry]:
    """Read objects one after another, whether each is on a line, indented, or in an array."""
    # Data tools write NaN for an empty cell, and other people's ids may pass 2**53.
    decoder = json.JSONDecoder(parse_constant=lambda _: None, object_pairs_hook=_members)
    line, at, depth = 1, 0, 0
    while True:
        gap = _BETWEEN.match(text, at)
        assert gap
        line, at = line + gap[0].count("\n"), gap.end()
        depth += gap[0].count("[") - gap[0].count("]")
        if at == len(text):
            break
        try:
            value, end = decoder.raw_decode(text, at)
            entries = [to_entry(each, source, line) for each in _unwrapped(value)]
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "a key is repeated, or a value is too deep or long")
            raise invalid_file(source, f"is not valid JSON: {problem}.", line=line) from None
        if not all(_describes(entry.values) for entry in entries):
            remedy = "Give each record a `title`, and put the records at the top level."
            raise invalid_file(source, "this object has no title or abstract.", remedy, line=line)
        yield from entries
        line, at = line + text.count("\n", at, end), end
    if depth:
        parse_json(text, source)  # refuses, and says where


def _describes(names: Iterable[str]) -> bool:
    return any(field_of(name) in ("title", "abstract") for name in names)


def _unwrapped(value: object) -> Sequence[object]:
    """The records of a saved search response, or else the value itself."""
    if isinstance(value, dict) and "title" not in map(field_of, value):
        for inner in map(value.get, _WRAPPERS):
            listed = inner if isinstance(inner, list) else _unwrapped(inner)
            if any(isinstance(each, dict) and _describes(each) for each in listed):
                return listed
    return [value]


def _uninverted(index: object) -> str:
    """OpenAlex gives an abstract as the places of each word."""
    places = index.items() if isinstance(index, dict) else ()
    words = [(n, w) for w, at in places if isinstance(at, list) for n in at if isinstance(n, int)]
    return " ".join(word for _, word in sorted(words))


def _members(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError
    return members


def to_entry(value: object, source: object, line: int) -> Entry:
    if not isinstance(value, dict):
        raise invalid_file(source, "a record must be a JSON object.", line=line)
    members = {column_name(name): member for name, member in value.items()}
    if abstract := _uninverted(value.get(_INVERTED)):
        del members[column_name(_INVERTED)]
        members["abstract"] = members.get("abstract") or abstract
    extra = {}
    if isinstance(members.get("extra"), dict):  # as `pm screen read` prints it
        extra = {column_name(name): _flat(member) for name, member in members.pop("extra").items()}
        members.pop("votes", None)  # they are found again in the notes and columns
    values: dict[str, Value] = {
        name: list(map(_flat, member)) if isinstance(member, list) else _flat(member)
        for name, member in members.items()
    }
    issue = _ISSUE.fullmatch(_flat(values.get("html_url") or values.get("url")))
    if "number" in values and (issue or values.keys() & {"body", "state", "labels"}):
        number = values.pop("number")
        values["id"] = f"{issue[1]}#{issue[2]}" if issue else number
    elif values.keys() == {"number", "title"}:
        values["id"] = values.pop("number")
    return Entry(line, values, extra)


def _flat(value: object) -> str:
    """A value as text. A person or a label is known by its name."""
    match value:
        case None:
            return ""
        case str():
            return value.replace("\r\n", "\n").strip()
        case float() if value.is_integer():
            return str(int(value))
        case {"family": str(family), "given": str(given)}:
            return f"{family}, {given}"
        case dict() if name := next(filter(None, map(value.get, _NAMES)), None):
            return _flat(name)
    return json.dumps(value, ensure_ascii=False)
