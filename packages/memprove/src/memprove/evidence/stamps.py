"""What the file system says of a file without its being read, alike on every platform."""

import os
import stat
import sys

_SECOND = 10**9

if sys.platform == "win32":
    from memprove.evidence.windows import changed_at as changed_at, mode_of as mode_of
else:

    def changed_at(path: bytes, status: os.stat_result) -> int:
        """When the file was last written, renamed or given a mode. No program can set it back."""
        return status.st_ctime_ns

    def mode_of(status: os.stat_result) -> int:
        return status.st_mode


def stamp(path: bytes, status: os.stat_result) -> int:
    """A number that any write changes, even one that is undone."""
    changed = changed_at(path, status)
    return hash((changed, status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode))


def settles_at(path: bytes, status: os.stat_result) -> int:
    """From when a write is sure to change the stamp: one in the same tick of the clock may not."""
    changed = changed_at(path, status)
    return changed + (_SECOND // 40 if changed % (_SECOND // 100) else 2 * _SECOND)


def is_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(mode_of(status))
