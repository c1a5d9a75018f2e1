"""Printing tables and receipts together with warnings that must be seen."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pm_core.cli.session import Invocation
from pm_core.text import inert

if TYPE_CHECKING:
    from pm_case.formats.printing import Form, Table
    from pm_case.operations.receipts import CaseReceipt


def print_table(
    invocation: Invocation, table: "Table", form: "Form | None", warnings: Iterable[str] = ()
) -> None:
    """Warnings come last, where a long table cannot scroll them away."""
    from pm_case.formats.printing import printed, respelling_warnings

    form = form or ("json" if invocation.json else "tsv")
    try:
        invocation.write(printed(table, form))
    finally:
        _to_stderr([*warnings, *respelling_warnings(table, form)])


def show_warned(invocation: Invocation, receipt: "CaseReceipt", warnings: list[str]) -> None:
    """Warnings go in the answer, or to stderr if its budget has no room for them."""
    longer = receipt.warned(warnings, invocation.host)
    invocation.show(longer)
    if longer is receipt:
        _to_stderr(warnings)


def _to_stderr(warnings: Iterable[str]) -> None:
    sys.stderr.writelines(f"warning: {inert(warning)}\n" for warning in warnings)
