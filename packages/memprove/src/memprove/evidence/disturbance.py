"""Whatever changed while a command ran, even if it was put back."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from memprove.evidence import installed
from memprove.evidence.folders import Folders
from memprove.evidence.listing import paths_of
from memprove.evidence.probe import Probe, name_of, probe
from memprove.workspace import Workspace

_LONGEST_TICK = 2.0


@contextmanager
def noting_changes(workspace: Workspace, before: Probe, sites: Sequence[str]) -> Iterator[set[str]]:
    """Yields a set that, once the block has ended, names what has changed since `before`."""
    touched: set[str] = set()
    packages, logged = installed.stamps(sites), len(_reflog(workspace))
    with Folders(workspace.root, before.paths) as folders:
        time.sleep(min(max(before.settles_at - time.time_ns(), 0) / 1e9, _LONGEST_TICK))
        yield touched
        touched |= probe(workspace).touched_since(before) | folders.moved()
    touched.update(_visitors(workspace, _reflog(workspace)[logged:]))
    if installed.stamps(sites) != packages:
        touched.add("the installed distributions")


def _reflog(workspace: Workspace) -> list[bytes]:
    with suppress(OSError):
        if repository := workspace.repository:
            return (repository.git_dir / "logs/HEAD").read_bytes().splitlines()
    return []


def _visitors(workspace: Workspace, entries: Sequence[bytes]) -> Iterator[str]:
    """The files that git brought and took away again, as a stash or a change of branch does.

    No probe meets them. An entry is `OLD NEW WHO WHEN<tab>WHY`, and a commit brings nothing.
    """
    moves = (entry.split() for entry in entries if b"\tcommit" not in entry)
    top = os.fsencode(workspace.root) + b"/"
    for commit in {word for words in moves for word in words[1:2] if word.isalnum()}:
        for path in paths_of(commit.decode(), workspace.root, workspace.patience):
            if not os.path.lexists(top + path):
                yield name_of(path)
