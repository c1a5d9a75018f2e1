"""Learning which unread records to offer first. The order is recorded; it decides nothing."""

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Change, Draft, Selection
from pm_core.model import Name, OpKey
from pm_core.operation import operation
from pm_screen import ranking
from pm_screen.model.requests import ScreeningRequest, Written
from pm_screen.operations.report import stopping_now
from pm_screen.rules import tags
from pm_screen.rules.eligibility import derive_eligibility
from pm_screen.store import commits
from pm_screen.store.reviews import open_screening
from pm_screen.store.screening import RANKING, Screening

_KEPT = 500


class RankRequest(ScreeningRequest):
    reviewer: Name | None = Field(None, description="Whose queue, if there is more than one.")
    op: OpKey | None = None


class Ranked(Written):
    reviewer: str
    learned_from: int
    ordered: int


@operation
def rank_screening(host: Host, request: RankRequest) -> Ranked:
    """Learn from the decisions so far which records `next --order relevant` offers first.

    The `next` command runs this in the background whenever the order has aged.

    Example: pm screen rank review
    """
    with host.read() as view:
        trained = open_screening(view, request.id)
        reviewer = trained.slot(request.reviewer)
        labels = _labels(trained, reviewer)
        members = [member for member in trained.members() if not member.witness]
        criteria = (c.text for c in trained.protocol.criteria if c.kind == "inclusion")
        stopping = stopping_now(trained)
        aim = trained.head["question"], " ".join(criteria)
    # The protocol counts as one relevant record, so that there is an order before any vote.
    order = ranking.rank(
        [*((member.title, member.record.get("abstract", "")) for member in members), aim],
        [*(labels.get(member.canonical_candidate_id) for member in members), True],
    )
    names = [members[position].canonical_candidate_id for position in order[:_KEPT]]
    good_until = len(labels) + min(ranking.fresh_for(len(labels)), _KEPT // 4)
    learned = {"order": names, "learned_from": len(labels), "good_until": good_until}
    learned["stopping"] = stopping.model_dump() | {"p": str(stopping.p)}  # a ledger has no floats

    def decide(screening: Screening) -> Draft:
        change = Change(RANKING, screening.slot(reviewer), learned)
        counts = {"learned_from": len(labels), "ordered": len(names)}
        return Draft(screening.id, [change], {"reviewer": reviewer, **counts})

    return commits.commit(host, "rank", request, decide, Ranked)


def _labels(screening: Screening, reviewer: str) -> dict[str, bool]:
    """What is settled, and the reviewer's own votes. Others' hidden votes teach it nothing."""
    labels: dict[str, bool] = {}
    for tag in (tags.RELEVANT, tags.IRRELEVANT):
        read = screening.view.index.select(Selection(tags.reading_scope(screening.id), [[tag]]))
        labels |= {mark.subject: tag == tags.RELEVANT for mark in read}
    for name, ballot in screening.ballots(
        [m.subject for m in screening.select(["pending"])]
    ).items():
        if own := ballot.assessments.get(reviewer):
            verdict = derive_eligibility(screening.protocol, own.vector).disposition
            labels[name] = verdict != "excluded"
    return labels
