"""Beginning a ledger from bundles: in a fresh clone, on a server, or by joining a folder."""

import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from pm_core.gitdir import find_repository
from pm_core.host import Host
from pm_core.ledger import Ledger, SqliteFile, SqliteMemory
from pm_core.location import LEDGER, Tracker, checked_settings
from pm_core.refusal import NotFound
from pm_core.server import chosen_server
from pm_core.settings import write_settings
from pm_core.sync.folders import own_folder
from pm_core.sync.holdings import listing
from pm_core.sync.indexing import AnyIndex
from pm_core.sync.shapes import well_shaped
from pm_core.sync.transfer import exchange


def replica(tracker: Tracker, folder: Path) -> SqliteMemory:
    """A ledger in memory that holds the folder's events."""
    provider, index = SqliteMemory(tracker_id=tracker.settings["id"]), AnyIndex()
    host = Host(Ledger(provider))
    exchange(host, folder, index=index, covers=index.covers, accepts=well_shaped, send=False)
    return provider


def settle(tracker: Tracker, built: SqliteMemory) -> None:
    """Make that the tracker's ledger, unless another process has just made one."""
    tracker.home.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        built.backup(tracker.home / LEDGER)
    tracker.remember()


def adopt(tracker: Tracker, folder: Path) -> Tracker:
    """Make the tracker that a folder holds. Its bundles are verified before anything is made."""
    with closing(replica(tracker, folder)) as built:
        if not chosen_server(tracker.settings["id"]):
            settle(tracker, built)
    write_settings(tracker)
    return tracker


def first_use(tracker: Tracker) -> SqliteFile | SqliteMemory:
    """Build a fresh clone's ledger. Where it cannot be kept, it serves reads from memory."""
    built = replica(tracker, own_folder(tracker.root))
    home = next(folder for folder in (tracker.home, *tracker.home.parents) if folder.exists())
    if not os.access(home, os.W_OK):
        built.forbid_writes(home)
        return built
    with closing(built):
        settle(tracker, built)
    return SqliteFile(tracker.home / LEDGER)


def tracker_in(folder: Path, root: Path) -> Tracker:
    """The tracker that a folder's bundles describe, as it would stand at `root`."""
    from pm_core.sync.bundle import read_bundle

    if folder.is_file() or not (names := sorted(listing(folder))):
        raise NotFound(
            "not_found",
            f"{folder} is not a folder that holds bundles.",
            "Have someone who has the tracker run `pm sync FOLDER` on that folder first.",
        )
    settings: dict[str, Any] = {}
    for path in (folder / name for name in names):
        label = read_bundle(path).label
        told = checked_settings({**label.settings, "id": label.tracker}, path)
        if types := sorted({*settings.get("types", ()), *told.get("types", ())}):
            settings["types"] = types
        settings = told | settings
    return Tracker(root, settings, find_repository(root))
