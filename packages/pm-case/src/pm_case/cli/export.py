"""`pm case export`."""

from typing import get_args

import click

from pm_case.formats.suites import Form, spelled
from pm_case.operations.listings import selected_cases
from pm_core.cli.session import Invocation, command


@command(stream=True)
@click.argument("id")
@click.option(
    "--format",
    "form",
    type=click.Choice(get_args(Form)),
    default="tsv",
    show_default=True,
)
def export(invocation: Invocation, id: str, form: Form) -> None:
    """Print every selected case with its id, for a harness to run.

    Example: pm case export suite --format github-matrix
    """
    cases = selected_cases(invocation.host, id)
    column = "case_id"
    while column in cases[0][1]:
        column = f"pm_{column}"
    rows = [[case_id, *values.values()] for case_id, values in cases]
    form = "json" if invocation.json and form == "tsv" else form
    invocation.write(spelled([column, *cases[0][1]], rows, form))
