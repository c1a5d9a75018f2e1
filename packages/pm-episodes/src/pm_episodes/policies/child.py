"""The process in which a policy runs: `python -m pm_episodes.policies.child module:function`.

It plays one episode after another over JSON Lines, and is sent only what an agent may see.
"""

import json
import os
import queue
import signal
import sys
import threading
import traceback
from functools import reduce
from importlib import import_module
from typing import Any, BinaryIO

from pm_episodes.agent import Agent, Policy, Reply


class Channel:
    """The pipes to the parent, moved aside so that a policy may print and read as it likes."""

    def __init__(self) -> None:
        incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._turn = threading.Lock()
        threading.Thread(target=self._listen, args=(incoming,), daemon=True).start()

    def _listen(self, incoming: BinaryIO) -> None:
        """A policy never outlives its parent, even if it hangs and the parent is killed."""
        for line in incoming:
            self._lines.put(line)
        if os.name == "posix" and os.getpgrp() == os.getpid():
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)

    def send(self, **message: Any) -> None:
        self._outgoing.write(json.dumps(message).encode() + b"\n")
        self._outgoing.flush()

    def receive(self) -> Any:
        return json.loads(self._lines.get())

    def act(self, action: Any) -> Reply:
        with self._turn:
            try:
                self.send(type="action", action=action)
            except (TypeError, ValueError, RecursionError):
                self.send(type="action", action=None)  # not JSON: a malformed action
            return Reply(**self.receive())


def described(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
    return f"{type(error).__name__} ({place}): {error}"


def load(reference: str) -> Policy:
    module, _, name = reference.partition(":")
    found: Any = reduce(getattr, name.split("."), import_module(module))
    if not callable(found):
        raise TypeError("it is not a function")
    policy: Policy = found
    return policy


def main(reference: str) -> None:
    channel = Channel()
    try:
        policy = load(reference)
    except Exception as error:
        channel.send(type="failed", message=described(error))
        return
    channel.send(type="ready")
    while True:
        start = channel.receive()
        try:
            Agent(start["briefing"], channel.act, start["trial"]).follow(policy)
        except Exception as error:
            channel.send(type="failed", message=described(error))
            continue
        channel.send(type="ready")


if __name__ == "__main__":
    main(sys.argv[1])
