"""What every page of a review shares."""

from typing import Any

from pm_core.host import Host
from pm_core.ui import WebPage
from pm_screen.model.protocol import MAX_CRITERIA, MAX_PROSE, Criterion
from pm_screen.operations.protocol import ProtocolPage, screening_protocol


def exclusion_reason(criterion: Criterion) -> str:
    verb = "Not met" if criterion.kind == "inclusion" else "Met"
    return f"{verb}: {criterion.text}"[:MAX_PROSE]


def whole_protocol(host: Host, review: str) -> ProtocolPage:
    return screening_protocol(host, id=review, limit=MAX_CRITERIA)


def review_page(host: Host, review: str, view: str, **values: Any) -> WebPage:
    """A page under the review's question and tabs."""
    protocol = whole_protocol(host, review)
    shared = {
        "id": review,
        "view": view,
        "protocol": protocol,
        "criteria": {criterion.criterion_id: criterion for criterion in protocol.rows},
    }
    return WebPage(f"pm_screen.views:{view}.html", protocol.question, shared | values)
