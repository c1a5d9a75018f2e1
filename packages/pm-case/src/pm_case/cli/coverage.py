"""`pm case coverage`."""

from pathlib import Path
from typing import Any

import click

from pm_case.cli.options import one_id, suite_id
from pm_case.operations.coverage import case_coverage
from pm_core.cli.binding import merge_input
from pm_core.cli.session import Invocation, command

NOT_PASSED = 1
_FEWEST_TOKENS_IN_A_ROW = 12


@command()
@suite_id
@click.option("--against", metavar="ID", help="An earlier suite: list what regressed or was fixed.")
@click.option("--limit", type=int, help="Rows in each list; by default as many as fit.")
@click.option(
    "--require-passed", is_flag=True, help="Exit 1 on a failure, a gap or a case not run."
)
@click.option("--html", type=Path, metavar="FILE", help="Also write it as one web page.")
def coverage(
    invocation: Invocation,
    id_argument: str | None,
    id_option: str | None,
    require_passed: bool,
    html: Path | None,
    **options: Any,
) -> None:
    """Report planned and executed coverage, the gaps, and the tuples that failures point to.

    Example: pm case coverage v2 --against v1 --require-passed
    """
    request = merge_input({"id": one_id(id_argument, id_option), **options}, None)
    request.setdefault("limit", invocation.host.budget // _FEWEST_TOKENS_IN_A_ROW)
    report = case_coverage(invocation.host, request)
    if html:
        from pm_case.views.pages import report_page
        from pm_core.ui import write_page

        write_page(html, report_page(invocation.host, request["id"], report.against))
    invocation.show(report)
    if require_passed and not report.passed:
        raise click.exceptions.Exit(NOT_PASSED)
