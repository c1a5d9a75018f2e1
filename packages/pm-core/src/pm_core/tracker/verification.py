"""Checking the whole ledger."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Indexer, View
from pm_core.ledger.audit import (
    STALE_INDEX,
    Finding,
    all_item_ids,
    audit_history,
    audit_index,
    audit_store,
    is_mentioned,
)
from pm_core.model import Argument, Name, Request
from pm_core.operation import operation
from pm_core.plugins import load_all, whole_index
from pm_core.refusal import Unavailable, damaged
from pm_core.result import Result

_REPORTED = 10


class VerifyRequest(Request):
    id: Annotated[Name | None, Argument()] = Field(None, description="Only this item.")


class Verified(Result):
    scope: ClassVar[str] = "tracker"

    valid: bool = True
    items: int
    events: int


@operation
def verify_ledger(host: Host, request: VerifyRequest) -> Verified:
    """Recompute every digest, replay all history, and compare it with the state and the index.

    Example: pm verify
    """
    plugins, faults = load_all()
    index = whole_index(plugins)
    with host.read() as view:
        if request.id:
            ids = [request.id if is_mentioned(view, request.id) else view.item(request.id).id]
            findings = []
        else:
            ids, findings = all_item_ids(view), list(audit_store(view))
        findings += [finding for name in ids for finding in _audit(view, name, index)]
        if findings:
            raise _failure(findings)
        events, revision = view.position()
        return Verified(
            owner_id=request.id,
            revision=view.item(request.id).revision if request.id else revision,
            items=len(ids),
            events=view.item(request.id).events if request.id else events,
            warnings=[refusal.message for refusal in faults.values()],
        )


def _audit(view: View, item_id: str, index: Indexer) -> Iterator[Finding]:
    view = View(view.session)  # a fresh one, so that memory does not grow with the tracker
    if findings := list(audit_history(view, item_id)):
        yield from findings
        return
    try:
        yield from audit_index(view, item_id, index)
    except Unavailable:
        yield Finding(item_id, None, "it depends on an item that cannot be read")
    except ValueError:  # an entry is not even JSON
        yield Finding(item_id, None, STALE_INDEX)


def _failure(findings: list[Finding]) -> Unavailable:
    refusal = damaged(f"{len(findings)} found, of which the first is that {findings[0].problem}")
    if all(finding.problem == STALE_INDEX for finding in findings):
        refusal.remedy = "History is intact. Run `pm reindex`."
    refusal.details["findings"] = [finding._asdict() for finding in findings[:_REPORTED]]
    return refusal


def reindex(host: Host) -> Verified:
    """Derive the index again from the state, then verify. Every owner must be installed."""
    plugins, _ = load_all()
    index = whole_index(plugins)
    with host.read() as view:
        owners = view.field_values("package")
    if missing := sorted(owners - plugins.keys()):
        raise Unavailable(
            "plugin_missing",
            f"The index holds items of plugins that are not available: {', '.join(missing)}.",
            "Install them with `pm package install`, then repeat the command.",
        )
    host.ledger.reindex(index)
    return verify_ledger(host)
