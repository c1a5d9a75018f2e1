"""The commands that begin and end Sessions."""

from typing import Any

import click

from memprove.cli.common import Group, answer, call, op_option, option, task_option


@click.command()
@option("--new-task", metavar="TITLE", help="Create a Task.")
@option("--description", help="More about the new Task.")
@task_option
@option("--agent-name", help="Who you are [env: MEMPROVE_AGENT_NAME]")
@option("--agent-role", help="orchestrator, sub_agent or human [env: MEMPROVE_AGENT_ROLE]")
@option("--parent-session", help="The Session that dispatched you [env: MEMPROVE_PARENT_SESSION]")
@option("--takeover", is_flag=True, help="Abandon a dead predecessor's Session first.")
@op_option
def begin(**options: Any) -> None:
    """Begin a Session.

    Example: memprove begin --new-task "Fix the header parser"
    """
    answer(call("begin", options))


@click.command()
@option("--abandoned", is_flag=True, help="The work was left unfinished.")
@option("--reason", help="Why it ends.")
@op_option
def end(**options: Any) -> None:
    """End your Session.

    Example: memprove end
    """
    answer(call("end", options))


@click.group(cls=Group)
def session() -> None:
    """Other agents' Sessions."""


@session.command("end")
@click.argument("session", metavar="ID")
@option("--abandoned", is_flag=True, help="Required unless it is your own.")
@option("--reason", help="Why it ends.")
@task_option
@op_option
def end_session(**options: Any) -> None:
    """End a Session, by its number or id.

    Example: memprove session end 2 --abandoned --reason "Its process was killed"
    """
    answer(call("end", options))
