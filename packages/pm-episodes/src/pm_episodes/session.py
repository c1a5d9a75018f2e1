"""A running episode: its limits, its trajectory, and what it lets through to the agent."""

import logging
import threading
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any, Self, cast

import orjson

from pm_core.envelopes import Envelope, tokens
from pm_core.refusal import Conflict, Refusal, invalid
from pm_digest import MAX_DEPTH, JsonError, canonical, loads, sha256
from pm_episodes.adapter import EpisodeRuntimeAdapter, FullAdapter, forbidden, malformed
from pm_episodes.agent import FINISH, MAX_ACTION_BYTES, OBSERVE, Briefing, Reply, Tool
from pm_episodes.contracts.document import is_deeper, json_copy
from pm_episodes.contracts.observation import (
    READS,
    Bounded,
    Observation,
    check_budget_tokens,
    serve_declared_observation,
)
from pm_episodes.contracts.paths import MISSING, LazyMapping, is_collection, lookup, split, without
from pm_episodes.contracts.specification import EpisodeSpecification, define_episode_specification
from pm_episodes.contracts.verdict import Verdict, evaluate_verdict
from pm_episodes.tracker.adapter import TrackerAdapter
from pm_episodes.trajectory import Ending, Entry, EpisodeRecord, Kind

MAX_ACTION_DEPTH = MAX_DEPTH - 3
"""A trajectory file puts three levels around an action."""

_NO_INPUT = {"type": "object", "properties": {}, "additionalProperties": False}
_OWN_TOOLS = {
    OBSERVE: "Show the current state of the work that the task is about.",
    FINISH: "End the episode. Call it once, when the task is done; it cannot be undone.",
}


