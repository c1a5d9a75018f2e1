"""Continuing a review. A frozen screening never changes, so each step freezes a successor."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Change, Draft, View
from pm_core.model import OpKey, Revision
from pm_screen.model.judgments import Assessment
from pm_screen.model.requests import ScreeningRequest
from pm_screen.rules.carrying import Earlier, carry
from pm_screen.rules.merging import Doubt, open_doubts
from pm_screen.store import commits
from pm_screen.store.freeze import Created, Frame, freeze
from pm_screen.store.screening import (
    DISTINCT,
    DOUBT,
    EARLIER_VERSION,
    Member,
    Screening,
    Stage,
    successor_ids,
)


class SuccessionRequest(ScreeningRequest):
    op: OpKey
    revision: Revision | None = None


class Continued(Created):
    stage: Stage
    votes_carried: int
    votes_left: int = Field(description="Those that no longer hold. They stay where they were.")


class Donor(NamedTuple):
    """An earlier screening, and which candidate each of its entries now belongs to."""

    screening: Screening
    homes: Mapping[str, str]


class Successor(NamedTuple):
    frame: Frame
    donors: Sequence[Donor]
    doubts: Sequence[Doubt] = ()
    distinct: Sequence[Doubt] = ()
    """The pairs that someone has said are two reports."""
    changes: Sequence[Change] = ()
    files: Sequence[dict[str, Any]] = ()


def frame_of(screening: Screening) -> Frame:
    head = screening.head
    return Frame(
        head["question"],
        screening.protocol,
        head["scope_description"],
        head["declared_complete"],
        head["acquisition_refs"],
        screening.members(),
        head["searches"],
        head["stage"],
    )


def doubts_of(screening: Screening, kind: str = DOUBT) -> list[Doubt]:
    parts = screening.view.parts(screening.item, kind)
    return [Doubt(*map(part.value.get, Doubt._fields)) for part in parts]


def homes_of(members: Sequence[Member]) -> dict[str, str]:
    """Each entry's candidate, but for entries whose text has been replaced."""
    return {
        member.entry_id: member.canonical_candidate_id
        for member in members
        if (member.witness or {}).get("rule") != EARLIER_VERSION
    }


def begin(view: View, item_id: str, successor: Successor, **fields: str) -> Draft:
    """The draft of a screening, with its doubtful pairs and the votes that it inherits."""
    frame = successor.frame
    related = [donor.screening.id for donor in successor.donors]
    draft = freeze(view, item_id, frame, related=related, **fields)
    doubts = _queued(successor) if successor.doubts else []
    settled = {each.pair: each._asdict() for each in successor.distinct}
    changes = [*draft.changes, *successor.changes, *doubts]
    changes += [Change(DISTINCT, pair, value) for pair, value in settled.items()]
    result: dict[str, Any] = {
        **draft.result,
        "doubtful_pairs": len(doubts),
        "files": list(successor.files),
    }
    if not fields and not successor.donors:
        return Draft(item_id, changes, result)
    ballots, cast = _inheritance(successor.donors)
    carried = 0
    for member in frame.members:
        if not member.witness and (earlier := ballots.get(member.canonical_candidate_id)):
            pins = {
                "candidate": member.canonical_candidate_id,
                "protocol_digest": str(draft.result["protocol_digest"]),
                "source_digest": member.source_digest,
            }
            for judgment in carry(earlier, frame.protocol, pins):
                changes.append(commits.put(judgment))
                carried += isinstance(judgment, Assessment)
    votes = {"stage": frame.stage, "votes_carried": carried, "votes_left": cast - carried}
    return Draft(item_id, changes, {**result, **votes})


def _queued(successor: Successor) -> list[Change]:
    members = successor.frame.members
    home = {member.entry_id: member.canonical_candidate_id for member in members}
    return [
        Change(DOUBT, each.pair, each._asdict() | {"candidates": [home[n] for n in each[:2]]})
        for each in open_doubts(members, successor.doubts, successor.distinct)
    ]


def _inheritance(donors: Sequence[Donor]) -> tuple[dict[str, list[Earlier]], int]:
    """The earlier ballots of each candidate, and how many votes were cast in all."""
    earlier, cast = defaultdict(list), 0
    for screening, homes in donors:
        commits.require_undisputed(screening, bool(screening.disputed))
        ballots = screening.all_ballots()
        for name, member in screening.candidates(list(ballots)).items():
            cast += len(ballots[name].assessments)
            if member.entry_id in homes:
                earlier[homes[member.entry_id]].append(Earlier(screening.protocol, ballots[name]))
    return earlier, cast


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
