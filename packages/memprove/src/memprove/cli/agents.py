"""The commands that connect agent clients."""

import os
from pathlib import Path
from typing import Any

import click

import memprove
from memprove.cli.common import (
    Group,
    emit,
    option,
    show,
    tell,
)

CLIENTS = click.Choice(["claude", "codex", "gemini", "cursor"])


@click.command()
@option("--client", "clients", multiple=True, type=CLIENTS, default=["claude"], show_default=True)
@option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def init(clients: tuple[Any, ...], dry_run: bool) -> None:
    """Add the session-start hook, and the MCP server if installed, to a client's settings.

    Example: memprove init --client claude --client codex
    """
    from memprove.agents.clients import connect
    from memprove.workspace import find_workspace

    edits = connect(find_workspace(Path.cwd().resolve()), clients, dry_run=dry_run)
    if not dry_run:
        memprove.open_workspace().close()  # a sandbox can only be given a folder that exists
    show({"dry_run": dry_run, "files": [edit.model_dump() for edit in edits]})
    if "codex" in clients:
        tell("trust the project in Codex, and approve the hook in /hooks.")


@click.group(cls=Group)
def hook() -> None:
    """What agent clients call."""


@hook.command()
@option("--client", type=CLIENTS, default="claude", show_default=True)
def session_start(client: str) -> None:
    """Answer a client's session-start event with the Pack. Always exits 0.

    Example: echo '{}' | memprove hook session-start --client codex
    """
    from memprove.agents.hook import session_start

    try:
        emit(session_start(client))
    finally:
        os._exit(0)  # without waiting for a worker that missed the deadline


@click.group(cls=Group)
def mcp() -> None:
    """The Model Context Protocol."""


@mcp.command()
def serve() -> None:
    """Serve the operations as MCP tools, on stdin and stdout.

    Example: memprove mcp serve
    """
    from memprove.agents.clients import PROJECT_VARIABLE
    from memprove.agents.server import serve
    from pm_core.extras import require_extra

    require_extra("mcp", "mcp", distribution="memprove")
    serve(os.environ.get(PROJECT_VARIABLE) or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
