"""The decisions that Rayyan, ASReview and our own exports leave in a record."""

import re
from collections.abc import Mapping, Sequence

from pm_screen.records.record import Decision, Record, Vote

DECISIONS: Mapping[str, Decision] = {
    **dict.fromkeys(["include", "included", "relevant", "yes", "true", "1", "1.0"], "include"),
    **dict.fromkeys(["exclude", "excluded", "irrelevant", "no", "false", "0", "0.0"], "exclude"),
    **dict.fromkeys(["maybe", "uncertain"], "maybe"),
}
"""The words for a decision, in lower case."""

_COLUMNS = (
    "decision",
    "asreview_label",
    "final_included",
    "label_included",
    "included",
    "label",
)
_RAYYAN = "RAYYAN-INCLUSION"
_ASREVIEW: Mapping[str, Decision] = {
    "ASReview_relevant": "include",
    "ASReview_irrelevant": "exclude",
}


def find_votes(notes: Sequence[str], extra: Mapping[str, str]) -> list[Vote]:
    """Every reviewer's vote in the notes, and the decision in the first column that has one."""
    votes = _rayyan(notes) if notes else []
    for column in _COLUMNS:
        if column in extra and (decision := DECISIONS.get(extra[column].lower())):
            return [*votes, Vote(extra.get("reviewer", ""), decision, extra.get("reason", ""))]
    return votes + [Vote("", _ASREVIEW[note]) for note in notes if note in _ASREVIEW]


def _rayyan(notes: Sequence[str]) -> list[Vote]:
    inclusions = [note.partition(_RAYYAN)[2].partition("}")[0] for note in notes if _RAYYAN in note]
    if not inclusions:
        return []
    reasons = re.search(r"RAYYAN-EXCLUSION-REASONS:([^|]{0,1000})", "|".join(notes))
    reason = reasons[1].strip() if reasons else ""
    return [
        Vote(name, decision, reason if decision == "exclude" else "")
        for inclusion in inclusions
        for name, word in re.findall(r'"([^"]*)" ?(?:=>|:) ?"(\w+)"', inclusion)
        if (decision := DECISIONS.get(word.lower()))
    ]


def blinded(record: Record) -> Record:
    """The record without anything that could tell of someone's decision."""
    return record._replace(notes=[], votes=[], extra={})
