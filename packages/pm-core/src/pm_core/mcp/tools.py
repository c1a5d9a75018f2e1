"""A tool, in terms that need no MCP library, and how an operation becomes one."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import orjson

from pm_core.envelopes import Envelope, check_budget, tokens
from pm_core.host import Host
from pm_core.mcp.schemas import Schema, input_schema, output_schema
from pm_core.operation import Operation
from pm_core.refusal import Refusal
from pm_core.result import Result

if TYPE_CHECKING:
    from pm_core.mcp.wording import Wording


class Reply(NamedTuple):
    """A tool's answer: text for the model and, if it has an output schema, the same as JSON."""

    text: str
    structured: Mapping[str, Any] | None = None
    error: bool = False

    @classmethod
    def enveloped(cls, body: Result | Refusal) -> Self:
        """What the command would print, and what it would print with `--json`."""
        envelope = Envelope(body)
        return cls(envelope.render("toon"), envelope.document("json"), isinstance(body, Refusal))


class Tool(NamedTuple):
    """`call` checks its own arguments. A `Refusal` that it raises becomes a tool error."""

    name: str
    description: str
    input_schema: Schema
    call: Callable[[dict[str, Any]], Reply]
    output_schema: Schema | None = None
    read_only: bool = False
    idempotent: bool = False
    destructive: bool = False

    def prompt(self) -> dict[str, Any]:
        """The part of its listing that a client puts before the model."""
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": self.input_schema,
        }

    def listing(self) -> dict[str, Any]:
        """Its entry in `tools/list`."""
        hints = {
            "readOnlyHint": self.read_only,
            "idempotentHint": self.idempotent or self.read_only,
            "destructiveHint": self.destructive,
            "openWorldHint": False,
        }
        output = {"outputSchema": self.output_schema} if self.output_schema else {}
        return {**self.prompt(), **output, "annotations": hints}


def listing_tokens(tools: Iterable[Tool]) -> int:
    """What these tools' names, descriptions and input schemas cost a model on each turn."""
    return sum(tokens(len(orjson.dumps(tool.prompt()))) for tool in tools)


def operation_tool(
    name: str,
    operation: Operation[Any, Any],
    host: Callable[[], AbstractContextManager[Host]],
    *,
    explained: Iterable[str] = (),
    wording: "Wording | None" = None,
) -> Tool:
    """The tool that calls an operation, and answers within the `budget` given or the host's.

    `host` is entered for each call: a function that opens a host and so closes it, or one that
    lends a host which stays open. The fields in `explained` lose their descriptions, because the
    server's instructions give them once for all its tools. `wording` respells the advice.
    """
    schema = input_schema(operation.request)
    for field in explained:
        schema["properties"].get(field, {}).pop("description", None)
    schema["properties"].setdefault("budget", {"type": "integer"})
    summary = " ".join(cleandoc(operation.__doc__ or "").partition("\n\n")[0].split())
    return Tool(
        name,
        wording.prose(summary) if wording else summary,
        schema,
        partial(_call, operation, host, wording),
        output_schema(operation.result),
        read_only=not operation.writes,
        # Only a key makes a repeat harmless, so only a write that demands one is promised to be.
        idempotent="op" in schema.get("required", ()),
    )


def _call(
    operation: Operation[Any, Any],
    host: Callable[[], AbstractContextManager[Host]],
    wording: "Wording | None",
    arguments: dict[str, Any],
) -> Reply:
    request = dict(arguments)
    budget = None if "budget" in operation.request.model_fields else request.pop("budget", None)
    try:
        with host() as opened:
            budget = opened.budget if budget is None else budget
            result = operation(opened, request, budget=budget)
    except Refusal as refusal:
        if least := refusal.details.get("minimum_usable_budget"):
            refusal.remedy = f'Repeat the call with "budget": {least}.'
        if wording:
            refusal.message, refusal.remedy = map(wording.prose, (refusal.message, refusal.remedy))
        raise
    respelled = wording.result(result) if wording else result
    if respelled is not result and Envelope(respelled).estimate() <= check_budget(budget):
        result = respelled
    return Reply.enveloped(result)
