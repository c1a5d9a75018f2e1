"""The host: a ledger with the author, clock, id source and budget under which it is used."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import copy
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pm_core.envelopes import DEFAULT_BUDGET, check_budget, fit_receipt
from pm_core.ledger import (
    Change,
    Draft,
    Entry,
    Indexer,
    Intent,
    Item,
    Ledger,
    Receipt,
    SqliteMemory,
    Text,
    View,
)
from pm_core.ledger.event import IdSource
from pm_core.model import Request
from pm_core.refusal import invalid
from pm_core.result import Committed
from pm_core.text import check_text
from pm_core.tracker.listing import index_item

if TYPE_CHECKING:
    from pm_core.references import SourceInspector

Clock = Callable[[], datetime]
Answer = TypeVar("Answer", bound=Committed)

_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_ID_LENGTH = 8


def system_clock() -> datetime:
    return datetime.now(UTC)


def random_ids(digits: int) -> str:
    return os.urandom(digits // 2).hex()


def default_author() -> str:
    """`PM_AUTHOR`, or else the login name. An author is attribution, not authentication."""
    from getpass import getuser

    try:
        return os.environ.get("PM_AUTHOR") or getuser()
    except (KeyError, OSError):
        return "unknown"


class Host:
    """The first argument of every operation. Close it, or use it in a `with` block."""

    def __init__(
        self,
        ledger: Ledger,
        author: str | None = None,
        *,
        clock: Clock = system_clock,
        ids: IdSource = random_ids,
        budget: int = DEFAULT_BUDGET,
        settings: Mapping[str, Any] | None = None,
        root: Path | None = None,
        inspect_source: "SourceInspector | None" = None,
    ) -> None:
        self.ledger = ledger
        self.author = default_author() if author is None else author.strip()
        self.clock, self.ids = clock, ids
        self.budget = check_budget(budget)
        self.settings = settings or {}
        self.root = root
        self.inspect_source = inspect_source
        if not 1 <= len(self.author) <= 96 or not self.author.isprintable():
            raise invalid("author", "must be 1 to 96 printable characters.")
        check_text(self.author, "credentials", "author")

    def replace(self, **attributes: Any) -> Self:
        """A host on the same ledger with some attributes changed."""
        other = copy(self)
        vars(other).update(attributes)
        return other

    def budget_for(self, package: str) -> int:
        """The `<package>.output_budget` setting, or else this host's budget."""
        section = self.settings.get(package)
        chosen = section.get("output_budget") if isinstance(section, dict) else None
        return self.budget if chosen is None else check_budget(chosen)

    def now(self) -> str:
        """Read the clock, as fixed-width UTC text that sorts by time."""
        return self.clock().astimezone(UTC).isoformat(timespec="microseconds")[:-6] + "Z"

    def new_id(self, view: View) -> str:
        """An unused item id: the tracker's prefix and 40 random bits."""
        while True:
            letters = (_ID_ALPHABET[byte % 32] for byte in bytes.fromhex(self.ids(2 * _ID_LENGTH)))
            name = f"{self.settings.get('prefix', 'pm')}-{''.join(letters)}"
            if view.find(name) is None:
                return name

    def read(self) -> AbstractContextManager[View]:
        return self.ledger.read()

    def commit(
        self,
        action: str,
        request: Request,
        decide: Callable[[View], Draft],
        answer: type[Answer],
        *,
        item: str | None,
        index: Indexer | None = None,
    ) -> Answer:
        """Write what `decide` drafts (see `Ledger.write`), under the request's `op` key if any.

        `item` is the id within which that key is unique: None when `decide` chooses the item.
        `index` lists the package's own parts; the tracker lists the item itself.
        """

        def fitted(receipt: Receipt) -> Answer:
            return fit_receipt(answer.from_receipt(receipt), self.budget)

        def indexers(view: View, after: Item, changes: Sequence[Change]) -> Iterator[Entry | Text]:
            yield from index_item(view, after, changes)
            if index:
                yield from index(view, after, changes)

        intent = Intent(action, self.author, item, getattr(request, "op", None), request.identity())
        return self.ledger.write(
            intent, decide, answer=fitted, index=indexers, at=self.now(), ids=self.ids
        )

    def close(self) -> None:
        self.ledger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def create_directory_host(
    path: str | os.PathLike[str] | None = None, author: str | None = None, **options: Any
) -> Host:
    """Open the tracker at `path`, at `PM_PATH`, or above the working directory."""
    from pm_core.location import find_tracker

    tracker = find_tracker(path)
    ledger = Ledger(tracker.open())
    return Host(ledger, author, settings=tracker.settings, root=tracker.root, **options)


def create_memory_host(author: str | None = None, **options: Any) -> Host:
    """Make an empty tracker that lasts as long as the host."""
    return Host(Ledger(SqliteMemory()), author, **options)
