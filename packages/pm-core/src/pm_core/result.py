"""What operations return, and how each kind of result gives way to a budget."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from pm_core.ledger import Receipt
from pm_core.model import Frozen
from pm_digest import digest

SourceCompleteness = Literal[
    "declared_complete", "declared_partial", "not_evaluated", "selected_owner"
]

PROSE_CUTS = 48


def prose_limit(steps: int) -> int:
    """How many characters of each long text to keep after 1 to `PROSE_CUTS` steps of cutting."""
    return int(32768 * 0.87**steps)


class Result(Frozen):
    """The output of an operation. The envelope lifts these fields out of `data`."""

    scope: ClassVar[str] = "selected_owner"

    owner_id: str | None = None
    revision: str | None = None
    source_completeness: SourceCompleteness = "selected_owner"
    warnings: list[str] = Field(default_factory=list)
    shortened: bool = Field(default=False, description="Prose was cut to fit the budget.")

    def extent(self) -> tuple[int, int]:
        """How many rows this holds, and how many of its query's rows it lacks."""
        return 1, 0

    def cuts(self) -> int:
        """How many steps `cut` can take. With none, the result fits whole or is refused."""
        return 0

    def cut(self, steps: int) -> Self:
        """This result after 1 to `cuts()` steps. More steps never give a larger one."""
        raise NotImplementedError

    def cut_to(self, warning: str, **smaller: Any) -> Self:
        """A copy with some fields shortened, and a warning that names where to read them whole."""
        if all(getattr(self, name) == value for name, value in smaller.items()):
            return self
        warnings = list(dict.fromkeys([*self.warnings, warning]))
        return self.model_copy(update={**smaller, "shortened": True, "warnings": warnings})


class Committed(Result):
    """The answer to a write. `revision` is the item's now; `committed_revision` is this write's.

    A subclass declares the members of its draft's `result` as further fields.
    """

    owner_id: str
    revision: str
    operation_id: str | None
    committed_revision: str
    replayed: bool

    @classmethod
    def from_receipt(cls, receipt: Receipt, **more: Any) -> Self:
        event = receipt.event
        return cls(
            owner_id=event.item,
            revision=receipt.revision,
            operation_id=event.op,
            committed_revision=event.digest,
            replayed=receipt.replayed,
            **event.result,
            **more,
        )


class Receipted(Committed):
    """A write's answer with the digests that identify its request and its result."""

    request_digest: str
    result_digest: str
    outcome: Literal["committed"] = "committed"

    @classmethod
    def from_receipt(cls, receipt: Receipt, **more: Any) -> Self:
        event = receipt.event
        return super().from_receipt(
            receipt, request_digest=event.request, result_digest=digest(event.result), **more
        )
