"""Revising a review's protocol or its duplicate decisions."""

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Change
from pm_core.model import Key
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_screen.model.plan import NewPlan
from pm_screen.model.protocol import Prose
from pm_screen.model.stored import Stage
from pm_screen.rules import merging
from pm_screen.rules.merging import Doubt
from pm_screen.store.freeze import Frame
from pm_screen.store.inheritance import Donor, last_holders
from pm_screen.store.reviews import all_at, at_stage
from pm_screen.store.screening import Screening
from pm_screen.store.succession import (
    Continued,
    SuccessionRequest,
    Successor,
    frame_of,
    replanned,
    succeed,
)

_BY_HAND = "a reviewer's decision"


class ReviseRequest(SuccessionRequest):
    protocol: NewPlan = None
    same: list[Key] = Field([], description="A doubtful pair that is one report.")
    different: list[Key] = Field([], description="A doubtful pair that is two reports.")
    merge: dict[Key, Key] = Field({}, description="DUPLICATE=KEPT: two entries that are one.")
    unmerge: list[Key] = Field([], description="An alias that is a candidate of its own.")
    stage: Stage | None = Field(None, description="The stage to revise, or to go back to.")
    reason: Prose | None = Field(None, description="Why, for the record.")

    @property
    def regroups(self) -> bool:
        return bool(self.same or self.different or self.merge or self.unmerge)


@operation
def revise_screening(host: Host, request: ReviseRequest) -> Continued:
    """Change the criteria, the reviewers or duplicate decisions, and keep the votes that hold.

    Duplicates belong to the title and abstract stage. After changing them from full text,
    `advance` again.

    Example:
      pm screen revise review --op after-pilot --protocol protocol.toml
      pm screen revise review --op pairs --same PAIR --different PAIR --unmerge ENTRY
    """

    def plan(current: Screening) -> Successor:
        base = at_stage(current, _stage_to_revise(request, current))
        frame = replanned(frame_of(base), request.protocol)
        donors = [Donor(base)]
        if request.regroups:
            frame = _regrouped(request, frame)
            parted = {*request.unmerge}
            free = [m for m in frame.members if m.entry_id in parted and not m.witness]
            donors += last_holders(all_at(base, "title_abstract"), free)
        changes = [Change("revision", "reason", request.reason)] if request.reason else []
        return Successor(frame, donors, changes=changes)

    return succeed(host, "revise", request, plan)


def _stage_to_revise(request: ReviseRequest, current: Screening) -> Stage:
    now = current.head["stage"]
    stage = request.stage or ("title_abstract" if request.regroups else now)
    if stage == "full_text" and (request.regroups or now != stage):
        remedy = "Leave out --stage; `pm screen advance` then takes a full-text protocol."
        raise invalid("stage", "this revision belongs to title_abstract.", remedy)
    if request.protocol and stage != now and not request.stage:
        remedy = "Make them two revisions, or add --stage title_abstract."
        raise invalid("protocol", "would change an earlier stage, as duplicates do.", remedy)
    if stage == now and not (request.protocol or request.regroups):
        raise invalid("input", "asks for no change.", "Give a protocol or a duplicate decision.")
    return stage


def _regrouped(request: ReviseRequest, frame: Frame) -> Frame:
    members = frame.members
    pairs, entries = {d.pair: d for d in frame.doubts}, {m.entry_id: m for m in members}
    entries = {m.canonical_candidate_id: m for m in members if not m.witness} | entries
    remedy = f"See `pm screen duplicates {request.id}`."
    for field in ("same", "different"):
        if not pairs.keys() >= set(getattr(request, field)):
            raise invalid(field, "names a pair that is not in doubt.", remedy)
    if set(request.same) & set(request.different):
        raise invalid("different", "names a pair that is also given as the same.")
    remedy = f"See `pm screen packet {request.id}`."
    if not entries.keys() >= {*request.merge, *request.merge.values()}:
        raise invalid("merge", "names an entry that the screening does not have.", remedy)
    if not all(name in entries and entries[name].witness for name in request.unmerge):
        raise invalid("unmerge", "names an entry that is not an alias.", remedy)
    distinct = [pairs.pop(name) for name in dict.fromkeys(request.different)]
    distinct += [Doubt(merging.representative(entries[n]), n, _BY_HAND) for n in request.unmerge]
    members = merging.part(members, request.unmerge)
    joins = [(entries[a].entry_id, entries[b].entry_id, _BY_HAND) for a, b in request.merge.items()]
    joins += [
        (d.second, d.first, f"{_BY_HAND}: {d.rule}") for d in map(pairs.__getitem__, request.same)
    ]
    return frame._replace(
        members=merging.join(members, joins),
        doubts=list(pairs.values()),
        distinct=[*distinct, *frame.distinct],
    )
