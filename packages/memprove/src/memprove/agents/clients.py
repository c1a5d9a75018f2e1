"""`memprove init`: the session-start hook and the MCP server, in each client's settings."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec

from memprove.evidence.programs import shell_line
from memprove.workspace import CLIENT_SESSION, Workspace
from pm_core.clients import (
    Client,
    Edit,
    Server,
    allow_codex_writes,
    array,
    edit_settings,
    launcher,
    register_server,
)
from pm_core.clients.settings import Settings

PROJECT_VARIABLE = "MEMPROVE_WORKSPACE"
_HOOK_FILES: dict[Client, str] = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
_VARIABLES = (CLIENT_SESSION, "MEMPROVE_AGENT_NAME", "MEMPROVE_AGENT_ROLE")
_SECONDS = 10


def connect(workspace: Workspace, clients: Sequence[Client], *, dry_run: bool) -> list[Edit]:
    """Set up every client, or none if one's settings are refused."""
    root, program = workspace.root, launcher("memprove")
    server = Server("memprove", program, ["mcp", "serve"], _VARIABLES, PROJECT_VARIABLE)

    def set_up(dry_run: bool) -> list[Edit]:
        edits = []
        for client in dict.fromkeys(clients):
            hook, file = partial(_add_hook, client, program), root / _HOOK_FILES[client]
            edits.append(edit_settings(file, hook, within=root, dry_run=dry_run))
            if find_spec("mcp"):
                edits.append(register_server(client, root, server, dry_run=dry_run))
            if client == "codex":
                edits.append(allow_codex_writes(root, workspace.home, dry_run=dry_run))
        by_file: dict[str, Edit] = {}
        for edit in edits:
            if by_file.setdefault(edit.file, edit).outcome == "unchanged":
                by_file[edit.file] = edit
        return list(by_file.values())

    planned = set_up(dry_run=True)
    return planned if dry_run else set_up(dry_run=False)


def _add_hook(client: Client, program: str, settings: Settings) -> None:
    command = shell_line([program, "hook", "session-start", "--client", client])
    if client == "cursor":
        settings.setdefault("version", 1)
        entries = handlers = array(settings, "hooks", "sessionStart")
        new: object = {"command": command, "timeout": _SECONDS}
    else:
        entries = array(settings, "hooks", "SessionStart")
        groups = (entry for entry in entries if isinstance(entry, dict) and "hooks" in entry)
        handlers = [handler for group in groups for handler in array(group, "hooks")]
        timeout = _SECONDS * (1000 if client == "gemini" else 1)
        new = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    for handler in handlers:
        found = str(handler.get("command")) if isinstance(handler, dict) else ""
        if "memprove" in found and " hook session-start" in found:
            handler["command"] = command
            return
    entries.append(new)
