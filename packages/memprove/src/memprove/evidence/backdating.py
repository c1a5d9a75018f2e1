"""Keeping a stale build out of a run.

cargo and make rebuild only what is newer than their output, so after `mv lib.rs.bak lib.rs` they
test the code that was there before. A file that has arrived with an old time since the last run
is therefore given the present time. Its content stays as it is.
"""

import os
import stat
import time
from contextlib import suppress

from memprove.evidence.probe import Probe, probe
from memprove.evidence.stamps import changed_at
from memprove.workspace import Workspace

_NOTE = "built"
_ONE_SAVE_NS = 10**8
"""An editor renames the file that it has written within this time."""


def freshened(workspace: Workspace) -> Probe:
    """Probe the workspace, once no file in it looks older than it is."""
    found, last = probe(workspace), workspace.recall(_NOTE)
    if not last:
        return found
    known, top, now = set(last["stamps"]), os.fsencode(workspace.root) + b"/", time.time_ns()
    stamped = zip(found.paths, found.stamps, strict=True)
    arrived = (top + path for path, mark in stamped if mark not in known)
    if not (backdated := [path for path in arrived if _is_backdated(path, last["ended"])]):
        return found
    for path in backdated:
        with suppress(OSError):
            os.utime(path, ns=(now, now))
    return probe(workspace)


def remember(workspace: Workspace, built: Probe) -> None:
    workspace.keep_if_possible(_NOTE, stamps=built.stamps, ended=time.time_ns())


def _is_backdated(path: bytes, last_run_ended: int) -> bool:
    status = os.lstat(path)
    arrival = max(last_run_ended, changed_at(path, status) - _ONE_SAVE_NS)
    return stat.S_ISREG(status.st_mode) and status.st_mtime_ns < arrival
