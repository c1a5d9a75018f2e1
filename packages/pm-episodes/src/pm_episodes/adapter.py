"""What an episode needs from a workspace: three methods, and four more that are optional."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from pm_core.refusal import Refusal

if TYPE_CHECKING:
    from pm_episodes.agent import Tool
    from pm_episodes.contracts.observation import DeclaredRead
    from pm_episodes.contracts.recipe import Recipe


class Reset(NamedTuple):
    workspace_id: str
    state_id: str


class Executed(NamedTuple):
    state_id: str
    output: Any


class RecordedState(NamedTuple):
    """All that a verdict may inspect, withheld values included. Its id must not depend on them."""

    snapshot_id: str
    state: Mapping[str, Any]


class EpisodeRuntimeAdapter(Protocol):
    """One episode's workspace. `check_adapter` tests an implementation."""

    def reset(self, recipe: "Recipe") -> Reset:
        """Build the recipe's workspace, in place of any earlier one."""

    def execute(self, action: dict[str, Any]) -> Executed:
        """Take an action, or raise a `Refusal` and change nothing."""

    def read_recorded_state(self) -> RecordedState: ...


class FullAdapter(EpisodeRuntimeAdapter, Protocol):
    """An adapter may have any of these as well."""

    def tools(self) -> Sequence["Tool"]:
        """Describe its actions to a model."""

    def read(self, declared: "DeclaredRead") -> Any:
        """Answer a declared read within its budget. Tiers find the answer under `reads`."""

    def fork(self) -> Self:
        """An independent copy of the workspace as it is now."""

    def close(self) -> None:
        """Release the workspace. The session calls it once, after the verdict."""


def malformed(problem: str) -> Refusal:
    return Refusal("malformed_action", problem, 'Send {"action": NAME, "input": {...}}.')


def forbidden() -> Refusal:
    problem = "action: this episode does not offer it."
    return Refusal("forbidden_action", problem, "Call one of the tools that you were given.")
