"""What pm needs to know of a git repository, read from its files so that git need not exist."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pm_core.refusal import Unavailable


class Repository(NamedTuple):
    worktree: Path
    git_dir: Path
    """This worktree's own directory."""
    common_dir: Path
    """The directory that all worktrees share."""

    def tracks(self, prefix: str) -> bool:
        """Whether the index lists a path that starts with `prefix`, in any letter case."""
        config = self.common_dir / "config"
        settings = config.read_bytes().replace(b" ", b"").lower() if config.exists() else b""
        hash_size = 32 if b"objectformat=sha256" in settings else 20
        indexes = [*self.git_dir.glob("index"), *self.git_dir.glob("sharedindex.*")]
        try:
            return any(
                path.decode(errors="replace").casefold().startswith(prefix.casefold())
                for index in indexes
                for path in _indexed_paths(index.read_bytes(), hash_size)
            )
        except (IndexError, ValueError):
            raise Unavailable(
                "io_error",
                f"git's index in {self.git_dir} cannot be read.",
                "Mend it until `git status` works, then repeat the command.",
            ) from None


def repository_at(folder: Path) -> Repository | None:
    """The repository whose worktree starts exactly at `folder`."""
    git_dir = folder / ".git"
    if os.path.isfile(git_dir):
        git_dir = _followed(folder, git_dir.read_bytes().removeprefix(b"gitdir:"))
    if not os.path.isfile(git_dir / "HEAD"):
        return None
    link = git_dir / "commondir"
    common_dir = _followed(git_dir, link.read_bytes()) if link.is_file() else git_dir
    return Repository(folder, git_dir, common_dir)


def find_repository(folder: Path) -> Repository | None:
    """The nearest repository that holds the absolute path `folder`."""
    return next(filter(None, map(repository_at, (folder, *folder.parents))), None)


def _followed(base: Path, link: bytes) -> Path:
    return (base / os.fsdecode(link.strip())).resolve()


def _indexed_paths(index: bytes, hash_size: int) -> Iterator[bytes]:
    """The paths in an index file of version 2, 3 or 4 (see gitformat-index)."""
    version, count = int.from_bytes(index[4:8]), int.from_bytes(index[8:12])
    start, path = 12, b""
    for _ in range(count):
        flags = start + 40 + hash_size
        at = flags + (4 if index[flags] & 0x40 else 2)
        if version == 4:  # a varint says how much of the previous path to drop
            dropped = index[at] & 0x7F
            while index[at] & 0x80:
                at += 1
                dropped = (dropped + 1) << 7 | index[at] & 0x7F
            at += 1
            end = index.index(0, at)
            path, start = path[: len(path) - dropped] + index[at:end], end + 1
        else:  # each entry is padded with NULs to a multiple of eight bytes
            end = index.index(0, at)
            path, start = index[at:end], start + (end - start + 8) // 8 * 8
        yield path
