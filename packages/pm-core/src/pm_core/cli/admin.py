"""The commands that act on files or print a stream, and so are not operations."""

from pathlib import Path

import click
import orjson

from pm_core import provision
from pm_core.cli.session import Invocation, command
from pm_core.clients import CLIENTS, Client


@command()
@click.argument("name", required=False)
@click.option("--defaults", is_flag=True, help="Ask nothing (it never does).")
@click.option(
    "--agent-guidance",
    type=click.Choice(["add", "skip"]),
    default="skip",
    show_default=True,
    help="Add a section to AGENTS.md, or renew it.",
)
@click.option("--no-merge-fence", is_flag=True, help="Write no .gitignore for the ledger.")
@click.option("--new-ledger", is_flag=True, help="Start empty if the tracker's ledger is missing.")
@click.option(
    "--client",
    "clients",
    type=click.Choice(CLIENTS),
    multiple=True,
    help="Register `pm mcp` with this agent, in the project's settings. May be repeated.",
)
def init(
    pm: Invocation,
    name: str | None,
    defaults: bool,
    agent_guidance: str,
    no_merge_fence: bool,
    new_ledger: bool,
    clients: tuple[Client, ...],
) -> None:
    """Make a tracker in this folder. Running it again keeps everything.

    Example: pm init demo --agent-guidance add
    """
    pm.report(
        provision.init_tracker(
            name,
            path=pm.pm_path,
            agent_guidance=agent_guidance == "add",
            merge_fence=not no_merge_fence,
            new_ledger=new_ledger,
            clients=clients,
        )
    )


@command(stream=True)
@click.argument("id")
@click.option("--at", metavar="REVISION", help="As it was at an earlier revision.")
@click.option("--kind", help="Only parts of this kind, such as field, link or comment.")
@click.option("--key", help="Only parts with this key.")
def export(pm: Invocation, id: str, at: str | None, kind: str | None, key: str | None) -> None:
    """Print an item's fields and parts whole, as JSON Lines.

    Example: pm export login --kind comment
    """
    from pm_core.model import parse
    from pm_core.tracker.details import ExportRequest, whole_parts

    request = parse(ExportRequest, {"id": id, "at": at, "kind": kind, "key": key})
    with pm.host.read() as view:
        pm.write(orjson.dumps(part._asdict()) + b"\n" for part in whole_parts(view, request))


@command()
@click.argument("file", type=Path)
def backup(pm: Invocation, file: Path) -> None:
    """Copy the ledger to a new file, while others go on writing.

    Example: pm backup ledger-copy.db
    """
    pm.report(provision.backup(pm.host, file))


@command()
@click.argument("file", type=Path)
def restore(pm: Invocation, file: Path) -> None:
    """Put a backup in place of the ledger, which is set aside.

    Example: pm restore ledger-copy.db
    """
    pm.report(provision.restore(file, path=pm.pm_path))


@command()
def reindex(pm: Invocation) -> None:
    """Derive the lists, counts and search index again, then verify.

    Example: pm reindex
    """
    from pm_core.tracker import verification

    pm.report(verification.reindex(pm.host))


@command(stream=True)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(pm: Invocation, shell: str) -> None:
    """Print the script that completes commands, options and item ids.

    Example: eval "$(pm completion bash)"
    """
    from click.shell_completion import shell_complete

    group = click.get_current_context().find_root().command
    shell_complete(group, {}, "pm", "_PM_COMPLETE", f"{shell}_source")
