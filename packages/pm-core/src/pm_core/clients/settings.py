"""Changing another program's JSON or TOML settings, and leaving the rest of them as they are."""

import codecs
import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

from pm_core.files import new_file, parse_json, read_bytes
from pm_core.model import Frozen
from pm_core.refusal import invalid_file

MAX_SETTINGS_BYTES = 2**20

Settings = MutableMapping[str, Any]
Change = Callable[[Settings], object]


class Edit(Frozen):
    """What became of one settings file or, in a dry run, what would."""

    file: str
    outcome: Literal["created", "updated", "unchanged"]


class _ShapeError(ValueError):
    """A member of the settings is not of the kind that its client documents."""


def table(settings: Settings, *keys: str) -> Settings:
    """The table under these keys, made if it is absent."""
    for key in keys:
        if key not in settings:
            settings[key] = {}
        settings = settings[key]
        if not isinstance(settings, MutableMapping):
            raise _ShapeError(f"{key} must be a table of names and values.")
    return settings


def array(settings: Settings, *keys: str) -> list[Any]:
    """The list under these keys, made if it is absent."""
    parent, key = table(settings, *keys[:-1]), keys[-1]
    if key not in parent:
        parent[key] = []
    if not isinstance(found := parent[key], list):
        raise _ShapeError(f"{key} must be a list.")
    return found


def edit_settings(path: Path, change: Change, *, within: Path, dry_run: bool = False) -> Edit:
    """Let `change` alter a file's settings in place, and write the file only if it did.

    Order, indentation, line ends, permissions and TOML's comments are kept. A path that leads
    out of the folder `within`, or to another kind of file, is refused before it is read.
    """
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(within.resolve()) or target.suffix != path.suffix:
        raise invalid_file(
            path,
            f"is a link to something other than a {path.suffix} file in {within}.",
            "Replace the link with a plain file or folder, and repeat the command.",
        )
    if blocker := next((folder for folder in target.parents if folder.is_file()), None):
        raise invalid_file(blocker, "is a file, where a folder of settings belongs.", "Rename it.")
    existed = target.exists()
    old = read_bytes(target, MAX_SETTINGS_BYTES) if existed else b""
    rewrite = _rewritten_toml if path.suffix == ".toml" else _rewritten_json
    try:
        text = rewrite(old.decode("utf-8-sig").replace("\r\n", "\n"), change, path)
    except UnicodeDecodeError:
        raise invalid_file(path, "is not UTF-8.", "Save it as UTF-8 and try again.") from None
    except _ShapeError as error:
        raise invalid_file(path, str(error)) from None
    except (RecursionError, ValueError):
        raise invalid_file(path, "holds a value too deep or too long to read.") from None
    if text is None:
        return Edit(file=str(path), outcome="unchanged")
    if not dry_run:
        mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        target.parent.mkdir(parents=True, exist_ok=True)
        with new_file(target, replace=True) as draft:
            if existed:
                shutil.copymode(target, draft)
            draft.write_bytes(
                mark + (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode()
            )
    return Edit(file=str(path), outcome="updated" if existed else "created")


def _rewritten_json(text: str, change: Change, path: Path) -> str | None:
    if re.search(r"^[ \t]*+/[/*]", text, re.MULTILINE):
        raise invalid_file(
            path,
            "has comments, which rewriting it as JSON would lose.",
            "Take the comments out, repeat the command, and put them back.",
        )
    settings = parse_json(text, path) if text.strip() else {}
    if not isinstance(settings, dict):
        raise _ShapeError("is not a JSON object.")
    before = deepcopy(settings)
    change(settings)
    if settings == before:
        return None
    indent = re.search(r"^[ \t]++(?=\S)", text, re.MULTILINE)
    return json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def _rewritten_toml(text: str, change: Change, path: Path) -> str | None:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        before = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"\(at (line \d+)", str(error))  # the rest may quote the file
        raise _ShapeError(f"is not valid TOML at {place[1] if place else 'its end'}.") from None
    wanted = deepcopy(before)
    change(wanted)
    if _spelled(wanted) == _spelled(before):
        return None
    # tomlkit keeps the layout, but with some layouts it fails, or puts a key in the wrong table.
    with suppress(TOMLKitError, ValueError, LookupError, RecursionError):
        document = tomlkit.parse(text)
        change(document)
        rewritten = tomlkit.dumps(document)
        if _spelled(tomllib.loads(rewritten)) == _spelled(wanted):
            return rewritten
    raise invalid_file(
        path,
        "is laid out in a way that cannot be added to safely.",
        "Write its inline and dotted tables as [sections], and repeat the command.",
    )


def _spelled(settings: Settings) -> str:
    """Equal for equal settings, whatever their order, and even if they hold a NaN."""
    return json.dumps(settings, sort_keys=True, default=str)
