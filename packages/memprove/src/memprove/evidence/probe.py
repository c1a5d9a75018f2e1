"""A read-only look at the workspace: the raw bytes and the mode of every file."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from memprove.evidence.listing import head, list_paths
from memprove.rules.content import Tree
from memprove.workspace import Workspace
from pm_digest import sha256

_SECOND = 10**9
# Whether the group may write is each checkout's own matter: see `group_write`.
_MODE = 0o7777 & ~stat.S_IWGRP


class Probe(NamedTuple):
    tree: Tree
    commit: str | None
    names: Sequence[str]
    stamps: Sequence[int]
    """For each name, a number that any write changes, even one that is undone."""
    group_writable: Sequence[str]

    def touched_since(self, before: "Probe") -> set[str]:
        then, now = (set(zip(each.names, each.stamps, strict=True)) for each in (before, self))
        differing = before.tree.files.items() ^ self.tree.files.items()
        return {name for name, _ in then ^ now} | {name for name, _ in differing}


def probe(workspace: Workspace) -> Probe:
    """Look at every file, and read those whose stamp has changed since the last look."""
    started = time.time_ns()
    paths, stamps, shared = [], [], []
    for path, status in _files(workspace.root, b"", workspace.patience):
        paths.append(path)
        stamps.append(stamp(status))
        shared.append(status.st_mode & stat.S_IWGRP)
    listing = name_of(b"\0".join(paths))
    names = listing.split("\0") if paths else []
    note = workspace.recall("files")
    tree = Tree(note.get("buckets", {}))
    if (note.get("listing"), note.get("stamps")) != (listing, stamps):
        known = dict(zip(note.get("listing", "").split("\0"), note.get("stamps", ()), strict=False))
        files, settled, top = {}, [], os.fsencode(workspace.root) + b"/"
        for path, name, mark in zip(paths, names, stamps, strict=True):
            if known.get(name) == mark:
                files[name], lasting = tree.files[name], True
            else:
                files[name], lasting = _read(top + path, started)
            settled.append(mark if lasting else None)
        tree = Tree.of(files)
        workspace.keep_if_possible("files", listing=listing, stamps=settled, buckets=tree.buckets)
    commit = head(workspace.root, workspace.patience)
    return Probe(tree, commit, names, stamps, list(compress(names, shared)))


def stamp(status: os.stat_result) -> int:
    return hash(
        (status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode)
    )


def name_of(path: bytes) -> str:
    """A path as text. Bytes that are not UTF-8 are spelled out, and no two paths coincide."""
    return path.replace(b"\\", b"\\\\").decode(errors="backslashreplace")


def _files(folder: Path, prefix: bytes, patience: float) -> Iterator[tuple[bytes, os.stat_result]]:
    """The files that exist, those of submodules and nested repositories included."""
    top = os.fsencode(folder) + b"/"
    for path in list_paths(folder, patience):
        try:
            status = os.lstat(top + path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISDIR(status.st_mode):
            yield from _files(folder / os.fsdecode(path), prefix + path + b"/", patience)
        else:
            yield prefix + path, status


def _read(path: bytes, started: int) -> tuple[str, bool]:
    """A file's entry, and whether its stamp can be trusted to reveal the next write.

    A write within the same tick of the file system's clock would leave the stamp as it is.
    """
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            entry = f"link {sha256(os.readlink(path))}"
        elif stat.S_ISREG(status.st_mode):
            with open(path, "rb", buffering=0) as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            entry = f"{status.st_mode & _MODE:o} {content}"
        else:
            entry = "special"
    except FileNotFoundError:
        return "gone", False
    except PermissionError:
        return f"unreadable {stamp(os.lstat(path))}", False
    written = max(status.st_ctime_ns, status.st_mtime_ns if os.name == "nt" else 0)
    tick = _SECOND // 20 if written % _SECOND else 2 * _SECOND
    return entry, written + tick < started
