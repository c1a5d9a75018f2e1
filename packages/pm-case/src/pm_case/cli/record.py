"""`pm case record`."""

from pathlib import Path
from typing import Any

import click

from pm_case.cli.options import (
    fingerprint,
    fingerprint_options,
    one_id,
    op_option,
    revision_option,
    suite_id,
)
from pm_case.cli.output import show_warned
from pm_case.operations.recording import record_case_outcome
from pm_core.cli.binding import merge_input
from pm_core.cli.session import Invocation, command
from pm_core.refusal import invalid


@command()
@suite_id
@op_option
@revision_option
@click.option("--case", metavar="CASE_ID", help="The case of --result, or of a whole report.")
@click.option("--result", metavar="pass|fail|unresolved", help="One execution's result.")
@click.option("--reason", help="What was seen.")
@click.option("--junit", type=Path, multiple=True, metavar="PATH", help="A report, or a folder.")
@fingerprint_options("oracle", "A file or folder that decides pass or fail.")
@click.option(
    "--input", "text", metavar="JSON", help="A JSON object, or - for stdin: outcome or outcomes."
)
def record(
    invocation: Invocation,
    id_argument: str | None,
    id_option: str | None,
    case: str | None,
    result: str | None,
    reason: str | None,
    junit: tuple[Path, ...],
    oracle: tuple[Path, ...],
    oracle_name: str | None,
    oracle_digest: str | None,
    text: str | None,
    **options: Any,
) -> None:
    """Append reported outcomes of selected cases: one, a batch, or those in JUnit XML reports.

    With --junit, the key is by default made from the reports, so the same ones count once.

    Example: pm case record suite --op run-1 --case CASE_ID --result pass
    """
    options["id"] = one_id(id_argument, id_option)
    options["oracle_digest"] = fingerprint("oracle", oracle, oracle_name, oracle_digest)
    if junit and (text or result or reason):
        raise invalid(
            "junit", "cannot be combined with --input, --result or --reason.", "Give one."
        )
    if junit:
        _record_reports(invocation, merge_input(options, None), junit, case)
        return
    stated = {"case_id": case, "result": result, "reason": reason}
    options["outcome"] = merge_input(stated, None) or None
    invocation.run(record_case_outcome, merge_input(options, text))


def _record_reports(
    invocation: Invocation, request: dict[str, Any], paths: tuple[Path, ...], case: str | None
) -> None:
    from pm_case.formats.junit import read_reports
    from pm_case.rules.runs import outcomes_of
    from pm_case.storage import load
    from pm_digest import digest

    if "id" not in request:
        raise invalid("id", "is required.")
    with invocation.host.read() as view:
        selected = load(view, request["id"])[1].plan["case_ids"]
    reports = read_reports(paths, request["id"], selected, case)
    request["outcomes"] = outcomes_of(reports.tests)
    request.setdefault("op", f"junit-{digest([reports.digest, request])[:16]}")
    stray = f"{reports.stray_failures} failed tests name no case, so they are not recorded."
    recorded = record_case_outcome(invocation.host, request)
    show_warned(invocation, recorded, [stray] if reports.stray_failures else [])
