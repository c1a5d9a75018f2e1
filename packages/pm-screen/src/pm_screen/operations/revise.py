"""Moving a review to full text, and revising its protocol or its duplicate decisions."""

from typing import Annotated

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Change
from pm_core.model import Key
from pm_core.operation import operation
from pm_core.refusal import Conflict, invalid
from pm_screen.model.plan import Plan, Replan
from pm_screen.model.protocol import Prose
from pm_screen.rules import merging, tags
from pm_screen.rules.merging import Doubt
from pm_screen.store.freeze import Frame
from pm_screen.store.screening import DISTINCT, Member, Screening, Stage, latest
from pm_screen.store.succession import (
    Continued,
    Donor,
    SuccessionRequest,
    Successor,
    doubts_of,
    frame_of,
    homes_of,
    succeed,
)

_BY_HAND = "a reviewer's decision"

NewPlan = Annotated[Replan | None, Field(description="What changes in the protocol.")]


def replanned(frame: Frame, changes: Replan | None) -> Frame:
    if changes is None:
        return frame
    frozen = {name: value for name, value in frame._asdict().items() if name in Plan.model_fields}
    plan = changes.over(frozen | frame.protocol.model_dump())
    return frame._replace(
        question=plan.question,
        protocol=plan.protocol("protocol"),
        scope_description=plan.scope_description,
        declared_complete=plan.declared_complete,
    )


def at_stage(screening: Screening, stage: Stage) -> Screening:
    if found := latest(screening, stage):
        return found
    remedy = f"Run `pm screen advance {screening.review}` first."
    raise invalid("stage", "the review has not reached it.", remedy)


class AdvanceRequest(SuccessionRequest):
    protocol: NewPlan = None
    leave_unscreened: bool = Field(False, description="Go on although some records are pending.")


@operation
def advance_screening(host: Host, request: AdvanceRequest) -> Continued:
    """Begin the full-text stage, with the records that were included or marked maybe.

    Full-text votes from before a later search or a revision are carried.

    Example: pm screen advance review --op full-text
    """

    def plan(current: Screening) -> Successor:
        name = current.review
        if current.head["stage"] == "full_text":
            remedy = f"Continue with `pm screen next {name}`."
            raise Conflict("wrong_stage", "The review is already at full text.", remedy)
        _require_settled(current, request.leave_unscreened)
        advancing = {mark.subject for mark in current.select(tags.ADVANCING)}
        if not advancing:
            remedy = f"Nothing is left to do; `pm screen prisma {name}` gives the flow."
            raise Conflict("wrong_stage", "No record was included or marked maybe.", remedy)
        whole = frame_of(current)
        members = [m for m in whole.members if m.canonical_candidate_id in advancing]
        frame = whole._replace(members=[m for m in members if not m.witness], stage="full_text")
        donors = []
        if before := latest(current, "full_text"):
            frame = frame._replace(question=before.head["question"], protocol=before.protocol)
            donors.append(Donor(before, homes_of(members)))
        return Successor(replanned(frame, request.protocol), donors)

    return succeed(host, "advance", request, plan)


def _require_settled(screening: Screening, leave_unscreened: bool) -> None:
    name = screening.review
    if conflicts := screening.count(["conflict"]):
        remedy = f"Settle them through `pm screen conflicts {name}`."
        raise Conflict("unfinished", f"Candidates in conflict: {conflicts}.", remedy)
    if not leave_unscreened and (pending := screening.count(tags.of_disposition("pending"))):
        remedy = f"Screen them through `pm screen next {name}`, or add --leave-unscreened."
        raise Conflict("unfinished", f"Candidates that still lack votes: {pending}.", remedy)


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
        members, doubts, distinct = _regrouped(request, list(frame.members), doubts_of(base))
        distinct += doubts_of(base, DISTINCT)
        changes = [Change("revision", "reason", request.reason)] if request.reason else []
        frame = frame._replace(members=members)
        return Successor(frame, [Donor(base, homes_of(members))], doubts, distinct, changes)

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


def _regrouped(
    request: ReviseRequest, members: list[Member], doubts: list[Doubt]
) -> tuple[list[Member], list[Doubt], list[Doubt]]:
    """The members, the pairs still in doubt, and those now known to be distinct."""
    pairs, entries = {d.pair: d for d in doubts}, {m.entry_id: m for m in members}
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
    return merging.join(members, joins), list(pairs.values()), distinct
