"""Redacting a leaked value, and finding the files beyond the ledger that still hold it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from pm_core.gitdir import find_repository
from pm_core.host import Host
from pm_core.ledger import Session, SqliteFile, SqliteMemory, View
from pm_core.ledger.erasure import spelling
from pm_core.ledger.event import SealedEvent
from pm_core.ledger.merge import absorb
from pm_core.ledger.redaction import (
    MIN_LENGTH,
    Traces,
    erased_since,
    redactions,
    scrub_if_due,
    trace,
)
from pm_core.ledger.store import insert_event
from pm_core.location import LEDGER, SETTINGS_BESIDE, SYNC, Tracker, settings_path
from pm_core.refusal import Refusal, invalid
from pm_core.result import Result
from pm_core.sync.bundle import decode, read_bundle, volumes
from pm_core.sync.folders import used_folders
from pm_core.sync.holdings import listing, unread
from pm_core.sync.indexing import AnyIndex

MAX_LENGTH = 100_000


class Redacted(Result):
    """`values` counts the stored values, past and present, in which the text was found."""

    scope: ClassVar[str] = "tracker"

    erased: bool
    values: int
    item_count: int
    items: list[str]
    bundle_count: int
    bundles: list[str]

    def extent(self) -> tuple[int, int]:
        shown = len(self.items) + len(self.bundles)
        return shown, self.item_count + self.bundle_count - shown

    def cuts(self) -> int:
        return len(self.items) + len(self.bundles)

    def cut(self, steps: int) -> Self:
        kept = self.cuts() - steps
        return self.cut_to(
            "Not all are named. Delete the bundles that are, and repeat the command.",
            items=self.items[: max(kept - len(self.bundles), 0)],
            bundles=self.bundles[:kept],
        )


class _Found(NamedTuple):
    """A volume's bundles with what they hold, or a bundle or folder that cannot be read."""

    paths: list[Path]
    data: bytes | None


def redact(host: Host, text: str, *, dry_run: bool = False) -> Redacted:
    """Erase a text from every value, past and present, and record that in each item's history."""
    if not MIN_LENGTH <= len(text) <= MAX_LENGTH or re.search("[\ud800-\udfff]", text):
        raise invalid(
            "value",
            f"must be text of {MIN_LENGTH} to {MAX_LENGTH:,} characters.",
            "Give more of a short value, and a long one in parts.",
        )
    provider, spelled = host.ledger.provider, spelling(text)
    with provider.read() if dry_run else provider.write() as session:
        traces = (
            trace(session, text, AnyIndex().identifiers) if dry_run else _erase(host, session, text)
        )
        folders = _folders(session, host.root)
    if not dry_run:
        scrub_if_due(host.ledger)
    # A bundle that cannot be read might hold it, and so is named too.
    suspects = [
        path
        for paths, data in _survey(folders, lambda names: names)
        if data is None or spelled in data
        for path in paths
    ]
    bundles = [str(path) for path in suspects if path not in folders]
    unsearched = [str(path) for path in suspects if path in folders]
    fixed = ", ".join(sorted(name for name in traces.fixed if text not in name)[:5])
    others = filter(Path.is_file, _other_ledgers(host))
    aside = [str(path) for path in others if spelled in path.read_bytes()]
    warnings = {
        "Delete those bundles and run `pm sync`, which writes their events again without it. "
        "Git history and backups keep their copies, so revoke a leaked credential.": bundles,
        f"Folders that were synced with could not be searched: {', '.join(unsearched[:3])}.": (
            unsearched
        ),
        "It is also in an id, key, author or other name, which cannot be erased"
        f"{f' (see {fixed})' if fixed else ''}.": traces.fixed,
        f"Ledgers that are not in use hold it too: {', '.join(aside[:3])}.": aside,
        "The TypeScript pm's files in this tracker's folder were not searched or changed.": (
            host.root and settings_path(host.root).name == SETTINGS_BESIDE
        ),
        "The server's write-ahead log and backups hold it until they are recycled.": (
            traces.values and not isinstance(provider, SqliteFile | SqliteMemory)
        ),
    }
    return Redacted(
        erased=bool(traces.values) and not dry_run,
        values=traces.values,
        item_count=len(traces.erasable),
        items=sorted(name for name in traces.erasable if text not in name),
        bundle_count=len(bundles),
        bundles=bundles,
        warnings=[warning for warning, applies in warnings.items() if applies],
    )


def erased_in_folders(copy: Session, root: Path) -> tuple[set[str], list[str]]:
    """The texts that a ledger holds although bundles record their redaction.

    Also returns the bundles and folders that could not be read.
    """
    events: dict[str, SealedEvent] = {}
    unreadable = []
    for paths, data in _survey(_folders(copy, root), lambda names: unread(copy, names)):
        try:
            if data is None:
                unreadable += paths
            elif b'"erased"' in data:
                found = decode(data, paths[0], lambda _: True)
                events |= {each.event.digest: each for each in found if each.event.erasures}
        except Refusal:
            unreadable += paths
    with closing(SqliteMemory()) as scratch, scratch.write() as recorded:
        for sealed in events.values():
            insert_event(recorded, sealed)
        return erased_since(copy, recorded), list(map(str, unreadable))


def _erase(host: Host, session: Session, text: str) -> Traces:
    session.lock_all()
    index = AnyIndex()
    traces, view = trace(session, text, index.identifiers), View(session)
    events = redactions(view, traces, host.author, host.now, host.ids)
    listed = [name for name in traces.erasable if not view.item(name).unindexed]
    absorb(session, events, index, covers=index.covers)
    # An owner that has listed an item must be there to take the text off its lists.
    for name in listed:
        index.require_covered(view.item(name))
    return traces


def _folders(session: Session, root: Path | None) -> set[Path]:
    """Every folder that the ledger has synced with. Git may have removed the tracker's own."""
    own = {root / SYNC} if root else set()
    return (used_folders(session) - own) | set(filter(Path.exists, own))


def _survey(folders: set[Path], chosen: Callable[[set[str]], set[str]]) -> Iterator[_Found]:
    """What the chosen bundles of each folder hold. Unlike a sync, this goes on past damage."""
    for folder in sorted(folders):
        if not (folder.is_dir() and os.access(folder, os.R_OK)):
            yield _Found([folder], None)
            continue
        bundles = []
        for name in sorted(chosen(listing(folder))):
            try:
                bundles.append(read_bundle(folder / name))
            except (Refusal, OSError):
                yield _Found([folder / name], None)
        for volume in volumes(bundles):
            data = None
            with suppress(Refusal):
                data = b"".join({piece.label.piece: piece.body for piece in volume}.values())
            yield _Found([piece.path for piece in volume], data)


def _other_ledgers(host: Host) -> Iterable[Path]:
    """Those that a restore set aside, and the file of a tracker that has moved to a server."""
    if isinstance(provider := host.ledger.provider, SqliteFile):
        return provider.path.parent.glob(f"{LEDGER}.*")
    if host.root is None or isinstance(provider, SqliteMemory):
        return ()
    return Tracker(host.root, host.settings, find_repository(host.root)).home.glob(f"{LEDGER}*")
