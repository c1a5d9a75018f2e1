"""Adding a later search to a review."""

from pydantic import Field

from pm_core.host import Host
from pm_core.operation import operation
from pm_screen.exchange.intake import Intake
from pm_screen.model.population import require_room
from pm_screen.model.stored import Method
from pm_screen.operations.import_records import Sourced, Step, unwatched
from pm_screen.rules.merging import absorb
from pm_screen.store.inheritance import Donor
from pm_screen.store.reviews import at_stage
from pm_screen.store.screening import Screening
from pm_screen.store.succession import Continued, SuccessionRequest, Successor, frame_of, succeed


class UpdateRequest(Sourced, SuccessionRequest):
    method: Method | None = Field(None, description="How they were found, if not in a database.")


@operation
def update_screening(host: Host, request: UpdateRequest) -> Continued:
    """Add a later search. Earlier decisions stand, and only what is new or changed is queued.

    Example: pm screen update review --op search-2 --records pubmed-june.nbib
    """
    return add_search(host, request, None)


def add_search(
    host: Host, request: UpdateRequest, read: Intake | None, step: Step = unwatched
) -> Continued:
    request, gather = request.gather(read)

    def plan(current: Screening) -> Successor:
        base, taken = at_stage(current, "title_abstract"), gather(current.view)
        require_room(base.head["imported"] + len(taken.members))
        frame, arrivals, searches = frame_of(base), taken.members, taken.searches()
        if request.method:
            arrivals = [member._replace(method=request.method) for member in arrivals]
            searches = [search | {"method": request.method} for search in searches]
        members, doubts, _ = absorb(frame.members, arrivals)
        frame = frame._replace(
            members=members,
            acquisition_refs=[*frame.acquisition_refs, *taken.acquisition_refs],
            searches=[*frame.searches, *searches],
            doubts=[*frame.doubts, *doubts],
        )
        step(1)
        return Successor(frame, [Donor(base)], files=taken.files)

    continued = succeed(host, "update", request, plan)
    step(2)
    return continued
