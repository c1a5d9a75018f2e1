"""The folders into which tasks and episodes are written."""

from pathlib import Path

from pm_core.refusal import invalid_file


def make_folder(folder: Path) -> None:
    """Make it if it is not there. A file in its way is the caller's mistake, not the disk's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise invalid_file(folder, "is a file, or is under one.", "Name a folder.") from None