class EpisodeSession:
    """One episode, held by whoever runs it. A policy is given an `Agent`, never this."""

    def __init__(self, specification: EpisodeSpecification, adapter: EpisodeRuntimeAdapter) -> None:
        self.specification = specification
        self.actions = self.observations = 0
        self.ending: Ending | None = None
        self._adapter = cast("FullAdapter", adapter)
        self._withheld = [split(field) for field in specification.withheld_fields]
        self._entries: list[bytes] = []
        self._record: EpisodeRecord | None = None
        self._turn = threading.RLock()
        workspace_id, self.state_id = adapter.reset(specification.recipe)
        self._initial = deepcopy(adapter.read_recorded_state())
        self._require_declared_size()
        self._log("reset", None, True, canonical({"workspace_id": workspace_id}))

    def briefing(self) -> Briefing:
        """The task in plain language, the allowed actions as JSON Schema tools, and the limits."""
        specification = self.specification
        if hasattr(self._adapter, "tools"):
            offered = list(self._adapter.tools())
        else:
            offered = [
                _tool(name, name, {"type": "object"}) for name in specification.actions or ()
            ]
        tools = [tool for tool in offered if specification.allows(tool["name"])]
        tools += [_tool(name, summary, _NO_INPUT) for name, summary in _OWN_TOOLS.items()]
        return Briefing(
            task=specification.task,
            task_item_ids=list(specification.task_item_ids),
            tools=orjson.loads(orjson.dumps(tools)),
            limits=specification.limits.document(),
        )

    def observe(self, budget_tokens: int | None = None) -> Observation:
        """Serve the declared observation. One that no tier can fit still counts."""
        with self._turn:
            self._require_running()
            check_budget_tokens(budget_tokens)
            limits = self.specification.limits
            if self.observations >= limits.max_observations:
                raise _limit("max_observations", "Act on what you have seen, then finish.")
            ceiling = limits.max_tokens_per_observation
            observation = serve_declared_observation(
                self.specification.observation,
                self._visible(),
                min(budget_tokens or ceiling, ceiling),
            )
            self.observations += 1
            asked = {} if budget_tokens is None else {"budget_tokens": budget_tokens}
            served = observation.status == "served"
            action = {"action": OBSERVE, "input": asked}
            self._log("observation", action, served, canonical(observation.document()))
            return observation

    def step(self, action: object) -> Reply:
        """Take an action. A malformed or forbidden one is a recorded refusal, and counts.

        `finish` is free, and `observe` counts as an observation while any is left. An action past
        the limit is not taken: it ends the episode as truncated, and raises `limit_exceeded`.
        """
        with self._turn:
            self._require_running()
            action = _normalised(action)
            name = action.get("action") if isinstance(action, dict) else None
            if name == FINISH:
                self.ending = "finished"
                return self._answer(action, True, canonical({"finished": True}))
            try:
                if name == OBSERVE:
                    observation = self.observe(_budget_of(action))
                    return Reply(observation.status == "served", observation.document())
                self._require_allowance(action)
                output = self._execute(action)
            except Refusal as refusal:
                if self.ending:
                    raise
                if name == OBSERVE:
                    self._require_allowance(action)
                return self._answer(action, False, canonical(Envelope(refusal).document()))
            return self._answer(action, True, output)

    def reply(self, action: object) -> Reply:
        """As `step`, for a transport: the end of the episode is an answer, not an exception."""
        try:
            return self.step(action)
        except Conflict as refusal:
            return Reply(False, Envelope(refusal).document(), done=True)

    def fork(self) -> Self:
        """An independent episode with the same past, counters, clock and ids."""
        with self._turn:
            self._require_running()
            if not hasattr(self._adapter, "fork"):
                raise invalid("adapter", "cannot be forked.", "Give it a `fork()` method.")
            branch = copy(self)
            branch._adapter = self._adapter.fork()
            branch._entries = self._entries.copy()
            branch._turn = threading.RLock()
            return branch

    def score(self) -> Verdict:
        """The verdict of a closed episode. Before then it refuses, so that it cannot be probed."""
        if self._record is None:
            raise Conflict("episode_open", "There is no verdict yet.", "Close the episode first.")
        return self._record.verdict

    def close(self) -> EpisodeRecord:
        """Judge the workspace and release it. Closing again gives the same record."""
        with self._turn:
            if self._record is None:
                self.ending = self.ending or "stopped"
                verdict = evaluate_verdict(
                    self.specification.verdict,
                    self._adapter.read_recorded_state(),
                    initial=self._initial,
                    withheld=self.specification.withheld_fields,
                )
                self._log("verdict", None, True, canonical(verdict.document()))
                self._log("close", None, True, canonical({"ending": self.ending}))
                entries = b"[" + b",".join(self._entries) + b"]"
                self._record = EpisodeRecord.model_construct(
                    trajectory_digest=sha256(entries),
                    ending=self.ending,
                    verdict=verdict,
                    trajectory=tuple(Entry(**entry) for entry in orjson.loads(entries)),
                    specification=self.specification,
                )
                if hasattr(self._adapter, "close"):
                    self._adapter.close()
            return self._record

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _visible(self) -> Mapping[str, Any]:
        """The state that tiers select from. Their fields cannot overlap what is withheld."""
        state = self._adapter.read_recorded_state().state
        if not hasattr(self._adapter, "read"):
            return state
        declared = {read.name: read for read in self.specification.observation.reads}

        def answer(name: str) -> Any:
            return without(self._adapter.read(declared[name]), self._withheld)

        return ChainMap({READS: LazyMapping(declared, answer)}, cast("dict[str, Any]", state))

    def _execute(self, action: object) -> bytes:
        if not isinstance(action, dict):
            size = f"at most {MAX_ACTION_BYTES:,} bytes and {MAX_ACTION_DEPTH} deep"
            raise malformed(f"An action is one JSON object, {size}.")
        if not self.specification.allows(action.get("action")):
            if not isinstance(action.get("action"), str):
                raise malformed("An action has its name under `action`.")
            raise forbidden()
        try:
            self.state_id, output = self._adapter.execute(orjson.loads(orjson.dumps(action)))
            output = without(output, self._withheld)
            encoded = canonical(output)
        except Refusal:
            raise
        except Exception as error:
            # Its message could hold anything, so the agent is told only its kind.
            logging.getLogger(__name__).debug("An action failed.", exc_info=True)
            self.state_id = self._adapter.read_recorded_state().snapshot_id
            message = f"The action failed ({type(error).__name__})."
            raise Refusal("action_failed", message, "Try another action.") from error
        if tokens(len(encoded)) > self.specification.limits.max_tokens_per_observation:
            return canonical({"omitted": "The action was taken, but its answer is over the limit."})
        return encoded

    def _answer(self, action: object, ok: bool, output: bytes) -> Reply:
        self._log("action", action, ok, output)
        return Reply(ok, orjson.loads(output), done=self.ending is not None)

    def _log(self, kind: Kind, action: Any, ok: bool, output: bytes) -> None:
        """Entries are kept as canonical bytes, which forks can share and nobody can alter."""
        before = canonical({"action": action, "kind": kind, "ok": ok})
        after = canonical({"sequence": len(self._entries) + 1, "state_id": self.state_id})
        self._entries.append(b'%s,"output":%s,%s' % (before[:-1], output, after[1:]))

    def _require_running(self) -> None:
        if self.ending:
            raise Conflict("episode_closed", "The episode has ended.", "Open another.")

    def _require_allowance(self, action: object) -> None:
        if self.actions >= self.specification.limits.max_actions:
            refusal = _limit("max_actions", "The episode has ended; close it for its verdict.")
            self.ending = "truncated"
            self._answer(action, False, canonical(Envelope(refusal).document()))
            raise refusal
        self.actions += 1

    def _require_declared_size(self) -> None:
        bound = self.specification.observation.corpus_dependence
        if isinstance(bound, Bounded):
            corpus = lookup(self._initial.state, split(bound.dimension))
            if corpus is MISSING or not is_collection(corpus):
                problem = "is not the path of a collection in the workspace, such as `items`."
                raise invalid("observation.corpus_dependence.dimension", problem)
            if len(corpus) > bound.maximum:
                problem = f"is below the workspace's size, {len(corpus):,}."
                raise invalid("observation.corpus_dependence.maximum", problem)


