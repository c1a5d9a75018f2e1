"""How much a file of records may hold."""

from pm_core.files import MAX_DOCUMENT_BYTES
from pm_core.refusal import Refusal, invalid_file

MAX_RECORDS = 1_000_000
MAX_COLUMNS = 1_000
"""Of those that fill no field of a record. An export gives every record a cell in each."""

_GROWTH = 100


def most_expanded(size: int) -> int:
    """The bytes that a file of this size may become, once unpacked and its references filled in."""
    return min(max(_GROWTH * size, 2**26), MAX_DOCUMENT_BYTES)


def expands_too_far(source: object, remedy: str) -> Refusal:
    problem = f"expands to over {_GROWTH} times its size and 64 MiB, or to over 1 GiB."
    return invalid_file(source, problem, remedy)
