"""Copying a ledger to a file, and putting such a copy in its place."""

import os
from contextlib import closing, suppress
from pathlib import Path
from typing import ClassVar

from pm_core.host import Host, random_ids
from pm_core.ledger import Ledger, SqliteFile, SqliteMemory
from pm_core.ledger.provider import get_meta
from pm_core.ledger.redaction import erased_since
from pm_core.location import LEDGER, find_tracker
from pm_core.refusal import Refusal, Unavailable, invalid_file
from pm_core.result import Result
from pm_core.server import VARIABLE
from pm_core.sync.erasing import erased_in_folders, redact
from pm_core.sync.folders import carry_folders

StrPath = str | os.PathLike[str]

_ASIDE = f"{LEDGER}.replaced-"
_NAME_A_BACKUP = "Name a file written by `pm backup`."


class Copied(Result):
    scope: ClassVar[str] = "tracker"

    file: str
    events: int
    set_aside: str | None = None


def backup(host: Host, file: StrPath) -> Copied:
    """Write a consistent copy of the ledger to a new file, while others go on writing."""
    provider, target = host.ledger.provider, Path(file)
    if not isinstance(provider, SqliteFile | SqliteMemory):
        raise Refusal(
            "backend_unsupported", "Only a SQLite ledger is copied.", "Use the server's own tools."
        )
    try:
        provider.backup(target)
    except FileExistsError:
        raise invalid_file(target, "already exists.", "Name a new file.") from None
    return Copied(file=str(target), events=_inspect(target)[1])


def restore(file: StrPath, *, path: StrPath | None = None) -> Copied:
    """Put a backup in place of the tracker's ledger, which is set aside and never deleted."""
    tracker, source = find_tracker(path), Path(file)
    if os.environ.get(VARIABLE):
        raise Refusal(
            "backend_unsupported",
            "Only a SQLite ledger is restored.",
            f"Use the server's own tools, or unset {VARIABLE}.",
        )
    tracker_id, events = _inspect(source)
    if tracker_id != tracker.settings["id"]:
        raise invalid_file(source, "is another tracker's ledger.", "Name one of this tracker.")
    target = tracker.ledger_path()
    tracker.remember()
    staged = target.with_name(f"{LEDGER}.restoring-{random_ids(8)}")
    try:
        with closing(SqliteFile(source)) as copy:
            copy.backup(staged)
        with Host(Ledger(SqliteFile(staged))) as host:
            warnings = _catch_up(host, target, tracker.root)
        aside = _set_aside(target)
        staged.rename(target)
    finally:
        staged.unlink(missing_ok=True)
    return Copied(file=str(source), events=events, set_aside=aside, warnings=warnings)


def _inspect(source: Path) -> tuple[str | None, int]:
    """The id of the tracker that a file is a backup of, and how many events it holds."""
    if not source.is_file():
        raise invalid_file(source, "is not a file.", _NAME_A_BACKUP)
    try:
        with closing(SqliteFile(source)) as copy, copy.read() as session:
            return get_meta(session, "tracker_id"), session.position()[0]
    except Unavailable as refusal:
        _require_damage(refusal)
        raise invalid_file(source, "is damaged, or is no ledger.", _NAME_A_BACKUP) from refusal


def _catch_up(restored: Host, replaced: Path, root: Path) -> list[str]:
    """Erase from a backup's copy what has been redacted since, and return warnings.

    A redaction is on record in the ledger being replaced, in one that an earlier restore set
    aside, or in a bundle.
    """
    texts: set[str] = set()
    consulted = []
    with restored.ledger.provider.write() as copy:
        earlier = replaced.parent.glob(_ASIDE + "?" * 8)
        for ledger in filter(Path.exists, [*earlier, replaced]):
            try:
                with closing(SqliteFile(ledger)) as provider, provider.read() as later:
                    texts |= erased_since(copy, later)
                    if ledger == replaced:
                        carry_folders(later, copy)
                consulted.append(ledger)
            except Unavailable as refusal:
                _require_damage(refusal)
        synced, unreadable = erased_in_folders(copy, root)
    for text in sorted(texts | synced):
        redact(restored, text)
    warnings = {
        "Redacted values were erased again. The backup still holds them.": texts or synced,
        "The ledger was missing or damaged, so only the redactions that `pm sync` had written "
        "are known. Any other made since this backup is undone: run `pm redact` again.": (
            replaced not in consulted
        ),
        f"A redaction may be recorded in what could not be read: {', '.join(unreadable[:3])}. "
        "Sync with it once it can be.": unreadable,
    }
    return [warning for warning, applies in warnings.items() if applies]


def _set_aside(ledger: Path) -> str | None:
    aside = ledger.with_name(_ASIDE + random_ids(8)) if ledger.exists() else None
    if aside:
        try:
            SqliteFile(ledger).move(aside)  # refuses while another process has it open
        except Unavailable as refusal:
            _require_damage(refusal)
            ledger.rename(aside)
    # A log left by the old file must never be replayed into the new one.
    for suffix in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{ledger}{suffix}").replace(f"{aside or f'{ledger}.orphaned'}{suffix}")
    return str(aside) if aside else None


def _require_damage(refusal: Unavailable) -> None:
    """A restore works around a damaged file, and around no other failure."""
    if refusal.code != "ledger_damaged":
        raise refusal
