"""Keeping stale bytecode out of a run.

Python trusts a `.pyc` whose source has the same size and the same second of modification, so a
quick edit can leave the old code running. Before a run, the workspace's bytecode is deleted
unless an earlier run compiled it from the very source that is there now. This works whatever
starts Python (`make`, `tox`, `python -I`), which an environment variable would not.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memprove.evidence.installed import without_env
from memprove.evidence.stamps import stamp
from memprove.rules.content import Tree
from memprove.workspace import Workspace


def mirror_of(argv: Sequence[str], folder: Path) -> Path | None:
    """Where else the command may keep bytecode. `python -I` ignores it, so both places count."""
    prefix = without_env(argv)[1].get("PYTHONPYCACHEPREFIX")
    return folder / prefix if prefix else None


def discard_unknown(workspace: Workspace, tree: Tree, mirror: Path | None) -> None:
    known = workspace.recall("bytecode")
    for path, origin in _compiled(workspace.root, tree, mirror):
        if known.get(ascii(path)) != origin:
            Path(path).unlink(missing_ok=True)


def remember(workspace: Workspace, tree: Tree, mirror: Path | None) -> None:
    """Vouch for the bytecode, after a run during which no source changed."""
    compiled = _compiled(workspace.root, tree, mirror)
    # A link's entry stays the same when the source that it leads to changes.
    origins = {ascii(path): origin for path, origin in compiled if "link " not in origin}
    workspace.keep_if_possible("bytecode", **origins)


def _compiled(root: Path, tree: Tree, mirror: Path | None) -> Iterator[tuple[str, str]]:
    """Each bytecode file of the tree's modules, with its stamp and its source's entry."""
    modules: dict[str, dict[str, str]] = {}
    for name, entry in tree.files.items():
        if name.endswith(".py"):
            folder, _, file = name.rpartition("/")
            stems, stem = modules.setdefault(folder, {}), file.partition(".")[0]
            stems[stem] = stems.get(stem, "") + entry
    caches = {root / folder / "__pycache__": stems for folder, stems in modules.items()}
    if mirror:
        caches |= {mirror.joinpath(*cache.parts[1:-1]): stems for cache, stems in caches.items()}
    for cache, stems in caches.items():
        with suppress(FileNotFoundError, NotADirectoryError):
            for found in list(os.scandir(cache)):
                if found.name.endswith(".pyc") and (source := stems.get(found.name.split(".")[0])):
                    yield found.path, f"{stamp(os.fsencode(found), found.stat())} {source}"
