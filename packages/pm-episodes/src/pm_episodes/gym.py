"""Episodes as a Gymnasium environment. It needs the `gym` extra."""

import json
import string
from collections.abc import Callable, Sequence
from typing import Any

from pm_core.envelopes import CEILING_BYTES
from pm_core.extras import require_extra
from pm_core.refusal import Conflict, invalid
from pm_episodes.adapter import EpisodeRuntimeAdapter
from pm_episodes.agent import MAX_ACTION_BYTES
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.contracts.verdict import Verdict
from pm_episodes.session import EpisodeSession, open_pm_episode
from pm_episodes.tracker.adapter import TrackerAdapter

require_extra("gym", "gymnasium", distribution="pm-episodes")

import gymnasium  # noqa: E402 - after the refusal that says how to install it

_ASCII = string.printable + "\x7f"
_SAMPLED_ACTION = 4096
_ESCAPED = 6
"""The most characters that JSON in ASCII needs for one byte."""


class _ActionText(gymnasium.spaces.Text):
    """Any text is an action, if perhaps a malformed one. Samples are short and ASCII."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= MAX_ACTION_BYTES


class PmEpisodeEnv(gymnasium.Env[str, str]):
    """Observations and actions are JSON text. `reward` is called once, with the verdict.

    `reset` picks a specification by its seed, or takes `options={"index": n}`. Its observation
    holds the task and the limits, and its `info` the tools. The last step's `info` holds the
    verdict and the digest, and `session.close()` then gives the whole record.
    """

    def __init__(
        self,
        specifications: EpisodeSpecification | Sequence[EpisodeSpecification],
        reward: Callable[[Verdict], float],
        adapter: Callable[[], EpisodeRuntimeAdapter] | None = None,
    ) -> None:
        one = isinstance(specifications, EpisodeSpecification)
        self._specifications: list[Any] = [specifications] if one else list(specifications)
        if not self._specifications:
            raise invalid("specifications", "must be one or more.")
        self._reward, self._adapter = reward, adapter
        # Each keeps its built recipe, so that a task is built once however many there are.
        self._trackers = [TrackerAdapter(each) for each in self._specifications]
        self.session: EpisodeSession | None = None
        longest = max(
            4 * (each.limits.max_tokens_per_observation + len(each.task))
            + sum(len(item.encode()) + 4 for item in each.task_item_ids)
            for each in self._specifications
        )
        self.observation_space = gymnasium.spaces.Text(
            _ESCAPED * longest + CEILING_BYTES, charset=_ASCII
        )
        self.action_space = _ActionText(_SAMPLED_ACTION, charset=_ASCII)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        drawn = int(self.np_random.integers(len(self._specifications)))
        index = (options or {}).get("index", drawn)
        if index not in range(len(self._specifications)):
            raise invalid("options.index", f"must be from 0 to {len(self._specifications) - 1}.")
        specification = self._specifications[int(index)]
        self.close()
        adapter = self._adapter() if self._adapter else self._trackers[int(index)]
        self.session = open_pm_episode(specification, adapter)
        briefing: dict[str, Any] = dict(self.session.briefing())
        info = {"tools": briefing.pop("tools"), "specification_id": specification.id}
        return json.dumps(briefing), info

    def step(self, action: Any) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self.session is None or self.session.ending:
            raise Conflict("episode_closed", "No episode is running.", "Call reset() first.")
        reply = self.session.reply(str(action) if isinstance(action, str) else action)
        observation, info = json.dumps(reply.output), {"ok": reply.ok}
        if not reply.done:
            return observation, 0.0, False, False, info
        record = self.session.close()
        last = {"verdict": record.verdict.document(), "trajectory_digest": record.trajectory_digest}
        finished = record.ending == "finished"
        return observation, float(self._reward(record.verdict)), finished, not finished, info | last

    def close(self) -> None:
        if self.session:
            self.session.close()
