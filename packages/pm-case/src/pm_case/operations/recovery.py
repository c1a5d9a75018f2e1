"""Finding out, after an interruption, whether a write was committed."""

from typing import Any, Literal

from pm_case.storage import SuiteId
from pm_core.host import Host
from pm_core.model import OpKey, Request
from pm_core.operation import operation
from pm_core.refusal import Unavailable
from pm_core.result import Result
from pm_digest import digest


class RecoverRequest(Request):
    id: SuiteId
    op: OpKey


class Recovery(Result):
    """`receipt` holds what the write first answered. `revision` is the suite's now."""

    outcome: Literal["committed", "not_committed", "outcome_unknown"]
    operation_id: str
    receipt: dict[str, Any] | None = None
    remedy: str | None = None


@operation
def recover_case_operation(host: Host, request: RecoverRequest) -> Recovery:
    """Say whether the write under an operation key was committed.

    Example: pm case recover suite --op run-1
    """
    known: dict[str, Any] = {"owner_id": request.id, "operation_id": request.op}
    try:
        with host.read() as view:
            item, events = view.find(request.id), view.receipts(request.id, request.op)
    except Unavailable as refusal:
        remedy = f"{refusal.message} {refusal.remedy} Then ask again, and keep the key."
        return Recovery(outcome="outcome_unknown", remedy=remedy, **known)
    known["revision"] = item.revision if item else None
    if not events:
        remedy = "Repeat the original request under the same key."
        return Recovery(outcome="not_committed", remedy=remedy, **known)
    event = events[0]
    receipt = {
        "operation_id": event.op,
        "committed_revision": event.digest,
        "request_digest": event.request,
        "result_digest": digest(event.result),
        **event.result,
    }
    return Recovery(outcome="committed", receipt=receipt, **known)
