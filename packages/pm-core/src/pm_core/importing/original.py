"""Reading the files of a TypeScript `pm` tracker. Nothing here writes."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import toons

from pm_core.files import read_text
from pm_core.location import FOLDER, SETTINGS, is_foreign
from pm_core.refusal import invalid_file
from pm_core.sync.shapes import MAX_NAME, is_name

MAX_FILE_BYTES = 2**28
MAX_DEPTH = 48
MAX_TYPES = 500

_NOT_ITEMS = frozenset(
    {"history", "schema", "extensions", "runtime", "search", "locks", "transactions"}
    | {"checkpoints", "sync"}
)
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,95}")
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_TOO_INDENTED = re.compile(rf"^[ \t]{{{4 * MAX_DEPTH}}}", re.MULTILINE)
# Some editors add this to Markdown files, and the original skips it.
_LEADING_YAML = re.compile(r"\A---\s.*?^---\s+", re.DOTALL | re.MULTILINE)


class Loss(NamedTuple):
    """Something that was not carried exactly as it was."""

    where: str
    what: str


class Original(NamedTuple):
    prefix: str
    types: list[str]
    roles: Mapping[str, list[str]]
    """What each status means, such as `terminal`."""
    items: Mapping[str, dict[str, Any]]
    histories: Mapping[str, list[Any]]
    losses: list[Loss]


def is_id(value: object) -> bool:
    return isinstance(value, str) and _ID.fullmatch(value) is not None


def original_root(path: Path) -> Path:
    """The tracker's folder, given it or its project."""
    for root in (path / FOLDER, path):
        if (root / SETTINGS).is_file() and is_foreign(_object(root / SETTINGS)):
            return root.resolve()
    raise invalid_file(
        path,
        "is not a tracker of the TypeScript pm.",
        "Name its project, or its .agents/pm folder.",
    )


def read_original(root: Path) -> Original:
    """Read everything first, so that a damaged file refuses before anything is written."""
    losses: list[Loss] = []

    def files(*patterns: str) -> Iterator[Path]:
        for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
            if path.is_file() and path.resolve().is_relative_to(root):
                yield path
            else:
                losses.append(Loss(path.name, "it is no file within the tracker, and was not read"))

    items: dict[str, dict[str, Any]] = {}
    homes: dict[str, Path] = {}
    for path in files("*/*.toon", "*/*.md"):
        if path.parent.name in _NOT_ITEMS:
            continue
        if (item := _item(path)) is None:
            losses.append(Loss(f"{path.parent.name}/{path.name}", "it is not an item"))
        elif (first := homes.setdefault(item["id"], path)) != path:
            raise invalid_file(path, f"has the same id as {first}.", "Remove one of the two.")
        else:
            items[item["id"]] = item
    histories = {}
    for path in files("history/*.jsonl"):
        if is_id(path.stem):
            histories[path.stem] = _history(path)
        else:
            losses.append(Loss(f"history/{path.name}", "the history of settings is not carried"))
    if (root / "extensions").exists():
        losses.append(Loss("extensions", "plugins' code is not carried"))
    settings = _object(root / SETTINGS)
    schema = {path.stem: _object(path) for path in files("schema/*.json")}
    types = _rows(schema.get("types"), "definitions", "name")
    types |= _rows(settings.get("item_types"), "definitions", "name")
    if len(types) > MAX_TYPES:
        raise invalid_file(root, f"defines more than {MAX_TYPES} types.", "Remove unused ones.")
    statuses = _rows(schema.get("statuses"), "statuses", "id")
    roles = {
        name: row["roles"] for name, row in statuses.items() if isinstance(row.get("roles"), list)
    }
    prefix = settings["id_prefix"].rstrip("-") if is_id(settings.get("id_prefix")) else "pm"
    return Original(prefix, [*types], roles, items, histories, losses)


def _rows(document: Any, member: str, key: str) -> dict[str, dict[str, Any]]:
    rows = document.get(member) if isinstance(document, dict) else None
    named = (row for row in rows if isinstance(row, dict)) if isinstance(rows, list) else ()
    return {row[key]: row for row in named if is_name(row.get(key)) and row[key].isprintable()}


def _text(path: Path) -> str:
    text = read_text(path, MAX_FILE_BYTES)
    if marker := _CONFLICT_MARKER.search(text):
        raise invalid_file(
            path,
            "holds a merge conflict marker.",
            "Finish the merge, then import again.",
            line=text.count("\n", 0, marker.start()) + 1,
        )
    return text


def _parsed(parse: Callable[[str], Any], text: str, path: Path, line: int | None = None) -> Any:
    """Read as leniently as the original wrote: JavaScript allows half a surrogate pair."""
    try:
        value = parse(text)
        if not _deeper_than(MAX_DEPTH, value):
            return value
    except ValueError as error:
        line = line or getattr(error, "line", None) or getattr(error, "lineno", None)
        language = "TOON" if path.suffix == ".toon" else "JSON"
        raise invalid_file(path, f"is not valid {language}.", line=line) from None
    except RecursionError:
        pass
    raise invalid_file(path, f"nests values more than {MAX_DEPTH} deep.", line=line)


def _deeper_than(levels: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return not levels or any(_deeper_than(levels - 1, member) for member in members)


def _object(path: Path) -> dict[str, Any]:
    if isinstance(value := _parsed(json.loads, _text(path), path), dict):
        return value
    raise invalid_file(path, "is not a JSON object.")


def _history(path: Path) -> list[Any]:
    lines = enumerate(_text(path).split("\n"), 1)
    return [_parsed(json.loads, line, path, number) for number, line in lines if line.strip()]


def _item(path: Path) -> dict[str, Any] | None:
    """An item is a TOON object or, in older trackers, a JSON object followed by its body."""
    text = _text(path).lstrip()
    if path.suffix == ".toon":
        item = _parsed(_toon, text, path)
    elif (text := _LEADING_YAML.sub("", text)).startswith("{"):
        item = _parsed(_markdown, text, path)
    else:
        return None
    if not isinstance(item, dict) or not is_id(item.get("id")):
        raise invalid_file(path, "has no id of up to 96 letters, digits or `_.:-`.")
    if not all(map(is_name, item)):
        raise invalid_file(path, f"has a field's name with a NUL or over {MAX_NAME} characters.")
    return {name: _unpadded(value) for name, value in item.items()}


def _toon(text: str) -> Any:
    if _TOO_INDENTED.search(text):  # the parser is native code, with no guard on its stack
        raise RecursionError
    return toons.loads(text)


def _markdown(text: str) -> dict[str, Any]:
    front_matter, end = json.JSONDecoder().raw_decode(text)
    return {**front_matter, "body": text[end:].replace("\r\n", "\n").strip("\n")}


def _unpadded(value: Any) -> Any:
    """Remove the null cells with which a TOON table pads the columns that a row lacks."""
    if not isinstance(value, list):
        return value
    return [
        {name: _unpadded(cell) for name, cell in row.items() if cell is not None}
        if isinstance(row, dict)
        else row
        for row in value
    ]