def open_pm_episode(
    specification: EpisodeSpecification | Mapping[str, Any],
    adapter: EpisodeRuntimeAdapter | None = None,
) -> EpisodeSession:
    """Reset a workspace and begin an episode in it: by default, in a tracker in memory.

    A defined specification is built once, so opening it again costs about as much as a fork.
    """
    if not isinstance(specification, EpisodeSpecification):
        specification = define_episode_specification(specification)
    return EpisodeSession(
        specification, TrackerAdapter(specification) if adapter is None else adapter
    )


def _tool(name: str, description: str, schema: dict[str, Any]) -> Tool:
    return Tool(name=name, description=description, input_schema=schema)


def _limit(name: str, remedy: str) -> Conflict:
    return Conflict("limit_exceeded", f"limits.{name}: none is left.", remedy, {"limit": name})


def _budget_of(action: Any) -> Any:
    given = action.get("input", {})
    if not isinstance(given, dict) or given.keys() - {"budget_tokens"}:
        raise invalid("input", "must be empty, or hold only budget_tokens.")
    return given.get("budget_tokens")


def _normalised(action: Any) -> Any:
    """The action as a trajectory will hold it, so that a replay takes the very same one.

    Text that spells an object stands for it. What a trajectory file cannot hold becomes null.
    """
    if isinstance(action, str) and len(action) <= MAX_ACTION_BYTES:
        with suppress(JsonError):
            action = parsed if isinstance(parsed := loads(action), dict) else action
    try:
        action = json_copy(action)
    except ValueError:
        return None
    too_much = is_deeper(action, MAX_ACTION_DEPTH) or len(orjson.dumps(action)) > MAX_ACTION_BYTES
    return None if too_much else action
