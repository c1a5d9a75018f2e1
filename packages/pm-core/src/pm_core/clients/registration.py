"""Where each client keeps a project's MCP servers, and what Codex's sandbox may write."""

import os
import shutil
import sys
import sysconfig
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from pm_core.clients.settings import Edit, Settings, array, edit_settings, table

Client = Literal["claude", "codex", "gemini", "cursor"]
CLIENTS: tuple[Client, ...] = get_args(Client)

_SERVERS: dict[Client, tuple[str, str]] = {
    "claude": (".mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
}
_WRITABLE_ROOTS = ("sandbox_workspace_write", "writable_roots")


class Server(NamedTuple):
    """A stdio MCP server."""

    name: str
    command: str
    args: Sequence[str]
    variables: Sequence[str] = ()
    """The environment variables that it reads. Codex passes on only those that are named."""
    project_variable: str | None = None
    """The variable by which it is told the project. Cursor may start it in any folder."""


def launcher(program: str) -> str:
    """How a client starts one of this installation's programs.

    That is its bare name, which suits a committed file, if PATH leads to it without the help of
    an activated virtualenv, which the client may lack. Otherwise it is its whole path.
    """
    own = shutil.which(program, path=sysconfig.get_path("scripts"))
    found = shutil.which(program)
    if own is None:
        return program
    activated = found == own and sys.prefix != sys.base_prefix
    return program if found and os.path.samefile(found, own) and not activated else own


def register_server(
    client: Client, project: Path, server: Server, *, dry_run: bool = False
) -> Edit:
    """Add a server to a client's settings for one project, keeping what the user added to it."""
    file, key = _SERVERS[client]

    def register(settings: Settings) -> None:
        entry = table(settings, key, server.name)
        entry["command"] = server.command
        arguments = array(entry, "args")
        if arguments[: len(server.args)] != list(server.args):
            entry["args"] = list(server.args)
        if client == "codex" and server.variables:
            _extend(array(entry, "env_vars"), server.variables)
        if client == "cursor" and server.project_variable:
            table(entry, "env").setdefault(server.project_variable, "${workspaceFolder}")

    return edit_settings(project / file, register, within=project, dry_run=dry_run)


def allow_codex_writes(project: Path, folder: Path, *, dry_run: bool = False) -> Edit:
    """Make a folder writable from Codex's sandbox, which keeps `.git` and `.agents` read-only."""

    def allow(settings: Settings) -> None:
        roots = array(settings, *_WRITABLE_ROOTS)
        # A project's list replaces the user's, so a new one starts as a copy of it.
        _extend(roots, [*([] if roots else _users_writable_roots()), str(folder.resolve())])

    return edit_settings(project / _SERVERS["codex"][0], allow, within=project, dry_run=dry_run)


def _users_writable_roots() -> list[str]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    try:
        roots = array(tomllib.loads((home / "config.toml").read_text("utf-8")), *_WRITABLE_ROOTS)
    except (OSError, ValueError, RecursionError):
        return []
    return [root if root.startswith("~") else str(home / root) for root in map(str, roots)]


def _extend(members: list[str], wanted: Sequence[str]) -> None:
    for member in wanted:
        if member not in members:
            members.append(member)
