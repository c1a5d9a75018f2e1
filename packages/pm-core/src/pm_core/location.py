"""Finding a tracker and its ledger.

`.agents/pm/settings.json` marks a tracker. In a git repository its ledger is kept under the
common git directory, where every worktree sees it and no checkout or clean can touch it, beside
a note of the tracker's path. Elsewhere the ledger is beside the settings.

A cloned repository is untrusted: settings are data, and a database that git tracks is not used.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from pm_core.gitdir import Repository, find_repository
from pm_core.ledger import Provider, SqliteFile
from pm_core.refusal import NotFound, Refusal, Unavailable, from_os_error, invalid_file
from pm_core.server import VARIABLE, chosen_server

FOLDER = Path(".agents", "pm")
SETTINGS = "settings.json"
SETTINGS_BESIDE = "pm-suite.json"
"""The settings' name in a folder shared with a tracker of the TypeScript `pm`."""
SETTINGS_FORMAT = "pm-suite/1"
LEDGER = "ledger.db"
SYNC = "sync"
"""The folder of bundles, beside the settings."""
_NOTE = "tracker.json"
_MAX_SETTINGS_BYTES = 2**20


class ForeignTracker(Unavailable):
    """The folder holds a tracker of the TypeScript `pm` that has not been imported."""


class Tracker(NamedTuple):
    root: Path
    """The `.agents/pm` folder, which git may have removed."""
    settings: Mapping[str, Any]
    repository: Repository | None

    @property
    def home(self) -> Path:
        """The folder in which the ledger belongs."""
        if self.repository is None:
            return self.root
        return self.repository.common_dir / "pm" / str(self.settings["id"])

    def ledger_path(self) -> Path:
        """Where the ledger is now. One made before `git init` is moved home if it can be."""
        path, beside = self.home / LEDGER, self.root / LEDGER
        if self.repository and not path.exists() and os.path.lexists(beside):
            self.require_untracked()
            # If it is in use, or the folders are read-only, it stays and still is the one ledger.
            with suppress(Unavailable, OSError):
                self.remember()
                SqliteFile(beside, timeout=1).move(path)
            return path if path.exists() else beside
        return path

    def require_untracked(self) -> None:
        beside, repository = self.root / LEDGER, self.repository
        if repository and repository.tracks(beside.relative_to(repository.worktree).as_posix()):
            raise Unavailable(
                "ledger_untrusted",
                f"git tracks {beside}, so it may have come from anyone and is not used.",
                f'If it is your own, run `git rm --cached "{beside}*"`. Otherwise delete it.',
            )

    def open(self) -> Provider:
        if server := chosen_server(self.settings["id"]):
            if server.exists():
                return server
            server.close()
            raise _missing(f"on the server that {VARIABLE} names")
        try:
            return self._open()
        except Unavailable as refusal:
            if refusal.code == "contention":
                raise
            return self._open()  # another process may have been moving it

    def _open(self) -> Provider:
        path = self.ledger_path()
        if path.exists():
            return SqliteFile(path)
        if self.repository and not (self.home / _NOTE).exists():  # it never had one: a new clone
            from pm_core.sync.cloning import first_use
            from pm_core.sync.holdings import listing

            if listing(self.root / SYNC):
                return first_use(self)
        raise _missing(f"at {path}")

    def remember(self) -> None:
        """Note in the git directory where the tracker is, for when git removes its settings."""
        from pm_core.files import write_file

        self.home.mkdir(parents=True, exist_ok=True)
        if self.repository:
            place = self.root.relative_to(self.repository.worktree).as_posix()
            write_file(self.home / _NOTE, orjson.dumps({"path": place, "settings": self.settings}))


def _missing(where: str) -> Unavailable:
    return Unavailable(
        "ledger_missing",
        f"This tracker's ledger is not {where}. Git carries only what `pm sync` wrote.",
        "Run `pm sync [FOLDER]` to build it from bundles, `pm restore FILE` with a backup, "
        "or `pm init --new-ledger` to start empty.",
    )


def find_tracker(path: str | os.PathLike[str] | None = None) -> Tracker:
    """The tracker at `path` or `PM_PATH`, or else the nearest above the working directory."""
    try:
        if named := named_root(path):
            tracker = tracker_at(named)
        else:
            here = Path.cwd()
            roots = (default_root(folder) for folder in (here, *here.parents))
            tracker = next(filter(None, map(tracker_at, roots)), None)
    except OSError as error:
        raise from_os_error(error) from error
    if tracker is None:
        raise NotFound(
            "tracker_not_found",
            f"There is no tracker {f'at {named}' if named else 'in this folder or above it'}.",
            "Run `pm init` to make one, or name one with --pm-path.",
        )
    return tracker


