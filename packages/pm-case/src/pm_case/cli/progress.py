"""Showing a long search's progress on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5
_LOADING = "Loading the search. The first time, it is compiled."


@contextmanager
def searching() -> Iterator[Callable[[int, int], None] | None]:
    """Keep one line of stderr up to date, and clear it at the end."""
    due, shown = time.monotonic() + _QUIET_SECONDS, ""

    def tell(percent: int, rows: int) -> None:
        nonlocal due, shown
        if not rows or time.monotonic() >= due:
            due = time.monotonic() + _QUIET_SECONDS
            line = f"Searching: {percent}%, {rows} cases" if rows else _LOADING
            shown = line.ljust(len(shown))
            print(f"{shown}\r", end="", file=sys.stderr, flush=True)

    try:
        yield tell if sys.stderr.isatty() else None
    finally:
        if shown:
            print(f"{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
