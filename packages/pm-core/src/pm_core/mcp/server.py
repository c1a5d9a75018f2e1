"""Serving tools on stdin and stdout, with the official SDK."""

import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pm_core.extras import require_extra
from pm_core.mcp.tools import Reply, Tool
from pm_core.refusal import NotFound

_ENDINGS = (signal.SIGTERM, signal.SIGINT)


def _no_such_tool(name: str, arguments: dict[str, Any]) -> Reply:
    raise NotFound("tool_not_found", "There is no such tool.", "List the tools again.")


def answer(
    tools: Mapping[str, Tool],
    name: str,
    arguments: dict[str, Any],
    unlisted: Callable[[str, dict[str, Any]], Reply] = _no_such_tool,
) -> Reply:
    """Call a tool. Whatever goes wrong becomes a refusal, and the server goes on."""
    try:
        return tools[name].call(arguments) if name in tools else unlisted(name, arguments)
    except Exception as error:
        from pm_core.cli.main import as_refusal

        if os.environ.get("PM_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        reply = Reply.enveloped(as_refusal(error))
        shaped = name in tools and tools[name].output_schema
        return reply if shaped and "refusal" in shaped.get("properties", ()) else _bare(reply)


def _bare(reply: Reply) -> Reply:
    """Some clients hold even an error's JSON to the tool's output schema."""
    return reply._replace(structured=None)


def serve(
    name: str,
    tools: Sequence[Tool],
    *,
    version: str = "",
    instructions: str | None = None,
    on_close: Callable[[], object] = lambda: None,
    unlisted: Callable[[str, dict[str, Any]], Reply] = _no_such_tool,
) -> None:
    """Answer one client until it leaves. Calls run one at a time, on this thread.

    `on_close` runs once and between calls, whether the client closes the pipe or ends the
    process with SIGTERM or SIGINT. After a signal this function does not return. `unlisted`
    answers a call to a tool that is not listed.
    """
    require_extra("mcp", "mcp")
    import asyncio

    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    from pm_core.mcp.output import answers

    by_name = {tool.name: tool for tool in tools}

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(t.listing()) for t in tools])

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        reply = answer(by_name, call.name, call.arguments or {}, unlisted)
        result = types.CallToolResult(
            content=[types.TextContent(type="text", text=reply.text)], is_error=reply.error
        )
        if reply.structured is not None:
            result.structured_content = dict(reply.structured)
        return result

    server = Server(
        name,
        version=version,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    def stop(number: int) -> None:
        # The thread that reads stdin cannot be cancelled, and an ordinary exit would wait for it.
        try:
            on_close()
        finally:
            os._exit(128 + number)

    async def run() -> None:
        loop = asyncio.get_running_loop()
        for ending in _ENDINGS:
            signal.signal(ending, lambda number, _: loop.call_soon_threadsafe(stop, number))
        try:
            with answers() as stdout:
                async with stdio_server(stdout=stdout) as (incoming, outgoing):
                    await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            for ending in _ENDINGS:
                signal.signal(ending, signal.SIG_IGN)  # an impatient client must not cut this short
            on_close()

    handlers = {ending: signal.getsignal(ending) for ending in _ENDINGS}
    try:
        asyncio.run(run())
    finally:
        for ending, handler in handlers.items():
            signal.signal(ending, handler)
