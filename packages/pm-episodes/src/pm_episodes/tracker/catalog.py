"""Actions by name: the tracker's operations (`close`) and each plugin's (`screen_assess`)."""

from functools import cache
from inspect import cleandoc
from typing import Any

from pm_core.operation import Operation
from pm_core.plugins import load_all, resolve
from pm_core.tracker.catalog import OPERATIONS
from pm_episodes.agent import Tool

UNKNOWN = "is not an operation of the tracker or of an installed plugin."
REMEDY = "Name it as its command, with `_` for spaces and dashes, and install its plugin."


@cache
def _plugin_operations() -> dict[str, Any]:
    return {
        f"{group}_{name}".replace("-", "_"): reference
        for group, plugin in load_all()[0].items()
        for name, reference in plugin.operations.items()
    }


def is_operation(name: str) -> bool:
    return name in OPERATIONS or name in _plugin_operations()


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
