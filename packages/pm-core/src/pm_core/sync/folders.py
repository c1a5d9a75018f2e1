"""The folders that a ledger syncs with: the tracker's own, the one joined, and all those used."""

import os
from pathlib import Path

from pm_core.ledger import Session
from pm_core.ledger.provider import get_meta, set_meta
from pm_core.location import SYNC
from pm_core.refusal import Unavailable

# Rows of `meta`. A join is kept by the tracker's path, since machines that share a server mount
# a folder in different places, and a ledger that came from elsewhere must not say where to write.
_USED, _JOINED = "folder ", "joined "


def own_folder(root: Path) -> Path:
    """The tracker's own folder of bundles. A repository cannot point it somewhere else."""
    if os.path.islink(root / SYNC):
        raise Unavailable(
            "tracker_untrusted",
            f"{root / SYNC} is a link.",
            "If you trust it, name its target: `pm sync FOLDER`.",
        )
    return root / SYNC


def joined_folder(session: Session, root: Path) -> Path | None:
    folder = get_meta(session, f"{_JOINED}{root}")
    return Path(folder) if folder else None


def joined_before_moving(session: Session) -> str | None:
    """A folder that was joined from a path at which there is no tracker any more."""
    joins = _rows(session, _JOINED).items()
    return next((folder for root, folder in joins if not os.path.exists(root)), None)


def note_joined(session: Session, root: Path, folder: Path) -> None:
    set_meta(session, f"{_JOINED}{root}", str(folder))


def used_folders(session: Session) -> set[Path]:
    return set(map(Path, _rows(session, _USED)))


def note_used(session: Session, folder: Path) -> None:
    set_meta(session, f"{_USED}{folder}", "")


def carry_folders(old: Session, new: Session) -> None:
    """Tell a ledger the folders of the one whose place it takes."""
    for prefix in (_USED, _JOINED):
        for name, value in _rows(old, prefix).items():
            set_meta(new, prefix + name, value)


def _rows(session: Session, prefix: str) -> dict[str, str]:
    rows = session.rows("SELECT name, value FROM meta ORDER BY name")
    return {name.removeprefix(prefix): value for name, value in rows if name.startswith(prefix)}
