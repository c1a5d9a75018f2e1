"""`pm case export`."""

import click

from pm_case.cli.options import format_option
from pm_case.cli.output import print_table
from pm_case.formats.printing import Form
from pm_case.operations.listings import selected_cases
from pm_core.cli.session import Invocation, command


@command(stream=True)
@click.argument("id")
@format_option
def export(invocation: Invocation, id: str, form: Form | None) -> None:
    """Print every selected case with its id, for a harness to run.

    Example: pm case export suite --format github-matrix
    """
    cases = selected_cases(invocation.host, id)
    names, column = cases[0][1], "case_id"
    while column in names:
        column = f"pm_{column}"
    rows = ([case_id, *values.values()] for case_id, values in cases)
    print_table(invocation, [[column, *names], *rows], form)
