"""One sync: take in what a folder has, then give it what it lacks. State is never exchanged."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pm_core.host import Host
from pm_core.ledger import Change, Indexer, Item, Ledger, View
from pm_core.ledger.event import Event, SealedEvent
from pm_core.ledger.provider import SCRUB_DUE, get_meta
from pm_core.refusal import damaged
from pm_core.sync.holdings import lacking, listing, remember, unread
from pm_digest import sha256


class Exchanged(NamedTuple):
    received: int
    sent: int
    written: Sequence[str]
    """The names of the new bundles."""
    waiting: Sequence[str]
    """The bundles with events that depend on a bundle which is not there yet."""
    changed: Mapping[str, set[tuple[str, str]]]
    """The kind and key of each part that was merged, by item."""


def exchange(
    host: Host,
    folder: Path,
    *,
    index: Indexer,
    items: Callable[[str], bool] | None = None,
    tracker_id: str | None = None,
    settings: Mapping[str, Any] | None = None,
    covers: Callable[[Item], bool] = lambda _: True,
    accepts: Callable[[Change], bool] = lambda _: True,
    again: Collection[str] = (),
    send: bool = True,
) -> Exchanged:
    """Sync a host's ledger with a folder, which is made if need be.

    `index` must list any item that may arrive, as it would for `Ledger.reindex`. `items` says
    by id which items are sent (by default all); everything in the folder is taken in. Bundles
    are marked with `tracker_id` (by default the ledger's own), and those of another are
    refused; ledgers that were begun apart can meet under any id that they agree on. `settings`
    travel in each bundle for `pm join`. A bundle with a change that `accepts` turns down is
    refused. For `covers` and `again`, see `ledger.merge.absorb`.
    """
    names = listing(folder)
    with host.ledger.provider.read() as session:
        tracker = tracker_id or str(get_meta(session, "tracker_id"))
        new, scrub_due = unread(session, names), get_meta(session, SCRUB_DUE)
    outcome = Exchanged(0, 0, (), (), {})
    if new or again:
        from pm_core.sync.intake import read_volumes, take_in

        arrived = read_volumes(folder, new, tracker, accepts)
        received, changed, waiting = take_in(host, arrived, index, covers, again)
        outcome = Exchanged(received, 0, (), sorted(waiting), changed)
    if send:
        sent, written = _send(host.ledger, folder, names, tracker, settings or {}, items)
        outcome = outcome._replace(sent=sent, written=written)
    if outcome.received or scrub_due:
        from pm_core.ledger.redaction import scrub_if_due

        scrub_if_due(host.ledger)
    return outcome


def _send(
    ledger: Ledger,
    folder: Path,
    names: set[str],
    tracker: str,
    settings: Mapping[str, Any],
    items: Callable[[str], bool] | None,
) -> tuple[int, list[str]]:
    written: list[tuple[list[str], str, list[int]]] = []
    with ledger.read() as view:
        numbers = [
            seq
            for span in lacking(view.session, names)
            for seq, item in view.session.rows(
                "SELECT seq, item FROM events WHERE seq >= ? AND seq < ? ORDER BY seq", span
            )
            if items is None or items(item)
        ]
        if names and not numbers:  # an empty folder gets a bundle even so, for others to join
            return 0, []
        folder.mkdir(parents=True, exist_ok=True)
        for held, volume in _volumes(view, numbers):
            written.append((_write(folder, tracker, settings, volume), sha256(volume), held))
    # After a crash here the bundles are merely unread, and the next sync reads them.
    with ledger.provider.write() as session:
        for bundles, digest, held in written:
            remember(session, bundles, digest, len(bundles), held)
    return len(numbers), [name for bundles, _, _ in written for name in bundles]


def _volumes(view: View, numbers: Iterable[int]) -> Iterator[tuple[list[int], bytes]]:
    from pm_core.sync.bundle import PIECE_BYTES, encode

    held, volume = list[int](), bytearray()
    for seq in numbers:
        data = encode(_sealed(view, seq))
        if held and len(volume) + len(data) > PIECE_BYTES:
            yield held, bytes(volume)
            held, volume = [], bytearray()
        held.append(seq)
        volume += data
    yield held, bytes(volume)


def _sealed(view: View, seq: int) -> SealedEvent:
    sql = "SELECT digest, header, opening FROM events WHERE seq = ?"
    [(digest, header, opening)] = view.session.rows(sql, (seq,))
    event, changes = Event.checked(digest, header), list(view.sealed_changes(seq))
    if not (event and len(changes) == event.changes and all(c.intact() for c in changes)):
        raise damaged("an event does not match its digest (`pm verify` says which)")
    return SealedEvent(event, header, opening, changes)


def _write(folder: Path, tracker: str, settings: Mapping[str, Any], volume: bytes) -> list[str]:
    from pm_core.files import write_file
    from pm_core.sync.bundle import pack

    names = []
    for name, data in pack(tracker, settings, volume):
        write_file(folder / name, data)
        names.append(name)
    return names
