"""Continuing a review. A frozen screening never changes, so each step freezes a successor."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Change, Draft, View
from pm_core.model import OpKey, Revision
from pm_screen.model.plan import Plan, Replan
from pm_screen.model.requests import ScreeningRequest
from pm_screen.model.stored import Member, Stage
from pm_screen.rules.merging import Doubt
from pm_screen.store import commits
from pm_screen.store.freeze import Created, Frame, freeze
from pm_screen.store.inheritance import Donor, Inheritance
from pm_screen.store.reviews import successor_ids
from pm_screen.store.screening import DISTINCT, DOUBT, Screening


class SuccessionRequest(ScreeningRequest):
    op: OpKey
    revision: Revision | None = None


class Continued(Created):
    stage: Stage
    votes_carried: int
    votes_left: int = Field(description="Those that no longer hold. They stay where they were.")


class Successor(NamedTuple):
    frame: Frame
    donors: Sequence[Donor]
    aliases: Sequence[Member] = ()
    """Those that the frame leaves out, although votes on them count."""
    changes: Sequence[Change] = ()
    files: Sequence[dict[str, Any]] = ()


def frame_of(screening: Screening, members: Sequence[Member] | None = None) -> Frame:
    """What a screening froze, with its own members or with these and no pairs."""
    head = screening.head
    frame = Frame(
        head["question"],
        screening.protocol,
        head["scope_description"],
        head["declared_complete"],
        head["acquisition_refs"],
        screening.members() if members is None else members,
        head["searches"],
        head["stage"],
    )
    if members is not None:
        return frame
    return frame._replace(doubts=_pairs(screening, DOUBT), distinct=_pairs(screening, DISTINCT))


def _pairs(screening: Screening, kind: str) -> list[Doubt]:
    parts = screening.view.parts(screening.item, kind)
    return [Doubt(*map(part.value.get, Doubt._fields)) for part in parts]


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


def begin(view: View, item_id: str, successor: Successor, **fields: str) -> Draft:
    """The draft of a screening with the votes that it inherits."""
    frame, donors, aliases, changes, files = successor
    inheritance = Inheritance(donors, [*frame.members, *aliases], frame.protocol)
    related = [donor.screening.id for donor in donors]
    draft = freeze(
        view, item_id, frame, files=files, related=related, votes=inheritance.votes, **fields
    )
    carried, left = inheritance.carried, len(inheritance.left)
    votes = {"stage": frame.stage, "votes_carried": carried, "votes_left": left}
    return Draft(item_id, [*draft.changes, *changes], {**draft.result, **votes})


def succeed(
    host: Host, action: str, request: SuccessionRequest, plan: Callable[[Screening], Successor]
) -> Continued:
    """Freeze what `plan` makes of a review's latest screening, as its next one."""

    def decide(latest: Screening) -> Draft:
        latest.item.require_revision(request.revision)
        successor = plan(latest)
        predecessor = {"item_id": latest.id, "item_hash": latest.item.revision}
        successor = successor._replace(frame=successor.frame._replace(predecessor=predecessor))
        return begin(latest.view, _next_id(latest), successor, review=latest.review)

    return commits.commit(host, action, request, decide, Continued, writes_to=_next_id)


def _next_id(screening: Screening) -> str:
    return next(name for name in successor_ids(screening.review) if not screening.view.find(name))
