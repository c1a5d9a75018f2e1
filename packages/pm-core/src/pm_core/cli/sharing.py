"""The commands that exchange bundles, and the one that erases a value."""

import sys

import click

from pm_core.cli.session import Invocation, command

_MAX_STDIN_BYTES = 2**20
"""More than the longest value in any encoding, so that what is cut here is refused."""


@command()
@click.argument("folder", required=False)
def sync(pm: Invocation, folder: str | None) -> None:
    """Take in others' events, and write out ours as bundles.

    FOLDER is .agents/pm/sync, which you commit, or else the one that you joined.

    Example: pm sync
    """
    from pm_core.sync.sharing import sync_tracker

    pm.report(sync_tracker(folder, path=pm.pm_path, author=pm.author))


@command()
@click.argument("folder")
def join(pm: Invocation, folder: str) -> None:
    """Get the tracker that someone has synced to a shared folder.

    Example: pm join /mnt/team/review
    """
    from pm_core.sync.sharing import join_tracker

    pm.report(join_tracker(folder, path=pm.pm_path, author=pm.author))


@command()
@click.argument("value", default="-")
@click.option("--dry-run", is_flag=True, help="Say where it is, and erase nothing.")
def redact(pm: Invocation, value: str, dry_run: bool) -> None:
    """Erase a leaked value from the ledger and its history, for good.

    Without VALUE it is asked for or read from stdin, which keeps it out of the shell's history.

    Example: pm redact < leaked.txt
    """
    from pm_core.files import decode
    from pm_core.sync import erasing

    if value == "-" and sys.stdin.isatty():
        value = click.prompt("The value to erase", hide_input=True, err=True)
    elif value == "-":
        data = sys.stdin.buffer.read(_MAX_STDIN_BYTES)
        value = decode(data, "stdin").strip("\ufeff\r\n")
    pm.report(erasing.redact(pm.host, value, dry_run=dry_run))
