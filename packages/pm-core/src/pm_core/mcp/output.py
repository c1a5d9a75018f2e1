"""The stream that a server answers on.

The SDK's own waits for a thread to write each answer, and again for one to flush it. This hands
the answer to one thread, and goes on.
"""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import IO, Any

from anyio import AsyncFile

_STDOUT, _STDERR = 1, 2


class _Answers(AsyncFile[str]):
    def __init__(self, wire: IO[str], writer: Executor) -> None:
        super().__init__(wire)
        self._writer = writer

    async def write(self, text: Any) -> int:
        self._writer.submit(print, text, end="", file=self.wrapped, flush=True)
        return len(text)

    async def flush(self) -> None:
        """Each write flushes itself."""


@contextmanager
def answers() -> Iterator[AsyncFile[str]]:
    """Stdout, for answers alone: whatever else is printed meanwhile goes to stderr."""
    wire = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with (
            suppress(BrokenPipeError),  # the client left without reading its answer
            open(wire, "w", encoding="utf-8", newline="\n", closefd=False) as file,
            ThreadPoolExecutor(1) as writer,
        ):
            yield _Answers(file, writer)
    finally:
        sys.stdout.flush()
        os.dup2(wire, _STDOUT)
        os.close(wire)
