"""The commands for whole Tasks and for the ledger that holds them."""

from typing import Any

import click

import memprove
from memprove.cli.common import Group, answer, call, op_option, option, task_option
from memprove.cli.main import DAMAGED


@click.group(cls=Group)
def task() -> None:
    """List Tasks and change their state."""


@task.command("list")
@option("--limit", type=int, help="Rows on a page, 1 to 100 [default: 20].")
@option("--cursor", help="The last page's next_cursor.")
def list_tasks(**options: Any) -> None:
    """List the project's Tasks.

    Example: memprove task list
    """
    answer(call("list_tasks", options))


@task.command()
@option("--to", required=True, help="in_progress, blocked, completed or cancelled.")
@task_option
@op_option
def transition(**options: Any) -> None:
    """Move the Task to another state. Only a blocked Task can be cancelled.

    Example: memprove task transition --to blocked
    """
    answer(call("transition", options))


@task.command()
@option("--evidence", multiple=True, metavar="RUN", help="[default: all runs of this content]")
@task_option
@op_option
def complete(**options: Any) -> None:
    """Complete the Task, if tests pass on the present content and no fact is stale.

    Example: memprove task complete
    """
    answer(call("complete", options))


@click.group(cls=Group)
def ledger() -> None:
    """The project's ledger."""


@ledger.command()
def verify() -> int:
    """Recompute every record. Exits 5 if one does not.

    Example: memprove ledger verify
    """
    result = call("verify_ledger", {})
    answer(result)
    return 0 if result.valid else DAMAGED


@click.command()
@click.argument("folder", type=click.Path(file_okay=False))
@task_option
def sync(folder: str, task: str | None) -> None:
    """Share the Task through a folder, without captured output, and take in what is there.

    Example: memprove sync ../shared-memory
    """
    with memprove.open_workspace() as host:
        answer(memprove.sync(host, folder, task=task))
