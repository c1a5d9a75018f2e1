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
from memprove.evidence.stamps import is_folder, mode_of, settles_at, stamp
from memprove.rules.content import Tree
from memprove.workspace import Workspace
from pm_digest import sha256

# Whether the group may write is each checkout's own matter: see `group_write`.
_MODE = 0o7777 & ~stat.S_IWGRP


class Probe(NamedTuple):
    tree: Tree
    commit: str | None
    paths: Sequence[bytes]
    stamps: Sequence[int]
    settles_at: int
    """From when any write is sure to change a stamp."""
    group_writable: Sequence[str]

    def touched_since(self, before: "Probe") -> set[str]:
        then, now = (set(zip(each.paths, each.stamps, strict=True)) for each in (before, self))
        touched = {name_of(path) for path, _ in then ^ now}
        if self.tree.index != before.tree.index:
            touched.update(name for name, _ in before.tree.files.items() ^ self.tree.files.items())
        return touched


def probe(workspace: Workspace) -> Probe:
    """Look at every file, and read those whose stamp has changed since the last look."""
    started, top = time.time_ns(), os.fsencode(workspace.root) + b"/"
    paths, stamps, shared = [], [], []
    for path, status in _files(workspace.root, b"", workspace.patience):
        paths.append(path)
        stamps.append(stamp(top + path, status))
        shared.append(mode_of(status) & stat.S_IWGRP)
    listing = name_of(b"\0".join(paths))
    names = listing.split("\0") if paths else []
    note = workspace.recall("files")
    tree, latest = Tree(note.get("buckets", {})), 0
    if (note.get("listing"), note.get("stamps")) != (listing, stamps):
        known = dict(zip(note.get("listing", "").split("\0"), note.get("stamps", ()), strict=False))
        files, trusted = {}, []
        for path, name, mark in zip(paths, names, stamps, strict=True):
            settles: int | None = 0
            if known.get(name) == mark:
                files[name] = tree.files[name]
            else:
                files[name], settles = _read(top + path)
                latest = max(latest, settles or 0)
            trusted.append(mark if settles is not None and settles < started else None)
        tree = Tree.of(files)
        workspace.keep_if_possible("files", listing=listing, stamps=trusted, buckets=tree.buckets)
    commit = head(workspace.root, workspace.patience)
    return Probe(tree, commit, paths, stamps, latest, list(compress(names, shared)))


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
        if is_folder(status):
            yield from _files(folder / os.fsdecode(path), prefix + path + b"/", patience)
        else:
            yield prefix + path, status


def _read(path: bytes) -> tuple[str, int | None]:
    """A file's entry, and from when its stamp stands for that entry, if it ever does."""
    try:
        status = os.lstat(path)
        mode = mode_of(status)
        if stat.S_ISLNK(mode):
            entry = f"link {sha256(os.readlink(path))}"
        elif stat.S_ISREG(mode):
            with open(path, "rb", buffering=0) as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            entry = f"{mode & _MODE:o} {content}"
        else:
            entry = "special"
    except FileNotFoundError:
        return "gone", None
    except PermissionError:
        return f"unreadable {stamp(path, os.lstat(path))}", None
    return entry, settles_at(path, status)