def named_root(path: str | os.PathLike[str] | None) -> Path | None:
    """The tracker folder that the caller named, either itself or by the project that holds it."""
    if not (named := path or os.environ.get("PM_PATH")):
        return None
    root = Path(named).resolve()
    is_project = os.path.exists(root / FOLDER) or os.path.exists(root / ".git")
    return default_root(root) if is_project else root


def default_root(project: Path) -> Path:
    root = project / FOLDER
    if os.path.lexists(project / FOLDER.parent) and not root.resolve().is_relative_to(project):
        raise Unavailable(
            "tracker_untrusted",
            f"{root} is a link that leads out of the project.",
            "If you trust it, name its target with --pm-path.",
        )
    return root


def tracker_at(root: Path) -> Tracker | None:
    repository = find_repository(root.resolve() if os.path.exists(root) else root)
    if os.path.isfile(path := settings_path(root)):
        return Tracker(root.resolve(), checked_settings(_read_object(path), path), repository)
    tracker = _remembered(root, repository) if repository else None
    if tracker is None and path.name == SETTINGS_BESIDE:
        raise ForeignTracker(
            "foreign_tracker",
            f"{root} is a tracker of the TypeScript pm, which stores items differently. "
            "Nothing was changed.",
            f'Run `pm import "{root}"` to move in; it leaves the files there as they are.',
            {"path": str(root)},
        )
    return tracker


def settings_path(root: Path) -> Path:
    """Where a tracker folder has this suite's settings, or would have them."""
    usual, beside = root / SETTINGS, root / SETTINGS_BESIDE
    shared = os.path.isfile(beside) or (os.path.isfile(usual) and is_foreign(_read_object(usual)))
    return beside if shared else usual


def is_foreign(settings: Mapping[str, Any]) -> bool:
    return "format" not in settings and not {"id_prefix", "item_format"}.isdisjoint(settings)


def _remembered(root: Path, repository: Repository) -> Tracker | None:
    place = root.relative_to(repository.worktree).as_posix()
    notes = {path: _read_object(path) for path in repository.common_dir.glob(f"pm/*/{_NOTE}")}
    found = {path: note for path, note in notes.items() if note.get("path") == place}
    if len(found) > 1:
        raise Unavailable(
            "tracker_ambiguous",
            f"{root / SETTINGS} is gone, and {len(found)} trackers have stood there.",
            "Check out a commit that has the settings of the one you want.",
        )
    for path, note in found.items():
        return Tracker(root, checked_settings(note.get("settings"), path), repository)
    return None


def _read_object(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(_MAX_SETTINGS_BYTES + 1)
    if len(data) > _MAX_SETTINGS_BYTES:
        raise _bad_settings(path, f"is larger than {_MAX_SETTINGS_BYTES:,} bytes.")
    try:
        value = orjson.loads(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError:
        raise _bad_settings(path, "is not UTF-8 or UTF-16 text.") from None
    except orjson.JSONDecodeError as error:
        raise _bad_settings(path, "is not valid JSON.", error.lineno) from None
    if not isinstance(value, dict):
        raise _bad_settings(path, "is not a JSON object.")
    return value


def checked_settings(settings: Any, path: Path) -> dict[str, Any]:
    if not isinstance(settings, dict) or not isinstance(settings.get("format"), str):
        raise _bad_settings(path, "has no format.")
    if settings["format"] != SETTINGS_FORMAT:
        raise Unavailable(
            "backend_unsupported",
            f"{path} is not in format {SETTINGS_FORMAT}, the one that this pm reads.",
            "Upgrade pm-core to the release that wrote it.",
        )
    for name, pattern in (("id", "[0-9a-f]{32}"), ("prefix", "[a-z0-9][a-z0-9-]{0,23}")):
        if not (isinstance(settings.get(name), str) and re.fullmatch(pattern, settings[name])):
            raise _bad_settings(path, f"{name} must match {pattern}.")
    types = settings.get("types", [])
    if not isinstance(types, list) or not all(isinstance(name, str) for name in types):
        raise _bad_settings(path, "types must be a list of names.")
    return settings


def _bad_settings(path: Path, problem: str, line: int | None = None) -> Refusal:
    remedy = "Correct the file, or restore it from version control."
    return invalid_file(path, problem, remedy, line=line)
