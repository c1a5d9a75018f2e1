"""Learning an order in a process of its own, which outlives the command that asked for it."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import click

from pm_core.host import Host, create_directory_host
from pm_core.refusal import Refusal
from pm_digest import digest
from pm_screen.ranking import require_extra


def start_ranking(host: Host, screening_id: str, reviewer: str) -> None:
    require_extra()
    # -P keeps the working folder, which may be a stranger's clone, off the import path.
    subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(host.root), host.author, screening_id, reviewer],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        # Each system has its own way to keep the terminal's Ctrl-C and closing from it.
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def _lock(name: str) -> sqlite3.Connection:
    """A database to lock, since SQLite's locks are portable and end with their process."""
    path = Path(click.get_app_dir("pm"), "locks", name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    except OSError:
        return sqlite3.connect(":memory:")  # at worst, two processes learn the same order
    return sqlite3.connect(path, timeout=0)


def rank_once(root: str, author: str, screening_id: str, reviewer: str) -> None:
    lock = _lock(digest([root, screening_id, reviewer])[:16])
    with closing(lock), suppress(sqlite3.OperationalError, Refusal):
        lock.execute("BEGIN EXCLUSIVE")
        from pm_screen.operations.rank import rank_screening

        with create_directory_host(root, author) as host:
            rank_screening(host, id=screening_id, reviewer=reviewer)


if __name__ == "__main__":
    rank_once(*sys.argv[1:])
