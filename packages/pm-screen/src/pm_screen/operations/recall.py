"""The recall curve: how many relevant records had been found after reading how many."""

from itertools import accumulate

from pm_core.host import Host
from pm_core.ledger import Selection
from pm_core.operation import operation
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.rules import tags
from pm_screen.store.reviews import open_screening
from pm_screen.store.screening import Screening

_POINTS = 200


class RecallRequest(ScreeningRequest):
    pass


class Recall(ScreeningResult):
    """A record counts as read once its votes are in, and as relevant unless it is excluded."""

    read: int
    relevant: int
    points: list[tuple[int, int]]


def reading_order(screening: Screening) -> list[bool]:
    """Whether each record read was relevant. Within one batch, the relevant come last."""
    scope, index = tags.reading_scope(screening.id), screening.view.index
    read = sorted(
        (mark.rank, tag == tags.RELEVANT)
        for tag in (tags.RELEVANT, tags.IRRELEVANT)
        for mark in index.select(Selection(scope, [[tag]]))
    )
    return [relevant for _, relevant in read]


@operation
def screening_recall(host: Host, request: RecallRequest) -> Recall:
    """Count the relevant records found against the records read, at up to 200 points."""
    with host.read() as view:
        screening = open_screening(view, request.id)
        curve = list(enumerate(accumulate(reading_order(screening), initial=0)))
        read, relevant = curve[-1]
        points = [*curve[: -1 : read // _POINTS + 1], curve[-1]]
        return Recall(**screening.owner(), read=read, relevant=relevant, points=points)
