"""Syncing and joining a tracker. These act on files, and so are not operations."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import ClassVar

from pm_core.host import Host
from pm_core.ledger import FIELD, Ledger, Provider, SqliteFile, View
from pm_core.location import (
    SYNC,
    ForeignTracker,
    Tracker,
    default_root,
    find_tracker,
    named_root,
    settings_path,
    tracker_at,
)
from pm_core.refusal import Conflict, Unavailable, invalid, invalid_file
from pm_core.result import Result
from pm_core.server import VARIABLE, chosen_server
from pm_core.settings import establish, write_settings
from pm_core.sync import folders
from pm_core.sync.cloning import adopt, replica, settle, tracker_in
from pm_core.sync.cycles import on_cycles
from pm_core.sync.holdings import listing
from pm_core.sync.indexing import AnyIndex
from pm_core.sync.shapes import well_shaped
from pm_core.sync.transfer import exchange
from pm_core.tracker.listing import LINK, linked

StrPath = str | os.PathLike[str]

_NAMED = 5
_CYCLES_NAMED = 20


class Synced(Result):
    """Events taken in and written out, and how many parts are in dispute afterwards."""

    scope: ClassVar[str] = "tracker"

    folder: str
    received: int
    sent: int
    bundles_written: int
    bundles_waiting: int
    conflicts: int
    cycles: list[str]
    ledger_created: bool = False


def sync_host(host: Host, folder: StrPath | None = None) -> Synced:
    """Sync a tracker that is open, by default with its usual folder."""
    index = AnyIndex()
    with host.read() as view:
        place = _usual_folder(host, view) if folder is None else _named_folder(folder)
        known = place in folders.used_folders(view.session)
        again = [item.id for item in map(view.item, _unindexed(view)) if index.covers(item)]
    done = exchange(
        host,
        place,
        index=index,
        covers=index.covers,
        accepts=well_shaped,
        settings=host.settings,
        again=again,
    )
    if host.root and place == host.root / SYNC and not settings_path(host.root).exists():
        # Git has removed them, and a clone needs them to read the bundles.
        write_settings(find_tracker(host.root))
    if not known:
        with host.ledger.provider.write() as session:
            folders.note_used(session, place)
    with host.read() as view:
        [(conflicts,)] = view.session.rows(
            "SELECT count(*) FROM (SELECT DISTINCT item, kind, key FROM disputes) AS places"
        )
        cycles, unindexed = sorted(set(_cycles(view, done.changed))), _unindexed(view)
    warnings = {
        "Commit the new bundles to share them.": done.written and place.parent == host.root,
        "See the conflicts with `pm conflicts`, and settle them with `pm resolve`.": conflicts,
        "Merged links form a cycle through the items in `cycles`; see `pm unlink`.": cycles,
        f"These wait for a missing bundle: {', '.join(done.waiting[:_NAMED])}.": done.waiting,
        f"Install or repair the plugin that owns {', '.join(unindexed[:_NAMED])}, then sync again "
        "to list what was taken in.": unindexed,
    }
    return Synced(
        folder=str(place),
        received=done.received,
        sent=done.sent,
        bundles_written=len(done.written),
        bundles_waiting=len(done.waiting),
        conflicts=conflicts,
        cycles=cycles[:_CYCLES_NAMED],
        warnings=[warning for warning, applies in warnings.items() if applies],
    )


def sync_tracker(
    folder: StrPath | None = None, *, path: StrPath | None = None, author: str | None = None
) -> Synced:
    """Sync the tracker at `path` or above the working directory. A missing ledger is rebuilt."""
    tracker = find_tracker(path)
    created = not os.environ.get(VARIABLE) and not tracker.ledger_path().exists()
    try:
        provider = tracker.open()
    except Unavailable as refusal:
        if refusal.code != "ledger_missing":
            raise
        folder = _rebuild(tracker, folder, author, refusal)
        provider, created = tracker.open(), True
    with _host(tracker, provider, author) as host:
        synced = sync_host(host, folder)
        with host.read() as view:
            return _as_created(synced, view.position()[0]) if created else synced


def _host(tracker: Tracker, provider: Provider, author: str | None) -> Host:
    return Host(Ledger(provider), author, settings=tracker.settings, root=tracker.root)


def _as_created(synced: Synced, events: int) -> Synced:
    return synced.model_copy(update={"received": events, "ledger_created": True})


def join_tracker(
    folder: StrPath, *, path: StrPath | None = None, author: str | None = None
) -> Synced:
    """Make the tracker that a shared folder holds, and use that folder from now on."""
    place, root = Path(folder).resolve(), named_root(path) or default_root(Path.cwd())
    told, tracker = tracker_in(place, root), None
    with suppress(ForeignTracker):  # the settings then go beside the TypeScript tracker's
        tracker = tracker_at(root)
    if tracker is None:
        adopt(told, place)
    elif tracker.settings["id"] != told.settings["id"]:
        raise Conflict(
            "bundle_foreign",
            f"{root} is another tracker than the one in {place}. Nothing was changed.",
            "Join in a folder that has no tracker.",
        )
    synced = sync_tracker(place, path=root, author=author)
    joined = find_tracker(root)
    establish(joined)
    events = _join(joined, place)
    return synced if tracker else _as_created(synced, events)


def _rebuild(
    tracker: Tracker, folder: StrPath | None, author: str | None, missing: Unavailable
) -> Path:
    """Make a ledger that a sync with the returned folder will fill."""
    server, file = chosen_server(tracker.settings["id"]), tracker.ledger_path()
    if server and file.exists():  # moving to the server: nothing may stay behind in the file
        with _host(tracker, SqliteFile(file), author) as host, closing(server):
            place = Path(sync_host(host, folder).folder)
            with server.create().write() as new, host.read() as old:
                folders.carry_folders(old.session, new)
        return place
    place = folders.own_folder(tracker.root) if folder is None else _named_folder(folder)
    if not listing(place):
        raise missing
    with closing(replica(tracker, place)) as built:
        if server:
            server.create().close()
        else:
            settle(tracker, built)
    if not listing(tracker.root / SYNC):  # git does not carry this tracker, so that folder does
        _join(tracker, place)
    return place


def _join(tracker: Tracker, folder: Path) -> int:
    """Make a folder the tracker's default, and return how many events the ledger holds."""
    with closing(tracker.open()) as provider, provider.write() as session:
        folders.note_joined(session, tracker.root, folder)
        return session.position()[0]


