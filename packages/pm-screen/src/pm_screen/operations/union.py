"""Beginning a review from the records and the votes of several others."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft, View
from pm_core.model import Flags, Name
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_screen.model.plan import NewPlan
from pm_screen.model.population import require_room
from pm_screen.model.requests import Birth
from pm_screen.rules.merging import Doubt, absorb
from pm_screen.store.index import index_screening
from pm_screen.store.inheritance import Donor
from pm_screen.store.reviews import at_stage, open_screening
from pm_screen.store.screening import Screening
from pm_screen.store.succession import Continued, Successor, begin, frame_of, replanned

MAX_REVIEWS = 32
"""Each is compared with all before it."""


class UnionRequest(Birth):
    screenings: Annotated[list[Name], Flags("--from")] = Field(
        min_length=2,
        max_length=MAX_REVIEWS,
        description="A review to take in. The first gives the protocol.",
    )
    protocol: NewPlan = None


@operation
def unite_screenings(host: Host, request: UnionRequest) -> Continued:
    """Begin a review from the deduplicated records and the votes of several others.

    It takes their title and abstract stages. Where one reviewer voted both ways on the same
    record, that vote is asked for again.

    Example: pm screen union --id all --op birth --from trials --from registries
    """

    def decide(view: View) -> Draft:
        named = (open_screening(view, name, "screenings") for name in request.screenings)
        parts = [at_stage(screening, "title_abstract") for screening in named]
        if len({part.id for part in parts}) < len(parts):
            raise invalid("screenings", "names one review twice.")
        require_room(sum(part.head["imported"] for part in parts))
        return begin(view, request.id, _union(parts, request))

    return host.commit(
        "screen.union", request, decide, Continued, item=request.id, index=index_screening
    )


def _union(parts: list[Screening], request: UnionRequest) -> Successor:
    frame, donors = frame_of(parts[0]), [Donor(parts[0])]
    for part in parts[1:]:
        other = frame_of(part)
        members, found, renamed = absorb(
            frame.members, other.members, revisions=False, distinct=other.distinct
        )
        donors.append(Donor(part, renamed))
        frame = frame._replace(
            members=members,
            declared_complete=frame.declared_complete and other.declared_complete,
            acquisition_refs=[*frame.acquisition_refs, *other.acquisition_refs],
            searches=[*frame.searches, *other.searches],
            doubts=[*frame.doubts, *found, *_renamed(other.doubts, renamed)],
            distinct=[*frame.distinct, *_renamed(other.distinct, renamed)],
        )
    return Successor(replanned(frame, request.protocol), donors)


def _renamed(pairs: Iterable[Doubt], names: Mapping[str, str]) -> list[Doubt]:
    return [Doubt(names.get(a, a), names.get(b, b), rule) for a, b, rule in pairs]
