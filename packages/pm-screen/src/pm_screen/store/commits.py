"""Committing to the current screening of a review, and making the judgments that are committed."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeVar

from pm_core.host import Host
from pm_core.ledger import Change, Draft, View
from pm_core.refusal import Conflict, Refusal
from pm_core.result import Receipted
from pm_screen.model.judgments import Adjudication, Assessment, Finding, Judgment
from pm_screen.model.requests import SCOPE, ScreeningRequest
from pm_screen.rules.eligibility import Ballot, is_uncertain
from pm_screen.store.index import index_screening
from pm_screen.store.screening import (
    ADJUDICATION,
    ASSESSMENT,
    Member,
    Screening,
    generations,
    open_screening,
    under,
)


class Written(Receipted):
    scope: ClassVar[str] = SCOPE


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
        completeness = named.owner()["source_completeness"]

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
    return done.model_copy(update={"source_completeness": completeness})


def _holders(screening: Screening, op: str | None) -> Iterator[str]:
    view = screening.view
    line = generations(view, screening.review)
    return (each.id for each in line if op is not None and view.receipts(each.id, op))


def require_whole(screening: Screening, vector: list[Finding]) -> None:
    if [finding.criterion_id for finding in vector] != screening.protocol.criterion_ids:
        raise Refusal(
            "missing_criterion",
            "vector: must have exactly one row for each criterion of the protocol.",
            f"`pm screen protocol {screening.review}` lists them; answer `unknown` where unsure.",
            {"field": "vector"},
        )


def signature(host: Host) -> dict[str, str]:
    return {"recorder": host.author, "recorded_at": host.now()}


def assessment(
    screening: Screening, member: Member, previous: Assessment | None, **members: Any
) -> Assessment:
    """A slot's new assessment, in place of `previous`."""
    if previous:
        members["previous_digest"] = previous.assessment_digest
        members["second_look"] = previous.second_look or is_uncertain(screening.protocol, previous)
    pins = {
        "candidate": member.canonical_candidate_id,
        "protocol_digest": screening.head["protocol_digest"],
        "source_digest": member.source_digest,
    }
    return Assessment.sealed(members | pins)


def require_undisputed(screening: Screening, disputed: bool) -> None:
    if disputed:
        raise Conflict(
            "disputed",
            "Two clones filled one slot differently, and nobody has chosen. Nothing was written.",
            f"See both sides with `pm conflicts {screening.id}`, and keep one with `pm resolve`.",
        )


def adjudication(
    screening: Screening, candidate: str, ballot: Ballot, **members: Any
) -> Adjudication:
    require_undisputed(screening, ballot.disputed)
    pins = {"candidate": candidate, "assessment_digests": ballot.digests()}
    return Adjudication.sealed(members | pins)


def put(judgment: Judgment) -> Change:
    if isinstance(judgment, Assessment):
        return Change(ASSESSMENT, under(judgment.candidate, judgment.reviewer), judgment.stored())
    return Change(ADJUDICATION, judgment.candidate, judgment.stored())
