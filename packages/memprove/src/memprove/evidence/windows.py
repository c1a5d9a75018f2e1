"""A file's change time and mode on Windows, where `os.stat` gives neither as POSIX does."""

import ctypes
import os
import stat
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING = 0x80, 7, 3
_FOLDERS_AND_LINKS_TOO = 0x02000000 | 0x00200000
_BASIC_INFO = 0
_UNIX_EPOCH = 116_444_736_000_000_000
"""In Windows' units: 100 ns since 1601."""

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateFileW.restype = wintypes.HANDLE


class _BasicInfo(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("created", "read", "written", "changed")),
        ("attributes", wintypes.DWORD),
    )


def changed_at(path: bytes, status: os.stat_result) -> int:
    """NTFS's change time. `st_ctime` is the time of creation, and FAT has only that of writing."""
    info = _BasicInfo()
    how = (_READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, _FOLDERS_AND_LINKS_TOO, None)
    handle = wintypes.HANDLE(_kernel.CreateFileW(os.fsdecode(path), *how))
    if handle.value != wintypes.HANDLE(-1).value:
        size = ctypes.sizeof(info)
        _kernel.GetFileInformationByHandleEx(handle, _BASIC_INFO, ctypes.byref(info), size)
        _kernel.CloseHandle(handle)
    return int(info.changed - _UNIX_EPOCH) * 100 if info.changed else status.st_mtime_ns


def mode_of(status: os.stat_result) -> int:
    """The mode that a checkout elsewhere would have. A junction is a link, not a folder."""
    if status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return stat.S_IFLNK
    return stat.S_IFMT(status.st_mode) | status.st_mode & 0o644
