"""From stored judgments to values. It is apart so that a report need not load their models."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from pm_core.ledger import Part
from pm_screen.model.judgments import Adjudication, Assessment, Judgment
from pm_screen.rules.eligibility import Ballot
from pm_screen.store.redacted import restored


def judgment_of(part: Part) -> Judgment:
    if "reviewer" in part.value:
        return restored(Assessment, part.value)
    return restored(Adjudication, part.value)


def ballot_of(parts: Iterable[Part], disputed: bool = False) -> Ballot:
    """The ballot that one candidate's judgments make."""
    judgments = list(map(judgment_of, parts))
    assessments = {each.reviewer: each for each in judgments if isinstance(each, Assessment)}
    ruling = next((each for each in judgments if isinstance(each, Adjudication)), None)
    return Ballot(dict(sorted(assessments.items())), ruling, disputed)


def ballots_of(
    names: Sequence[str], parts: Iterable[Part], disputed: Collection[str]
) -> dict[str, Ballot]:
    """A ballot for each name, which is empty unless some of the judgments are on it."""
    found = defaultdict(list)
    for part in parts:
        found[part.value["candidate"]].append(part)
    cast = {name: ballot_of(own, name in disputed) for name, own in found.items()}
    return dict.fromkeys(names, Ballot()) | cast
