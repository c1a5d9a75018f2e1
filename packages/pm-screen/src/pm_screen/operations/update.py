"""Bringing more records into a review: a later search, or the union of several screenings."""

from typing import Annotated

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft, View
from pm_core.model import Flags, Name
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_screen.exchange.intake import Intake
from pm_screen.operations.create import Birth
from pm_screen.operations.import_records import Sourced, Step, unwatched
from pm_screen.operations.revise import NewPlan, at_stage, replanned
from pm_screen.rules.merging import Doubt, absorb
from pm_screen.store.index import index_screening
from pm_screen.store.screening import DISTINCT, Screening, open_screening
from pm_screen.store.succession import (
    Continued,
    Donor,
    SuccessionRequest,
    Successor,
    begin,
    doubts_of,
    frame_of,
    homes_of,
    succeed,
)


class UpdateRequest(Sourced, SuccessionRequest):
    pass


@operation
def update_screening(host: Host, request: UpdateRequest) -> Continued:
    """Add a later search. Earlier decisions stand, and only what is new or changed is queued.

    Example: pm screen update review --op search-2 --records pubmed-june.nbib
    """
    return add_search(host, request, None)


def add_search(
    host: Host, request: UpdateRequest, read: Intake | None, step: Step = unwatched
) -> Continued:
    gather = request.gather(read)

    def plan(current: Screening) -> Successor:
        base, taken = at_stage(current, "title_abstract"), gather(current.view)
        frame = frame_of(base)
        members, doubts, _ = absorb(frame.members, taken.members)
        frame = frame._replace(
            members=members,
            acquisition_refs=[*frame.acquisition_refs, *taken.acquisition_refs],
            searches=[*frame.searches, *taken.searches()],
        )
        donors = [Donor(base, homes_of(members))]
        step(1)
        doubts = [*doubts_of(base), *doubts]
        return Successor(frame, donors, doubts, doubts_of(base, DISTINCT), files=taken.files)

    continued = succeed(host, "update", request.naming(read), plan)
    step(2)
    return continued


class UnionRequest(Birth):
    screenings: Annotated[list[Name], Flags("--from")] = Field(
        min_length=2, description="A review to take in. The first gives the protocol."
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
        return begin(view, request.id, _union(parts, request))

    return host.commit(
        "screen.union", request, decide, Continued, item=request.id, index=index_screening
    )


def _union(parts: list[Screening], request: UnionRequest) -> Successor:
    frame, doubts = frame_of(parts[0]), doubts_of(parts[0])
    distinct = doubts_of(parts[0], DISTINCT)
    entry_ids = [{member.entry_id: member.entry_id for member in frame.members}]
    for part in parts[1:]:
        other, apart = frame_of(part), doubts_of(part, DISTINCT)
        members, found, renamed = absorb(
            frame.members, other.members, revisions=False, distinct=apart
        )
        names = {m.entry_id: renamed.get(m.entry_id, m.entry_id) for m in other.members}
        entry_ids.append(names)
        doubts += [*found, *(Doubt(names[a], names[b], rule) for a, b, rule in doubts_of(part))]
        distinct += [Doubt(names[a], names[b], rule) for a, b, rule in apart]
        frame = frame._replace(
            members=members,
            declared_complete=frame.declared_complete and other.declared_complete,
            acquisition_refs=[*frame.acquisition_refs, *other.acquisition_refs],
            searches=[*frame.searches, *other.searches],
        )
    homes = homes_of(frame.members)
    donors = [
        Donor(part, {old: homes[new] for old, new in names.items() if new in homes})
        for part, names in zip(parts, entry_ids, strict=True)
    ]
    return Successor(replanned(frame, request.protocol), donors, doubts, distinct)
