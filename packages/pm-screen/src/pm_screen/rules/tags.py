"""The tags under which the index lists a screening's candidates, in their frozen order.

A candidate has exactly one of the `STATES`. One that nobody has read has no other tag, so a
new screening costs the same however many reviewers it has.
"""

UNREAD = "unread"
STATES = (UNREAD, "pending", "included", "excluded", "uncertain", "conflict")
UNRESOLVED = (UNREAD, "pending", "uncertain", "conflict")
ADVANCING = ("included", "uncertain")
NOT_RETRIEVED = "not_retrieved"

PRIMARY, REASON = "primary", "reason"
"""With a criterion: it is the first that excludes the candidate, or one of those that do."""
MISSING, AGAIN = "missing", "again"
"""With a reviewer: their vote is still wanted, or is due a second look."""
PAIR = "pair"
"""With two reviewers and then their two votes."""


def of_disposition(disposition: str) -> list[str]:
    groups = {"pending": [UNREAD, "pending"], "unresolved": [*UNRESOLVED]}
    return groups.get(disposition, [disposition])


def first_looks(reviewer: str) -> list[str]:
    return [UNREAD, f"{MISSING} {reviewer}"]


def second_looks(reviewer: str) -> list[str]:
    return [f"{AGAIN} {reviewer}"]


def reading_scope(item_id: str) -> str:
    """Lists the candidates whose votes are in, by when they were first read."""
    return f"{item_id} reading"


RELEVANT, IRRELEVANT = "relevant", "irrelevant"
