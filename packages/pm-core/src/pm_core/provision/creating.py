"""Making a tracker: what `pm init` does."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import ClassVar

from pm_core.clients import Client, Edit
from pm_core.clients.tracker import connect
from pm_core.gitdir import find_repository
from pm_core.guidance import add_guidance
from pm_core.ledger import SqliteFile
from pm_core.ledger.provider import get_meta
from pm_core.location import (
    LEDGER,
    SYNC,
    Tracker,
    default_root,
    named_root,
    settings_path,
    tracker_at,
)
from pm_core.result import Result
from pm_core.server import VARIABLE, chosen_server
from pm_core.settings import establish, new_settings, write_settings
from pm_core.sync.holdings import listing


class Initialised(Result):
    scope: ClassVar[str] = "tracker"

    name: str
    tracker_id: str
    created: bool
    path: str
    ledger: str
    guidance: str | None
    clients: list[Edit] = []
    note: str


def init_tracker(
    name: str | None = None,
    *,
    path: str | os.PathLike[str] | None = None,
    agent_guidance: bool = False,
    merge_fence: bool = True,
    new_ledger: bool = False,
    clients: Sequence[Client] = (),
) -> Initialised:
    """Make a tracker, or complete the one that is there. An existing ledger is always kept."""
    root = named_root(path) or default_root(Path.cwd())
    project = root.parents[1] if root.parts[-2:] == (".agents", "pm") else root.parent
    tracker = tracker_at(root)
    created = tracker is None
    if tracker is None:
        tracker = begin_tracker(root, new_settings(project.name if name is None else name))
    elif new_ledger and (os.environ.get(VARIABLE) or not tracker.ledger_path().exists()):
        _create_ledger(tracker)
    with closing(tracker.open()) as provider:
        ledger = getattr(provider, "path", f"the server that {VARIABLE} names")
    establish(tracker, merge_fence=merge_fence)
    guidance, warnings = add_guidance(project) if agent_guidance else (None, [])
    edits, advice = connect(clients, project, tracker) if clients else ([], [])
    return Initialised(
        name=str(tracker.settings.get("name", "")),
        tracker_id=tracker.settings["id"],
        created=created,
        path=str(tracker.root),
        ledger=str(ledger),
        guidance=guidance,
        clients=edits,
        note=f"Commit {settings_path(tracker.root).name}. "
        "Git carries no items until you run `pm sync`.",
        warnings=[*warnings, *advice],
    )


def begin_tracker(root: Path, settings: Mapping[str, object]) -> Tracker:
    """Make the ledger before the settings, so that settings never name a ledger that is not."""
    if not os.path.lexists(root / LEDGER) and listing(root / SYNC):
        from pm_core.sync.cloning import adopt, tracker_in
        from pm_core.sync.folders import own_folder

        # These came without their settings, and a new tracker could never read them.
        folder = own_folder(root)
        return adopt(tracker_in(folder, root.resolve()), folder)
    root.mkdir(parents=True, exist_ok=True)
    tracker = Tracker(root.resolve(), settings, find_repository(root.resolve()))
    if not os.path.lexists(root / LEDGER):
        _create_ledger(tracker)
    if os.path.lexists(root / LEDGER):
        # It may have lost its settings, or be a rival init's. Either way it keeps its id.
        tracker.require_untracked()
        with closing(SqliteFile(root / LEDGER)) as provider, provider.read() as session:
            tracker = tracker._replace(settings={**settings, "id": get_meta(session, "tracker_id")})
    write_settings(tracker)
    return tracker_at(root) or tracker


def _create_ledger(tracker: Tracker) -> None:
    if server := chosen_server(tracker.settings["id"]):
        server.create().close()
        return
    tracker.home.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        SqliteFile.create(tracker.home / LEDGER, tracker.settings["id"])
