"""Writing the files that mark a folder as a tracker. `location` finds and reads them."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from pm_core.files import new_file, write_file
from pm_core.host import random_ids
from pm_core.location import LEDGER, SETTINGS_FORMAT, Tracker, settings_path
from pm_core.refusal import invalid
from pm_core.text import check_text

MAX_NAME = 96
_LAYOUT = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE


def new_settings(name: str) -> dict[str, object]:
    check_text(name, "credentials", "name")
    if len(name) > MAX_NAME:
        raise invalid("name", f"must be at most {MAX_NAME} characters.")
    prefix = "-".join(re.findall("[a-z0-9]+", name.lower()))[:12].rstrip("-") or "pm"
    return {"format": SETTINGS_FORMAT, "id": random_ids(32), "name": name, "prefix": prefix}


def write_settings(tracker: Tracker) -> None:
    """Write the settings, unless they are there."""
    tracker.root.mkdir(parents=True, exist_ok=True)
    _publish(settings_path(tracker.root), orjson.dumps(tracker.settings, option=_LAYOUT))


def establish(tracker: Tracker, *, merge_fence: bool = True) -> None:
    """Write whichever of a tracker's files are missing, but for its ledger."""
    tracker.remember()
    write_settings(tracker)
    if merge_fence:
        _publish(tracker.root / ".gitignore", f"/{LEDGER}*\n".encode())


def add_types(tracker: Tracker, types: Sequence[str]) -> None:
    known = tracker.settings.get("types", [])
    if new := [name for name in types if name not in known]:
        tracker = tracker._replace(settings={**tracker.settings, "types": [*known, *new]})
        tracker.remember()
        tracker.root.mkdir(parents=True, exist_ok=True)
        write_file(settings_path(tracker.root), orjson.dumps(tracker.settings, option=_LAYOUT))


def _publish(path: Path, data: bytes) -> None:
    if not os.path.lexists(path):
        with suppress(FileExistsError), new_file(path) as draft:
            draft.write_bytes(data)
