"""Digests that stand for a subject or an oracle: of a name, or of files."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pm_core.refusal import invalid_file
from pm_digest import digest

_NOT_CONTENT = frozenset(
    {".git", ".agents", ".venv", "__pycache__", "node_modules", ".DS_Store"}
    | {".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)


def digest_name(name: str) -> str:
    """The digest of a version, a commit id or any other name."""
    return digest({"name": name})


def digest_files(paths: Sequence[Path]) -> str:
    """One file's SHA-256, or a digest of several files and folders that no checkout path alters."""
    if len(paths) == 1 and not paths[0].is_dir():
        return _sha256(paths[0])
    entries = sorted({entry for path in paths for entry in _entries(path)})
    if paths and not entries:
        raise invalid_file(paths[0], "holds no file.", "Build or fetch what it should hold first.")
    return digest(entries)


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    if not path.is_dir():
        yield _spelled(path.name), _sha256(path)
        return

    def refuse(error: OSError) -> None:
        raise invalid_file(error.filename, f"{error.strerror}.", "Check the path and try again.")

    for folder, folders, files in os.walk(path, onerror=refuse):
        folders[:] = [name for name in folders if name not in _NOT_CONTENT]
        for file in (Path(folder, name) for name in files if name not in _NOT_CONTENT):
            if file.is_file():
                yield _spelled(file.relative_to(path).as_posix()), _sha256(file)


def _spelled(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise invalid_file(path, f"{error.strerror}.", "Check the path and try again.") from None
