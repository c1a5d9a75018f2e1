"""One child process that plays episodes under a deadline.

The episode stays in this process. The child is sent the briefing and the answers and nothing
else, and whatever it did before it failed is in the trajectory.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import IO, Any

import orjson

from pm_core.refusal import invalid
from pm_core.text import inert, mask, shorten
from pm_episodes.policies.groups import OWN_GROUP, end_group
from pm_episodes.session import EpisodeSession
from pm_episodes.trajectory import PolicyError

LOAD_SECONDS = 120.0
"""The least time that a policy's module is given to import, apart from any episode's deadline."""
EXIT_SECONDS = 5.0
"""The time that it is given to flush its files and run its exit handlers."""
WAKE_SECONDS = 0.2
"""Waits are this short, since Windows delivers no Ctrl-C during one."""


class PolicyProcess:
    def __init__(self, policy: str, timeout: float) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "pm_episodes.policies.child", policy],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            **OWN_GROUP,
        )
        self._ended = False
        self._heard: SimpleQueue[bytes] = SimpleQueue()
        self._to_say: SimpleQueue[bytes] = SimpleQueue()
        pipes = self._process.stdin, self._process.stdout
        threading.Thread(target=self._relay, args=pipes, daemon=True).start()
        if error := self._converse(None, max(timeout, LOAD_SECONDS)):
            self.close()
            raise invalid(
                "policy",
                f"cannot be loaded. {error.message}",
                "Name a function as module:function, importable from the working folder.",
            )

    @property
    def usable(self) -> bool:
        return self._process.poll() is None

    def play(self, session: EpisodeSession, trial: int, timeout: float) -> PolicyError | None:
        self._say({"briefing": session.briefing(), "trial": trial})
        return self._converse(session, timeout)

    def close(self) -> None:
        """Let it end as any Python program does, and then end what is left."""
        self._say(None)
        self._end(EXIT_SECONDS)

    def _converse(self, session: EpisodeSession | None, seconds: float) -> PolicyError | None:
        """Answer its actions until it is ready for another episode, and say what went wrong."""
        deadline = monotonic() + seconds
        try:
            while (message := self._receive(deadline))["type"] == "action" and session:
                self._say(session.reply(message["action"])._asdict())
        except BaseException:
            self._end()
            raise
        if message["type"] == "late":
            self._end()
            return PolicyError(kind="timeout", message=f"It was stopped after {seconds:g} s.")
        if message["type"] != "ready":
            self._end(EXIT_SECONDS)
            status = self._process.returncode
            return PolicyError(kind="crash", message=f"Its process ended with status {status}.")
        if message["error"]:
            shown = inert(shorten(mask(message["error"]).text, 500))
            return PolicyError(kind="exception", message=shown)
        return None

    def _say(self, message: object) -> None:
        self._to_say.put(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE))

    def _receive(self, deadline: float) -> dict[str, Any]:
        while (left := deadline - monotonic()) > 0:
            with suppress(Empty):
                return _message(self._heard.get(timeout=min(left, WAKE_SECONDS)))
            if not self.usable:  # a process that it forked may still hold the pipe open
                return {"type": "gone"}
        return {"type": "late"}

    def _relay(self, to_child: IO[bytes], from_child: IO[bytes]) -> None:
        """Only this thread touches the pipes, on which no wait can have a deadline everywhere."""
        with suppress(OSError), to_child, from_child:
            while line := from_child.readline():
                self._heard.put(line)
                to_child.write(self._to_say.get())
                to_child.flush()
        self._heard.put(b"")

    def _end(self, grace: float = 0) -> None:
        if not self._ended:
            self._ended = True
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
            end_group(self._process.pid)
            self._process.kill()
            self._process.wait()
            self._say(None)  # so that the relay finds it gone


def _message(line: bytes) -> dict[str, Any]:
    if not line.endswith(b"\n"):
        return {"type": "gone"}
    try:
        return dict(json.loads(line))
    except (ValueError, RecursionError):  # too deep or too long a value, even for this reader
        return {"type": "action", "action": None}
