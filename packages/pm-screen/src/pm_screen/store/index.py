"""The indexer, which lists each candidate under its tags and notes when it was read."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from pm_core.ledger import Change, Entry, Item, View
from pm_screen.rules import tags
from pm_screen.rules.tagging import tags_of
from pm_screen.store.screening import ADJUDICATION, ASSESSMENT, CANDIDATE, Screening, candidate_of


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
