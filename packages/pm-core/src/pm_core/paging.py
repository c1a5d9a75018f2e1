"""Pages of rows, and the cursors that continue them.

A cursor holds a position and a check that binds it to the query and the revision. It costs the
same on the last page as on the first.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from pm_core.ledger import Mark
from pm_core.ledger.index import NO_LIMIT
from pm_core.model import Request
from pm_core.refusal import Conflict
from pm_core.result import Result
from pm_digest import canonical, sha256

_CHECK_BYTES = 9

Limit = Annotated[int, Field(ge=1, le=100, description="Rows on a page, 1 to 100.")]


class PageRequest(Request):
    limit: Limit = 20
    cursor: str | None = Field(None, max_length=2048, description="The last page's next_cursor.")


class Page(Result):
    """Some of a query's rows. A subclass declares `rows`; a budget drops whole ones off the end."""

    total: int
    remaining: int
    next_cursor: str | None
    cursors: list[str] = Field(default=[], exclude=True, repr=False)
    if TYPE_CHECKING:
        rows: list[Any]

    def extent(self) -> tuple[int, int]:
        return len(self.rows), self.total - len(self.rows)

    def cuts(self) -> int:
        return max(len(self.rows) - 1, 0)

    def cut(self, steps: int) -> Self:
        kept = len(self.rows) - steps
        return self.model_copy(
            update={
                "rows": self.rows[:kept],
                "cursors": self.cursors[:kept],
                "remaining": self.remaining + steps,
                "next_cursor": self.cursors[kept - 1],
            }
        )


class Pager:
    """Where a request's page starts: `offset` rows in, just past the index mark `after`."""

    def __init__(self, request: PageRequest, revision: str | None) -> None:
        query = request.model_dump(mode="json", exclude={"cursor"})
        self._binding = canonical([type(request).__name__, query, revision])
        self.offset = 0
        self.after: Mark | None = None
        if request.cursor is not None:
            self.offset, self.after = self._decode(request.cursor)

    def page(self, total: int, marks: Sequence[Mark] | int) -> dict[str, Any]:
        """The fields of a `Page`, given each row's mark, or the number of rows if by offset."""
        places = [Mark(0, "")] * marks if isinstance(marks, int) else marks
        cursors = [self._encode(n, mark) for n, mark in enumerate(places, self.offset + 1)]
        remaining = total - self.offset - len(cursors)
        return {
            "total": total,
            "remaining": remaining,
            "next_cursor": cursors[-1] if remaining > 0 and cursors else None,
            "cursors": cursors,
        }

    def _check(self, position: bytes) -> bytes:
        return bytes.fromhex(sha256(self._binding + position))[:_CHECK_BYTES]

    def _encode(self, offset: int, mark: Mark) -> str:
        # The position comes first, so that no cursor starts with a dash, as an option does.
        position = f"{offset} {mark.rank} {mark.subject}".encode()
        return urlsafe_b64encode(position + self._check(position)).decode().rstrip("=")

    def _decode(self, cursor: str) -> tuple[int, Mark]:
        with suppress(ValueError):
            position = urlsafe_b64decode(cursor + "==")[:-_CHECK_BYTES]
            digits, rank, subject = position.decode().split(" ", 2)
            offset, mark = int(digits), Mark(int(rank), subject)
            in_range = 0 < offset < NO_LIMIT and abs(mark.rank) < 2 * NO_LIMIT
            if in_range and self._encode(offset, mark) == cursor:
                return offset, mark
        raise Conflict(
            "stale_cursor",
            "cursor: it belongs to another revision, query or limit.",
            "Start again without --cursor, and keep the query and --limit unchanged.",
            retryable=True,
        )
