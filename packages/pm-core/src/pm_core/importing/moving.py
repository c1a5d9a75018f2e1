"""Writing a translated tracker: one event for each item that is new or has changed."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import ClassVar, Self

from pm_core.host import Host, create_directory_host
from pm_core.importing.original import Loss, original_root, read_original
from pm_core.importing.translation import Parts, Translation
from pm_core.ledger import Change, Draft, View
from pm_core.location import ForeignTracker, Tracker, find_tracker
from pm_core.model import Frozen, Request
from pm_core.provision.creating import begin_tracker, init_tracker
from pm_core.refusal import Conflict, NotFound
from pm_core.result import Committed, Result
from pm_core.settings import add_types, new_settings
from pm_digest import digest

_ORIGIN = ("origin", "digest")
_ACTION = "import"

Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]
"""Given the number of items, yields the function to call as some are done."""


class Note(Frozen):
    where: str
    what: str


class Imported(Result):
    """`items` to `history_events` count what the original holds."""

    scope: ClassVar[str] = "tracker"

    items: int
    comments: int
    links: int
    history_events: int
    written: int
    unchanged: int
    skipped: int
    note_counts: dict[str, int]
    notes: list[Note]

    def extent(self) -> tuple[int, int]:
        return len(self.notes), sum(self.note_counts.values()) - len(self.notes)

    def cuts(self) -> int:
        return len(self.notes)

    def cut(self, steps: int) -> Self:
        return self.cut_to(
            "Import again with a larger --budget for more.", notes=self.notes[:-steps]
        )


class _Source(Request):
    digest: str


def import_tracker(
    source: str | os.PathLike[str],
    *,
    path: str | os.PathLike[str] | None = None,
    author: str | None = None,
    progress: Progress = lambda _: nullcontext(lambda _: None),
) -> Imported:
    """Import into the tracker at `path` (by default the one here), making it if there is none."""
    original = read_original(original_root(Path(source)))
    translation = Translation(original)
    tracker = _target(path, original.prefix)
    add_types(tracker, original.types)
    outcomes: Counter[str] = Counter()
    skipped = []
    with (
        create_directory_host(tracker.root, author) as host,
        progress(len(translation.parts)) as advance,
    ):
        for name, parts in translation.parts.items():
            try:
                outcomes[_write(host, name, parts)] += 1
            except Conflict as refusal:
                skipped.append(Loss(name, refusal.message))
            advance(1)
    notes = [Note(**loss._asdict()) for loss in (*skipped, *translation.losses)]
    return Imported(
        items=len(translation.parts),
        comments=translation.counts["comments"],
        links=translation.counts["dependencies"],
        history_events=translation.counts["history"],
        written=outcomes["written"],
        unchanged=outcomes["unchanged"],
        skipped=len(skipped),
        note_counts=dict(Counter(note.what for note in notes)),
        notes=notes,
    )


def _target(path: str | os.PathLike[str] | None, name: str) -> Tracker:
    try:
        return find_tracker(path)
    except ForeignTracker as foreign:
        path = begin_tracker(Path(str(foreign.details["path"])), new_settings(name)).root
    except NotFound:
        pass
    return find_tracker(init_tracker(name, path=path).path)


def _write(host: Host, name: str, parts: Parts) -> str:
    source = digest([[*key, value] for key, value in sorted(parts.items())])
    wanted = {**parts, _ORIGIN: source}
    with host.read() as view:
        origin = view.part(item, *_ORIGIN) if (item := view.find(name)) else None
    if origin and origin.value == source:
        return "unchanged"

    def decide(view: View) -> Draft:
        held: Parts = {}
        if item := view.find(name):
            if any(event.action != _ACTION for _, event in view.history(item)):
                raise Conflict(
                    "operation_conflict",
                    "it was skipped, since an item with its id was made or changed here",
                    "Make the change by hand.",
                )
            held = {(part.kind, part.key): part.value for part in view.all_parts(item)}
        keys = sorted(key for key in {*wanted, *held} if wanted.get(key) != held.get(key))
        return Draft(name, [Change(*key, wanted.get(key)) for key in keys])

    host.commit(_ACTION, _Source(digest=source), decide, Committed, item=name)
    return "written"
