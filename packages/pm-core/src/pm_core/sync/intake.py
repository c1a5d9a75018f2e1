"""Taking in bundles. All are verified first, and then one transaction applies what is complete."""

from collections.abc import Callable, Collection, Iterable, Mapping
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from pm_core.host import Host
from pm_core.ledger import Change, Indexer, Item, Session, View
from pm_core.ledger.erasure import blanks_in, recorded_blanks
from pm_core.ledger.event import SealedEvent, chunked
from pm_core.ledger.fold import Place
from pm_core.ledger.index import placeholders
from pm_core.ledger.merge import absorb
from pm_core.ledger.redaction import MIN_LENGTH, redactions, trace
from pm_core.refusal import Refusal
from pm_core.sync.bundle import Bundle, content, decode, read_bundle, volumes
from pm_core.sync.holdings import remember
from pm_core.sync.indexing import AnyIndex


class Volume(NamedTuple):
    names: list[str]
    digest: str
    pieces: int
    events: list[SealedEvent] | None
    """None while one of its bundles is missing."""


class Intake(NamedTuple):
    events: int = 0
    changed: Mapping[str, set[Place]] = {}
    waiting: Collection[str] = ()


def read_volumes(
    folder: Path, names: Iterable[str], tracker: str, accepts: Callable[[Change], bool]
) -> list[Volume]:
    found = []
    for bundles in volumes(_own(read_bundle(folder / name), tracker) for name in sorted(names)):
        first, data = bundles[0], content(bundles)
        events = None if data is None else decode(data, first.path, accepts)
        files = [bundle.path.name for bundle in bundles]
        found.append(Volume(files, first.label.volume, first.label.pieces, events))
    return found


def _own(bundle: Bundle, tracker: str) -> Bundle:
    if bundle.label.tracker != tracker:
        raise Refusal(
            "bundle_foreign",
            f"{bundle.path}: it belongs to another tracker. Nothing was changed.",
            "Give each tracker a folder of its own, or move that file out of this one.",
            {"file": str(bundle.path)},
        )
    return bundle


def take_in(
    host: Host,
    arrived: Collection[Volume],
    index: Indexer,
    covers: Callable[[Item], bool],
    again: Collection[str],
) -> Intake:
    offered: dict[str, SealedEvent] = {}
    for volume in arrived:
        for sealed in volume.events or ():
            # Of two copies, one that is whole depends on no redaction having arrived too.
            if sealed.opening or sealed.event.digest not in offered:
                offered[sealed.event.digest] = sealed
    with host.ledger.provider.write() as session:
        session.lock_all()
        parents = {parent for sealed in offered.values() for parent in sealed.event.parents}
        stored = _stored(session, parents | offered.keys())
        ready = complete(offered, {digest: item for digest, (_, item) in stored.items()})
        absorbed = absorb(session, ready, index, covers=covers, again=again)
        _erase_copies(host, session, absorbed.erased, index, covers)
        stored |= _stored(session, {sealed.event.digest for sealed in ready})
        waiting = []
        for names, digest, pieces, events in arrived:
            if events is not None and all(sealed.event.digest in stored for sealed in events):
                numbers = (stored[sealed.event.digest][0] for sealed in events)
                remember(session, names, digest, pieces, numbers)
            else:
                waiting += names
    return Intake(len(ready), absorbed.changed, waiting)


def _erase_copies(
    host: Host, session: Session, erased: set[str], index: Indexer, covers: Callable[[Item], bool]
) -> None:
    """Whoever redacted a text could not see the copies of it that were made here meanwhile."""
    for text in sorted(text for text in erased if len(text) >= MIN_LENGTH):
        traces = trace(session, text, AnyIndex().identifiers)
        events = redactions(View(session), traces, host.author, host.now, host.ids)
        absorb(session, events, index, covers=covers)


def complete(offered: Mapping[str, SealedEvent], stored: Mapping[str, str]) -> list[SealedEvent]:
    """The new events that can apply, parents first. `stored` gives each known event's item.

    An event waits for its parents, and a redacted one for the events that record the redaction.
    """
    new = {digest: sealed for digest, sealed in offered.items() if digest not in stored}
    graph = TopologicalSorter({digest: sealed.event.parents for digest, sealed in new.items()})
    candidates = [new[digest] for digest in graph.static_order() if digest in new]
    while True:
        items, ready = dict(stored), []
        recorded = recorded_blanks(sealed.event for sealed in candidates)
        for sealed in candidates:
            event = sealed.event
            if all(items.get(parent) == event.item for parent in event.parents) and all(
                _within(blanks_in(change), recorded.get((event.digest, place), ()))
                for place, change in enumerate(sealed.changes)
                if change.redacted
            ):
                items[event.digest] = event.item
                ready.append(sealed)
        if len(ready) == len(candidates):
            return ready
        candidates = ready


def _within(spans: Iterable[tuple[int, int]], allowed: Collection[tuple[int, int]]) -> bool:
    return all(any(low <= start and end <= high for low, high in allowed) for start, end in spans)


def _stored(session: Session, digests: Collection[str]) -> dict[str, tuple[int, str]]:
    return {
        digest: (seq, item)
        for some in chunked(sorted(digests))
        for digest, seq, item in session.rows(
            f"SELECT digest, seq, item FROM events WHERE digest IN ({placeholders(some)})", some
        )
    }
