"""A policy's whole view of an episode. It holds neither the specification nor the verdict.

This module uses only the standard library, so that a policy's process starts quickly.
"""

import json
import threading
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple, TypedDict

OBSERVE = "observe"
FINISH = "finish"
MAX_ACTION_BYTES = 2**22


class Tool(TypedDict):
    name: str
    description: str
    input_schema: dict[str, Any]


class Briefing(TypedDict):
    """All that an agent is told at the start."""

    task: str
    task_item_ids: list[str]
    tools: list[Tool]
    limits: dict[str, int]


class Reply(NamedTuple):
    """The answer to an action. If it is not `ok`, `output` holds the refusal."""

    ok: bool
    output: Any
    done: bool = False


class EpisodeOver(Exception):
    """A policy acted after the episode had ended. Letting it propagate is not an error."""


class Agent:
    """What a policy is called with: `def policy(agent: Agent) -> None`."""

    def __init__(self, briefing: Briefing, send: Callable[[Any], Reply], trial: int = 1) -> None:
        self.task = briefing["task"]
        self.task_item_ids = briefing["task_item_ids"]
        self.tools = briefing["tools"]
        self.limits = briefing["limits"]
        self.trial = trial
        self.done = False
        self._send = send
        self._turn = threading.Lock()

    def step(self, action: Any) -> Reply:
        """Take `{"action": NAME, "input": {...}}`, given as an object or as JSON text."""
        with self._turn:
            if self.done:
                raise EpisodeOver
            reply = self._send(action)
            self.done = reply.done
            return reply

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> Reply:
        """Call a tool. Arguments may be the JSON text that a model wrote."""
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments or "{}")
            except (ValueError, RecursionError):
                return self.step({"action": name, "input": arguments})  # a recorded refusal
        return self.step({"action": name, "input": {} if arguments is None else arguments})

    def observe(self) -> Reply:
        return self.call(OBSERVE)

    def finish(self) -> Reply:
        return self.call(FINISH)

    def follow(self, policy: "Policy") -> None:
        """Let a policy play until it returns or the episode is over. It may be `async`."""
        try:
            if isinstance(result := policy(self), Coroutine):
                import asyncio

                asyncio.run(result)
        except* EpisodeOver:
            pass
        finally:
            with self._turn:  # a thread that it left behind must not act in a later episode
                self.done = True


Policy = Callable[[Agent], object]
