"""The tree of commands. Each parses its options, calls the Python API and prints the answer."""

import click

from memprove.cli import agents, claims, reading, runs, sessions, tasks
from memprove.cli.common import Group


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="memprove")
def root() -> None:
    """Task memory whose facts are bound to test evidence.

    Start with `memprove begin --new-task TITLE`, and resume with `memprove resume --pack`.
    """


for command in (
    *(sessions.begin, sessions.end, sessions.session),
    *(runs.run, runs.rerun),
    *(claims.checkpoint, claims.decide),
    reading.resume,
    *(tasks.task, tasks.ledger, tasks.sync),
    *(agents.init, agents.hook, agents.mcp),
):
    root.add_command(command)
