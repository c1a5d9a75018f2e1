"""Running a command as if memprove were not in between: live output, signals and exit status."""

import hashlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from memprove.evidence import programs

Echo = Sequence[int | None]
"""The descriptors to which a command's stdout and stderr are copied, or None."""

KEPT_BYTES = 2**26
"""How much of the end of each stream is kept for counting tests."""

_FROM_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_FORWARDED = (*_FROM_KEYBOARD, "SIGTERM", "SIGHUP")
_LINGER = 0.5


class Finished(NamedTuple):
    exit: int
    """As a shell reports it: 128 + N after signal N."""
    interrupted: bool
    stdout: "Stream"
    stderr: "Stream"


class Stream(threading.Thread):
    """Copies one of the child's pipes to a descriptor as it fills, and keeps its end."""

    def __init__(self, pipe: IO[bytes], echo: int | None) -> None:
        super().__init__(daemon=True)
        self._pipe, self._echo = pipe, echo
        self._kept, self._hash = bytearray(), hashlib.sha256()
        self._echoing = False
        self.start()

    def run(self) -> None:
        with self._pipe:
            while data := self._pipe.read(2**16):
                self._echoing = True
                self._hash.update(data)
                self._kept += data
                del self._kept[:-KEPT_BYTES]
                self._copy(data)
                self._echoing = False

    def _copy(self, data: bytes) -> None:
        while data and self._echo is not None:
            try:
                data = data[os.write(self._echo, data) :]
            except BlockingIOError:  # Node.js leaves the pipes that it shares non-blocking
                time.sleep(0.005)
            except OSError:  # a reader that went away does not stop the tests
                self._echo = None

    def drain(self) -> None:
        """Wait for what the child wrote, but not for a daemon that inherited the pipe."""
        idle = 0.0
        while self.is_alive() and idle < _LINGER:
            began, echoing = time.monotonic(), self._echoing
            self.join(0.02)
            idle += 0 if echoing else time.monotonic() - began

    @property
    def text(self) -> str:
        return self._kept.decode(errors="replace")

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()


def execute(
    argv: Sequence[str], folder: Path, environment: Mapping[str, str], echo: Echo
) -> Finished:
    received: list[int] = []
    child: subprocess.Popen[bytes] | None = None

    def forward(number: int, _: object) -> None:
        received.append(number)
        if child and not _reached_child(number):
            _send(child, number)

    with _handling(forward):
        command, pipe = programs.command(argv, folder, environment), subprocess.PIPE
        child = subprocess.Popen(command, 0, cwd=folder, env=environment, stdout=pipe, stderr=pipe)
        for number in tuple(received):
            _send(child, number)
        assert child.stdout and child.stderr
        streams = Stream(child.stdout, echo[0]), Stream(child.stderr, echo[1])
        status = child.wait()
        for stream in streams:
            stream.drain()
    return Finished(status if status >= 0 else 128 - status, bool(received), *streams)


def _send(child: "subprocess.Popen[bytes]", number: int) -> None:
    """Windows can send one process nothing but its end."""
    child.send_signal(signal.SIGTERM if programs.WINDOWS else number)


def _reached_child(number: int) -> bool:
    """Ctrl-C reaches the whole foreground group, and a second one would cut cleanup short."""
    if signal.Signals(number).name not in _FROM_KEYBOARD:
        return False
    if sys.platform == "win32":
        return True
    with suppress(OSError), open(os.ctermid(), "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _FORWARDED if in_main and hasattr(signal, name)]
    previous = {
        number: signal.signal(number, handler)
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, restored in previous.items():
            signal.signal(number, restored)
