"""Paging through the executions that have been recorded."""

from typing import Annotated

from pydantic import Field

from pm_case.rules.standing import OUTCOME
from pm_case.storage import SuiteId, executions, load
from pm_core.host import Host
from pm_core.model import Digest, Flags, Frozen
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest


class OutcomesRequest(PageRequest):
    id: SuiteId
    case_id: Annotated[Digest | None, Flags("--case")] = Field(None, description="Of one case.")
    incomparable: bool = Field(False, description="Only those under another oracle than the first.")


class Execution(Frozen):
    execution_id: str
    case_id: str
    result: str
    comparable: bool
    observed_at: str
    recorder: str
    reason: str | None = None


class Executions(Page):
    rows: list[Execution]


@operation
def case_outcomes(host: Host, request: OutcomesRequest) -> Executions:
    """List the recorded executions, oldest first.

    Example: pm case outcomes suite --incomparable
    """
    with host.read() as view:
        item, suite = load(view, request.id)
        pager = Pager(request, item.revision)
        selection = executions(
            item,
            case_ids=[request.case_id] if request.case_id else None,
            oracles=sorted(suite.other_oracles) if request.incomparable else None,
        )
        # A group without tags selects nothing.
        found = all(selection.groups)
        marks = (
            view.index.select(selection, after=pager.after, limit=request.limit) if found else []
        )
        stored = suite.parts(OUTCOME, [mark.subject for mark in marks])
        rows = [
            Execution(
                comparable=outcome["oracle_digest"] == suite.oracle_digest,
                **{name: outcome[name] for name in outcome.keys() & Execution.model_fields.keys()},
            )
            for outcome in (stored[mark.subject] for mark in marks)
        ]
        return Executions(
            owner_id=item.id,
            revision=item.revision,
            rows=rows,
            **pager.page(view.index.count(selection) if found else 0, marks),
        )
