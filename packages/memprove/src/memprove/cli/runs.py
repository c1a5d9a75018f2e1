"""The commands that run tests."""

from pathlib import Path
from typing import Any

import click

import memprove
from memprove.cli.common import given, option, task_option, tell
from memprove.cli.main import REFUSED


@click.command(context_settings={"allow_interspersed_args": False})
@option("--test-format", help="pytest, unittest, cargo, go, node, jest, vitest or junit.")
@option("--test", is_flag=True, help="It is a test run; count from whichever summary it prints.")
@option("--test-cases", type=int, help="Your own count, for a runner whose output has none.")
@option("--report", "reports", multiple=True, metavar="GLOB", help="JUnit XML that it writes.")
@task_option
@click.argument("argv", nargs=-1, required=True)
def run(argv: tuple[str, ...], **options: Any) -> int:
    """Run a command, record the result as evidence, and exit as it did.

    Example: memprove run -- pytest -q
    """
    with memprove.open_workspace(create=False) as host:
        recorded = memprove.run(host, argv, cwd=Path.cwd(), **given(options))
    tell(recorded.summary())
    return recorded.exit


@click.command()
@task_option
def rerun(task: str | None) -> int:
    """Run the commands behind the stale facts, and reaffirm those that pass.

    Example: memprove rerun
    """
    with memprove.open_workspace(create=False) as host:
        done = memprove.rerun(host, task=task)
    for recorded in done.runs:
        tell(recorded.summary())
    if done.foreign:
        tell(f"this clone never recorded the commands of {done.foreign}: run them yourself")
    if done.unstarted:
        tell(f"the commands of {done.unstarted} could not start: check PATH and folder")
    tell(f"reaffirmed {done.reaffirmed or 'none'}; not verified: {done.unverified or 'none'}")
    return REFUSED if done.unverified else 0
