"""The built-in adapter: ordinary operations on a tracker in memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import lru_cache
from typing import Any, Self

from pm_core.envelopes import MAX_BUDGET, Envelope, fit
from pm_core.host import Host
from pm_core.ledger import SqliteMemory
from pm_core.refusal import Refusal, invalid
from pm_core.tracker.catalog import OPERATIONS
from pm_episodes.adapter import Executed, RecordedState, Reset, forbidden, malformed
from pm_episodes.agent import FINISH, OBSERVE, Tool
from pm_episodes.contracts.observation import DeclaredRead
from pm_episodes.contracts.paths import split
from pm_episodes.contracts.recipe import Recipe, Sources
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.tracker import catalog
from pm_episodes.tracker.spelling import Speller
from pm_episodes.tracker.state import TrackerState, item_state
from pm_episodes.tracker.withholding import divide
from pm_episodes.tracker.world import KEPT, Same, World, build_world, refused

AGENT = "agent"
"""The author of an agent's writes, and so the holder of its claims."""
_RESPELLING = 16
"""The tokens by which a cut answer may grow when its warning is put in an episode's words."""


class TrackerAdapter:
    """Its actions are those the specification names; by default, the tracker's own operations."""

    def __init__(self, specification: EpisodeSpecification) -> None:
        self._specification = specification
        self._withheld = [split(field) for field in specification.withheld_fields]
        self._actions = _offered(specification)
        self._built: tuple[Recipe, World] | None = None

    def reset(self, recipe: Recipe) -> Reset:
        """An adapter keeps its own world, however many others the process has built since."""
        if self._built is None or self._built[0] is not recipe:
            self._built = recipe, _checked_world(Same(self._specification), Same(recipe))
        self._world = world = self._built[1]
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
            output = _answer(self._host, name, request, self._actions)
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
            return _read(self._host, declared, self._sources, self._actions)
        except Refusal as refusal:
            return Envelope(refusal).document()

    def read_recorded_state(self) -> RecordedState:
        state = TrackerState(self._world.items, self._written, self._item)
        return RecordedState(self._position.state_id, state)

    def tools(self) -> list[Tool]:
        return [_tool(name, self._actions) for name in self._actions]

    def close(self) -> None:
        self._memory.close()

    def _attach(self, memory: SqliteMemory, sources: Sources) -> None:
        self._memory, self._sources = memory, copy(sources)
        budget = self._specification.limits.max_tokens_per_observation
        self._host = catalog.host_on(memory, self._sources, AGENT, budget)

    def _item(self, item_id: str) -> dict[str, Any]:
        with self._host.read() as view:
            return item_state(view, item_id) | self._world.vault.get(item_id, {})

    def _parsed(self, action: dict[str, Any]) -> tuple[str, Mapping[str, Any]]:
        name, request = action.get("action"), action.get("input", {})
        shaped = isinstance(name, str) and isinstance(request, dict)
        if not shaped or action.keys() - {"action", "input"}:
            raise malformed("An action has a name under `action` and an object under `input`.")
        if name not in self._actions:
            raise forbidden()
        if catalog.operation_named(name).writes and divide(name, request, self._withheld).withheld:
            problem = "input: it sets something that is reserved for grading."
            raise Refusal("forbidden_action", problem, "Use another id or field.")
        return str(name), request


def _offered(specification: EpisodeSpecification) -> tuple[str, ...]:
    named = OPERATIONS if specification.actions is None else specification.actions
    return tuple(name for name in named if name not in (OBSERVE, FINISH))


@lru_cache(maxsize=1024)
def _tool(name: str, offered: tuple[str, ...]) -> Tool:
    tool: Tool = Speller(name, offered).schema(catalog.tool_named(name))
    return tool


def _answer(
    host: Host, name: str, request: Mapping[str, Any], offered: Sequence[str]
) -> dict[str, Any]:
    """The envelope that `pm --json` would print, with its advice in an episode's words."""
    operation, speller = catalog.operation_named(name), Speller(name, offered)
    try:
        result = operation(host, request)
        document = Envelope(speller.result(result)).document()
        # A write has been made by now, so nothing may refuse it any more.
        if operation.writes or document["receipt"]["estimate"] <= host.budget:
            return document
        return Envelope(speller.result(fit(result, host.budget - _RESPELLING))).document()
    except Refusal as refusal:
        raise speller.refusal(refusal) from None


def _read(
    host: Host, declared: DeclaredRead, sources: Sources, offered: Sequence[str]
) -> dict[str, Any]:
    """Looking leaves the clock and the ids where they were."""
    before = host.budget, sources.reads, sources.draws
    host.budget = min(declared.budget_tokens, MAX_BUDGET)
    try:
        return _answer(host, declared.command, declared.input, offered)
    finally:
        host.budget, sources.reads, sources.draws = before


@lru_cache(maxsize=KEPT)
def _checked_world(key: Same[EpisodeSpecification], recipe: Same[Recipe]) -> World:
    """The recipe's world, once it is known to hold all that the specification names."""
    specification = key.value
    for index, name in enumerate(specification.actions or ()):
        if name not in (OBSERVE, FINISH):
            catalog.require_operation(name, f"actions.{index}")
    world = build_world(recipe, specification.withheld_fields)
    sources = copy(world.sources)
    with catalog.host_on(SqliteMemory(world.image), sources, AGENT, 1) as host:
        with host.read() as view:
            for index, item_id in enumerate(specification.task_item_ids):
                if view.find(item_id) is None:
                    problem = "is not an item that the recipe creates and the agent may see."
                    raise invalid(f"task_item_ids.{index}", problem)
        for index, declared in enumerate(specification.observation.reads):
            with _checking(declared, f"observation.reads.{index}"):
                _read(host, declared, sources, _offered(specification))
    return world


@contextmanager
def _checking(declared: DeclaredRead, place: str) -> Iterator[None]:
    """Blame a declared read for what goes wrong in trying it."""
    catalog.require_operation(declared.command, f"{place}.command")
    if catalog.operation_named(declared.command).writes:
        raise invalid(f"{place}.command", "writes; an observation may only read.")
    try:
        yield
    except Refusal as refusal:
        if isinstance(least := refusal.details.get("minimum_usable_budget"), int):
            problem = f"must be at least {least + _RESPELLING}."
            raise invalid(f"{place}.budget_tokens", problem) from refusal
        raise refused(place, refusal) from refusal
