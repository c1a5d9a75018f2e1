"""`pm import`."""

from functools import partial
from pathlib import Path

import click

from pm_core.cli.session import Invocation, command, progress


@command("import")
@click.argument("path", type=Path)
def import_command(pm: Invocation, path: Path) -> None:
    """Move in from a tracker of the TypeScript pm, leaving its files as they are.

    Example: pm import .
    """
    from pm_core.importing.moving import import_tracker

    bar = partial(progress, "Importing")
    pm.report(import_tracker(path, path=pm.pm_path, author=pm.author, progress=bar))
