"""One episode, offered to any MCP agent."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import orjson

from pm_core import mcp
from pm_core.cli.session import Invocation, command
from pm_core.extras import require_extra
from pm_core.refusal import Conflict, Refusal
from pm_episodes.agent import FINISH, OBSERVE, Tool
from pm_episodes.cli.common import FILE, blaming, prepare_output
from pm_episodes.contracts.specification import load_specification
from pm_episodes.session import EpisodeSession, open_pm_episode
from pm_episodes.tracker import catalog
from pm_episodes.trajectory import Run, load_record

TASK = "task"


class _Service:
    def __init__(self, session: EpisodeSession, out: Path) -> None:
        self._session, self._out = session, out
        self._saved = False
        self.briefing = session.briefing()

    def tools(self) -> list[mcp.Tool]:
        """Not every client shows a server's instructions, so the task is a tool as well."""
        told = {name: value for name, value in self.briefing.items() if name != "tools"}
        task = mcp.Tool(
            TASK,
            "Read the task and its limits. Call this first; it is free.",
            {"type": "object", "properties": {}},
            lambda _: mcp.Reply(orjson.dumps(told).decode()),
            read_only=True,
        )
        return [task, *map(self._tool, self.briefing["tools"])]

    def save(self) -> None:
        if not self._saved:
            record = self._session.close().model_copy(update={"run": Run(policy="mcp")})
            record.save(self._out)
            self._saved = True

    def _tool(self, tool: Tool) -> mcp.Tool:
        name = tool["name"]
        reads = name == OBSERVE or (name != FINISH and not catalog.operation_named(name).writes)
        call = partial(self.call, name)
        return mcp.Tool(name, tool["description"], tool["input_schema"], call, read_only=reads)

    def call(self, name: str, arguments: dict[str, Any]) -> mcp.Reply:
        reply = self._session.reply({"action": name, "input": arguments})
        if reply.done:
            self.save()
        return mcp.Reply(orjson.dumps(reply.output).decode(), error=not reply.ok)


@command(stream=True)
@click.argument("spec", type=FILE)
@click.option("--out", type=FILE, required=True, help="Where the verdict and trajectory go.")
@click.option("--replace", is_flag=True, help="Write over an earlier episode's file.")
def serve(pm: Invocation, spec: Path, out: Path, replace: bool) -> None:
    """Offer one episode as an MCP server on stdin and stdout.

    The verdict and the trajectory are written when the agent finishes or disconnects.

    Example: pm episode serve tasks/triage-7-0000.json --out run.json
    """
    require_extra("mcp", "mcp", distribution="pm-episodes")
    specification = load_specification(spec)
    prepare_output(out, spec)
    # Clients start their servers again without asking, which must not erase a played episode.
    if out.exists() and not replace and _holds_work(out):
        remedy = "Choose another --out, or add --replace."
        raise Conflict("file_exists", f"{out}: is there already.", remedy, {"file": str(out)})
    with blaming(spec):
        service = _Service(open_pm_episode(specification), out)
    mcp.serve(
        "pm-episode",
        service.tools(),
        version=version("pm-episodes"),
        instructions=f"{service.briefing['task']}\n\nCall `{FINISH}` when you are done.",
        on_close=service.save,
        unlisted=service.call,
    )


def _holds_work(out: Path) -> bool:
    """Whether a file is anything but the record of a client that only looked at the tools."""
    try:
        return bool(load_record(out).steps)
    except Refusal:
        return True
