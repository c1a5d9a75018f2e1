"""Actions by name: the tracker's operations (`close`) and each plugin's (`screen_assess`)."""

from functools import cache, lru_cache
from inspect import cleandoc
from typing import Any

from pm_core.host import Host
from pm_core.ledger import Ledger, SqliteMemory
from pm_core.operation import Operation
from pm_core.plugins import load_all, resolve
from pm_core.refusal import invalid
from pm_core.tracker.catalog import OPERATIONS
from pm_episodes.agent import Tool
from pm_episodes.contracts.recipe import Sources


def host_on(memory: SqliteMemory, sources: Sources, author: str, budget: int) -> Host:
    """The host on which actions run, under an episode's clock and ids."""
    return Host(Ledger(memory), author, clock=sources.now, ids=sources.ids, budget=budget)


@cache
def _plugin_operations() -> dict[str, Any]:
    return {
        f"{group}_{name}".replace("-", "_"): reference
        for group, plugin in load_all()[0].items()
        for name, reference in plugin.operations.items()
    }


def is_operation(name: str) -> bool:
    return name in OPERATIONS or name in _plugin_operations()


def require_operation(name: str, field: str) -> None:
    if not is_operation(name):
        raise invalid(
            field,
            "is not an operation of the tracker or of an installed plugin.",
            "Name it as its command, with `_` for spaces and dashes, and install its plugin.",
        )


@lru_cache
def is_plugin(name: str) -> bool:
    return name not in OPERATIONS and name in load_all()[0]


@cache
def operation_named(name: str) -> Operation[Any, Any]:
    found: Operation[Any, Any] = resolve(OPERATIONS.get(name) or _plugin_operations()[name])
    return found


@cache
def tool_named(name: str) -> Tool:
    from pm_core.mcp.schemas import input_schema

    operation = operation_named(name)
    summary = " ".join(cleandoc(operation.__doc__ or name).partition("\n\n")[0].split())
    return Tool(name=name, description=summary, input_schema=input_schema(operation.request))
