"""The indexer: from each candidate's ballot to its tags."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import combinations

from pm_core.ledger import Change, Entry, Item, View
from pm_screen.model.protocol import Protocol
from pm_screen.rules import tags
from pm_screen.rules.eligibility import Ballot, derive_eligibility, needs_second_look, standing
from pm_screen.store.screening import ADJUDICATION, ASSESSMENT, CANDIDATE, Screening, candidate_of


def tags_of(protocol: Protocol, ballot: Ballot) -> list[str]:
    if not ballot.assessments:
        return [tags.UNREAD]
    disposition, reasons, not_retrieved = standing(protocol, ballot)
    listed: list[str] = [disposition, *[tags.NOT_RETRIEVED] * not_retrieved]
    listed += [f"{tags.PRIMARY} {reason}" for reason in reasons[:1]]
    listed += [f"{tags.REASON} {reason}" for reason in reasons]
    listed += [
        f"{tags.AGAIN} {reviewer}"
        for reviewer in ballot.assessments
        if needs_second_look(protocol, ballot, reviewer)
    ]
    if disposition == "pending":
        absent = (slot for slot in protocol.reviewer_slots if slot not in ballot.assessments)
        return listed + [f"{tags.MISSING} {slot}" for slot in absent]
    votes = {
        reviewer: derive_eligibility(protocol, assessment.vector).disposition
        for reviewer, assessment in sorted(ballot.assessments.items())
    }
    return listed + [
        f"{tags.PAIR} {a} {b} {votes[a]} {votes[b]}" for a, b in combinations(votes, 2)
    ]


def index_screening(view: View, item: Item, changes: Sequence[Change]) -> Iterator[Entry]:
    screening = Screening(view, item)
    ranks = {key: value["position"] for kind, key, value in changes if kind == CANDIDATE and value}
    judged = {candidate_of(key) for kind, key, _ in changes if kind in (ASSESSMENT, ADJUDICATION)}
    others = screening.candidates(sorted(judged - ranks.keys()))
    ranks |= {name: member.position for name, member in others.items()}
    for name, ballot in screening.ballots(list(ranks)).items():
        listed = tags_of(screening.protocol, ballot)
        yield Entry(item.id, name, ranks[name], listed)
        if ballot.complete(screening.protocol):
            read_at = min(each.recorded_at for each in ballot.assessments.values())
            rank = int(datetime.fromisoformat(read_at).timestamp() * 1000)
            found = tags.IRRELEVANT if "excluded" in listed else tags.RELEVANT
            yield Entry(tags.reading_scope(item.id), name, rank, [found])
