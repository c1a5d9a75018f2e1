"""The built-in adapter: ordinary operations on a tracker in memory."""

from collections.abc import Mapping
from copy import copy
from functools import lru_cache
from typing import Any, Self

from pm_core.envelopes import Envelope, fit
from pm_core.host import Host
from pm_core.ledger import SqliteMemory
from pm_core.refusal import Refusal, invalid
from pm_core.tracker.catalog import OPERATIONS
from pm_episodes.adapter import Executed, RecordedState, Reset
from pm_episodes.agent import FINISH, OBSERVE, Tool
from pm_episodes.contracts.observation import DeclaredRead
from pm_episodes.contracts.paths import split
from pm_episodes.contracts.recipe import Recipe, Sources
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.tracker import catalog
from pm_episodes.tracker.state import TrackerState, item_state
from pm_episodes.tracker.withholding import divide
from pm_episodes.tracker.world import KEPT, Same, World, build_world, host_on

AGENT = "agent"
"""The author of an agent's writes, and so the holder of its claims."""


class TrackerAdapter:
    """Its actions are those the specification names; by default, the tracker's own operations."""

    def __init__(self, specification: EpisodeSpecification) -> None:
        self._specification = specification
        self._withheld = [split(field) for field in specification.withheld_fields]
        named = OPERATIONS if specification.actions is None else specification.actions
        self._actions = [name for name in named if name not in (OBSERVE, FINISH)]

    def reset(self, recipe: Recipe) -> Reset:
        self._world = world = _checked_world(Same(self._specification), Same(recipe))
        self._position = world.position
        self._written: dict[str, None] = {}
        self._attach(SqliteMemory(world.image), world.sources)
        return Reset(world.position.state_id, world.position.state_id)

    def fork(self) -> Self:
        branch = copy(self)
        branch._written = self._written.copy()
        branch._attach(self._memory.fork(), self._sources)
        return branch

    def execute(self, action: dict[str, Any]) -> Executed:
        name, request = self._parsed(action)
        sources = self._sources
        before = sources.reads, sources.draws
        try:
            output = _answer(self._host, name, request)
        except Refusal as refusal:
            if refusal.code == "output_budget":
                refusal.remedy = "This episode limits each answer. Ask for less, or do without it."
            raise
        finally:
            position, written = self._position.advanced(self._host)
            if written:
                self._position = position
                self._written |= dict.fromkeys(sorted(written))
            else:  # only a write uses up time and ids
                sources.reads, sources.draws = before
        return Executed(position.state_id, output)

    def read(self, declared: DeclaredRead) -> Any:
        try:
            return _read(self._host, declared, self._sources)
        except Refusal as refusal:
            return Envelope(refusal).document()

    def read_recorded_state(self) -> RecordedState:
        state = TrackerState(self._world.items, self._written, self._item)
        return RecordedState(self._position.state_id, state)

    def tools(self) -> list[Tool]:
        return [catalog.tool_named(name) for name in self._actions]

    def close(self) -> None:
        self._memory.close()

    def _attach(self, memory: SqliteMemory, sources: Sources) -> None:
        self._memory, self._sources = memory, copy(sources)
        budget = self._specification.limits.max_tokens_per_observation
        self._host = host_on(memory, self._sources, AGENT, budget)

    def _item(self, item_id: str) -> dict[str, Any]:
        with self._host.read() as view:
            return item_state(view, item_id) | self._world.vault.get(item_id, {})

    def _parsed(self, action: dict[str, Any]) -> tuple[str, Mapping[str, Any]]:
        name, request = action.get("action"), action.get("input", {})
        if action.keys() - {"action", "input"} or not isinstance(request, dict):
            problem = "An action has a name under `action` and an object under `input`."
            raise Refusal("malformed_action", problem, 'Send {"action": NAME, "input": {...}}.')
        if not isinstance(name, str) or name not in self._actions:
            problem = "action: this episode does not offer it."
            raise Refusal("forbidden_action", problem, "Call one of the tools that you were given.")
        if divide(name, request, self._withheld).public is not request:
            problem = "input: it sets something that is reserved for grading."
            raise Refusal("forbidden_action", problem, "Use another id or field.")
        return name, request


def _answer(host: Host, name: str, request: Mapping[str, Any]) -> dict[str, Any]:
    """The envelope that `pm --json` would print. Only one that is too long is fitted."""
    operation = catalog.operation_named(name)
    result = operation(host, request)
    document = Envelope(result).document()
    # A write has been made by now, so nothing may refuse it any more.
    if operation.writes or document["receipt"]["estimate"] <= host.budget:
        return document
    return Envelope(fit(result, host.budget)).document()


def _read(host: Host, declared: DeclaredRead, sources: Sources) -> dict[str, Any]:
    """Looking leaves the clock and the ids where they were."""
    before = host.budget, sources.reads, sources.draws
    host.budget = declared.budget_tokens
    try:
        return _answer(host, declared.command, declared.input)
    finally:
        host.budget, sources.reads, sources.draws = before


@lru_cache(maxsize=KEPT)
def _checked_world(key: Same[EpisodeSpecification], recipe: Same[Recipe]) -> World:
    """The recipe's world, once it is known to hold all that the specification names."""
    specification = key.value
    for index, name in enumerate(specification.actions or ()):
        if name not in (OBSERVE, FINISH) and not catalog.is_operation(name):
            raise invalid(f"actions.{index}", catalog.UNKNOWN, catalog.REMEDY)
    world = build_world(recipe, specification.withheld_fields)
    sources = copy(world.sources)
    with host_on(SqliteMemory(world.image), sources, AGENT, 1) as host:
        with host.read() as view:
            for index, item_id in enumerate(specification.task_item_ids):
                if view.find(item_id) is None:
                    problem = "is not an item that the recipe creates and the agent may see."
                    raise invalid(f"task_item_ids.{index}", problem)
        for index, declared in enumerate(specification.observation.reads):
            _check_read(host, declared, sources, f"observation.reads.{index}")
    return world


def _check_read(host: Host, declared: DeclaredRead, sources: Sources, place: str) -> None:
    if not catalog.is_operation(declared.command):
        raise invalid(f"{place}.command", catalog.UNKNOWN, catalog.REMEDY)
    if catalog.operation_named(declared.command).writes:
        raise invalid(f"{place}.command", "writes; an observation may only read.")
    try:
        _read(host, declared, sources)
    except Refusal as refusal:
        if least := refusal.details.get("minimum_usable_budget"):
            raise invalid(f"{place}.budget_tokens", f"must be at least {least}.") from refusal
        raise invalid(place, f"is refused ({refusal.code}). {refusal.message}") from refusal