def _named_folder(folder: StrPath) -> Path:
    place = Path(folder).resolve()
    return place if place.parent.is_dir() and not place.exists() else _mounted(place)


def _usual_folder(host: Host, view: View) -> Path:
    if host.root is None:
        raise invalid("folder", "is required for a tracker in memory.", "Name a folder.")
    joined = folders.joined_folder(view.session, host.root)
    in_file = isinstance(host.ledger.provider, SqliteFile)
    if not joined and in_file and (earlier := folders.joined_before_moving(view.session)):
        raise Conflict(
            "tracker_moved",
            f"This tracker has moved since it joined {earlier}. Nothing was changed.",
            "Run `pm join FOLDER` here, with that folder or the one to use from now on.",
        )
    if joined and joined != host.root / SYNC:
        return _mounted(joined)
    return folders.own_folder(host.root)


def _mounted(place: Path) -> Path:
    """A share that is not mounted must not be made anew on this disk."""
    if not place.is_dir():
        raise invalid_file(place, "is not a folder.", "Mount or make it, or name another.")
    return place


def _unindexed(view: View) -> list[str]:
    sql = "SELECT id FROM items WHERE unindexed = 1 ORDER BY id"
    return [name for (name,) in view.session.rows(sql)]


def _cycles(view: View, changed: Mapping[str, set[tuple[str, str]]]) -> Iterator[str]:
    """The items whose merged blockers or parent lead back to them."""

    def blockers(name: str) -> list[str]:
        return list(linked(view, item, "blocked_by")) if (item := view.find(name)) else []

    def parents(name: str) -> list[str]:
        item = view.find(name)
        return [item.fields["parent"]] if item and "parent" in item.fields else []

    relinked = [
        name
        for name, places in changed.items()
        if any(kind == LINK and key.startswith("blocked_by ") for kind, key in places)
    ]
    moved = [name for name, places in changed.items() if (FIELD, "parent") in places]
    yield from islice(on_cycles(relinked, blockers), _CYCLES_NAMED)
    yield from islice(on_cycles(moved, parents), _CYCLES_NAMED)
