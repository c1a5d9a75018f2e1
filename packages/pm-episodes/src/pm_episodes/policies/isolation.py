"""Policies in child processes that are reused, so a crash or a hang costs only its own episode.

The episode stays in this process. The child is sent the briefing and the answers and nothing
else, and whatever it did before it failed is in the trajectory.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple, cast

import orjson

from pm_core.refusal import invalid
from pm_core.text import inert, mask, shorten
from pm_episodes.session import EpisodeSession
from pm_episodes.trajectory import PolicyError

LOAD_SECONDS = 120.0
"""The least time that a policy's module is given to import, apart from any episode's deadline."""


class Source(NamedTuple):
    """A policy, and the digest of its file: an edited one is loaded afresh."""

    reference: str
    digest: str | None


class PolicyProcess:
    def __init__(self, reference: str, timeout: float) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "pm_episodes.policies.child", reference],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        self._to = cast("IO[bytes]", self._process.stdin)
        self._from = cast("IO[bytes]", self._process.stdout)
        self.killed = False
        with self._deadline(max(timeout, LOAD_SECONDS)):
            message = self._receive()
        if message["type"] != "ready":
            self.close()
            raise invalid(
                "policy",
                f"cannot be loaded. {_safe(message.get('message', 'Its process ended.'))}",
                "Name a function as module:function, importable from the working folder.",
            )

    @property
    def usable(self) -> bool:
        return not self.killed and self._process.poll() is None

    def play(self, session: EpisodeSession, trial: int, timeout: float) -> PolicyError | None:
        start = {"briefing": session.briefing(), "trial": trial}
        with self._deadline(timeout):
            self._send(start)
            while (message := self._receive())["type"] == "action":
                self._send(session.reply(message["action"])._asdict())
        if message["type"] == "ready":
            return None
        if message["type"] == "failed":
            return PolicyError(kind="exception", message=_safe(message["message"]))
        if self.killed:
            return PolicyError(kind="timeout", message=f"It was stopped after {timeout:g} s.")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.close()
        status = self._process.returncode
        return PolicyError(kind="crash", message=f"Its process ended with status {status}.")

    def close(self) -> None:
        self._kill()
        self._process.wait()
        for pipe in (self._to, self._from):
            with suppress(OSError):
                pipe.close()

    def _kill(self) -> None:
        """End the policy and whatever it started, which could hold its pipes open."""
        if not self.killed:
            self.killed = True
            with suppress(ProcessLookupError, PermissionError):
                if os.name == "posix":
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.kill()

    @contextmanager
    def _deadline(self, seconds: float) -> Iterator[None]:
        timer = threading.Timer(seconds, self._kill)
        timer.daemon = True
        timer.start()
        try:
            yield
        except BaseException:
            self.close()
            raise
        finally:
            timer.cancel()
            timer.join()

    def _send(self, message: object) -> None:
        with suppress(OSError):  # the next read finds that it has gone
            self._to.write(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE))
            self._to.flush()

    def _receive(self) -> dict[str, Any]:
        line = self._from.readline()
        try:
            return cast("dict[str, Any]", json.loads(line))
        except (ValueError, RecursionError):
            whole = line.endswith(b"\n")
            return {"type": "action", "action": None} if whole else {"type": "gone"}


_idle: defaultdict[Source, list[PolicyProcess]] = defaultdict(list)
_turn = threading.Lock()


def play_isolated(
    session: EpisodeSession, policy: Source, trial: int, timeout: float
) -> PolicyError | None:
    """Let a policy play in an idle child process, or in a new one."""
    process = _borrow(policy) or PolicyProcess(policy.reference, timeout)
    error = process.play(session, trial, timeout)
    if process.usable:
        with _turn:
            _idle[policy].append(process)
    else:
        process.close()
    return error


def _borrow(policy: Source) -> PolicyProcess | None:
    """Those of other policies are ended, so that a long-lived worker does not collect them."""
    with _turn:
        for other in _idle.keys() - {policy}:
            for process in _idle.pop(other):
                process.close()
        while _idle[policy]:
            if (process := _idle[policy].pop()).usable:
                return process
            process.close()
    return None


@atexit.register
def close_policy_processes() -> None:
    with _turn:
        while _idle:
            for process in _idle.popitem()[1]:
                process.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # they stay the parent's


def _safe(message: str) -> str:
    return inert(shorten(mask(message).text, 500))
