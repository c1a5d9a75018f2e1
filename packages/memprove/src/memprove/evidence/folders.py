"""Noticing a folder that is moved away and back, which leaves the stamps of its files as they were.

A folder's own stamp is no guide, since every cache or scratch file made in it changes that. Linux
reports moves as they happen. Elsewhere, or past its limit on watches, the times tell: a move sets
a folder's change time alone, where a new entry sets its modification time as well.
"""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from memprove.evidence.probe import name_of
from memprove.evidence.stamps import changed_at

_SAME_MOMENT_NS = 10**6
_MOVE_SELF = 0x800


class Folders:
    """Watches the folders that lead to these paths, from the top of the file system down."""

    def __init__(self, root: Path, paths: Iterable[bytes]) -> None:
        top = os.fsencode(root) + b"/"
        self._names = {top + folder: name_of(folder + b"/") for folder in _leading_to(paths)}
        self._names |= dict.fromkeys(map(os.fsencode, (root, *root.parents)), "./")
        self._moves = _Moves()
        unwatched = [folder for folder in self._names if not self._moves.watch(folder)]
        self._times = {folder: _times(folder) for folder in unwatched}

    def moved(self) -> set[str]:
        moved = self._moves.seen()
        for folder, (before, _) in self._times.items():
            changed, modified = _times(folder)
            if changed != before and changed > modified + _SAME_MOMENT_NS:
                moved.append(folder)
        return {self._names[folder] for folder in moved}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._moves.close()


def _leading_to(paths: Iterable[bytes]) -> set[bytes]:
    folders: set[bytes] = set()
    for path in paths:
        while (path := path.rpartition(b"/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _times(folder: bytes) -> tuple[int, int]:
    with suppress(OSError):
        status = os.lstat(folder)
        return changed_at(folder, status), status.st_mtime_ns
    return 0, 0


class _Moves:
    """inotify, where there is one. Only moves are asked for, so tests cannot fill its queue."""

    def __init__(self) -> None:
        self._queue: Any = None
        self._watched: dict[int, bytes] = {}
        if sys.platform == "linux":
            from inotify_simple import INotify  # type: ignore[import-untyped]

            with suppress(OSError):
                self._queue = INotify()

    def watch(self, folder: bytes) -> bool:
        with suppress(OSError):
            if self._queue:
                self._watched[self._queue.add_watch(folder, _MOVE_SELF)] = folder
                return True
        return False

    def seen(self) -> list[bytes]:
        events = self._queue.read(timeout=0) if self._queue else ()
        return [self._watched[event.wd] for event in events if event.mask & _MOVE_SELF]

    def close(self) -> None:
        if self._queue:
            self._queue.close()
