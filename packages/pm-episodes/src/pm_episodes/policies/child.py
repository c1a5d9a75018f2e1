"""The process in which a policy runs: `python -m pm_episodes.policies.child module:function`.

It plays one episode after another over JSON Lines, and is sent only what an agent may see.
"""

import json
import os
import queue
import sys
import threading
import traceback
from functools import reduce
from importlib import import_module
from typing import Any, BinaryIO

from pm_episodes.agent import MAX_ACTION_BYTES, Agent, Policy, Reply
from pm_episodes.policies.groups import end_group

_LONGEST_LINE = 16 * MAX_ACTION_BYTES
"""Room for the longest action that could be taken, however it is escaped."""


class Channel:
    """The pipes to the parent, moved aside so that a policy may print and read as it likes."""

    def __init__(self) -> None:
        incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(incoming,), daemon=True).start()

    def _listen(self, incoming: BinaryIO) -> None:
        """A policy never outlives its parent, even if it hangs and the parent is killed."""
        for line in incoming:
            self._lines.put(line)
        end_group(os.getpid())
        os._exit(1)

    def ask(self, **message: Any) -> Any:
        """Send a message and wait for the parent's: the two always take turns."""
        line = json.dumps(message).encode()
        if len(line) > _LONGEST_LINE:
            raise ValueError("too long to send")
        self._outgoing.write(line + b"\n")
        self._outgoing.flush()
        return json.loads(self._lines.get())

    def act(self, action: Any) -> Reply:
        try:
            return Reply(**self.ask(type="action", action=action))
        except (TypeError, ValueError, RecursionError):
            return Reply(**self.ask(type="action", action=None))  # a malformed action


def described(error: BaseException, policy: str) -> str:
    """An exception, with the last line of the policy's own package that it passed through."""
    package, place = policy.replace(":", ".").partition(".")[0], ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").partition(".")[0] == package:
            place = f" ({os.path.basename(frame.f_code.co_filename)}, line {line})"
    return f"{type(error).__name__}{place}: {error}"[:MAX_ACTION_BYTES]


def load(policy: str) -> Policy:
    module, _, name = policy.partition(":")
    found: Policy = reduce(getattr, name.split("."), import_module(module))  # type: ignore[assignment]
    if not callable(found):
        raise TypeError("it is not a function")
    return found


def main(name: str) -> None:
    channel = Channel()
    try:
        policy = load(name)
    except Exception as error:
        channel.ask(type="ready", error=described(error, name))
        return
    fault = None
    while start := channel.ask(type="ready", error=fault):
        try:
            fault = None
            Agent(start["briefing"], channel.act, start["trial"]).follow(policy)
        except Exception as error:
            fault = described(error, name)


if __name__ == "__main__":
    main(sys.argv[1])
