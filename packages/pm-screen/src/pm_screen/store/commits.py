"""Committing to the current screening of a review."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from pm_core.host import Host
from pm_core.ledger import Draft, View
from pm_core.refusal import Conflict
from pm_screen.model.requests import ScreeningRequest, Written, completeness
from pm_screen.store.index import index_screening
from pm_screen.store.reviews import generations, open_screening
from pm_screen.store.screening import Screening

Answer = TypeVar("Answer", bound=Written)


def commit(
    host: Host,
    action: str,
    request: ScreeningRequest,
    decide: Callable[[Screening], Draft],
    answer: type[Answer],
    *,
    writes_to: Callable[[Screening], str] = lambda screening: screening.id,
) -> Answer:
    """Write what `decide` drafts from the review's current screening.

    An operation key is unique in the whole review, so a retry finds its receipt even after
    the review has moved on to a successor.
    """
    with host.read() as view:
        named = open_screening(view, request.id)
        item = next(_holders(named, getattr(request, "op", None)), None) or writes_to(named)
        declared = completeness(named.head["declared_complete"])

    def guarded(view: View) -> Draft:
        screening = generations(view, named.review)[-1]
        if screening.id != named.id:
            raise Conflict(
                "superseded",
                "id: that screening has a successor, and no longer changes. Nothing was written.",
                f"Reread the review as `{named.review}`, which always means its latest screening.",
                {"successor": screening.id},
            )
        return decide(screening)

    done = host.commit(
        f"screen.{action}", request, guarded, answer, item=item, index=index_screening
    )
    return done.model_copy(update={"source_completeness": declared})


def _holders(screening: Screening, op: str | None) -> Iterator[str]:
    view = screening.view
    line = generations(view, screening.review)
    return (each.id for each in line if op is not None and view.receipts(each.id, op))
