"""What the writes share: their privacy rule and their receipt."""

from typing import Any, ClassVar, Literal, Self

from pm_case.storage import SuiteId
from pm_core.envelopes import Envelope
from pm_core.host import Host
from pm_core.model import Frozen, OpKey, Request
from pm_core.result import Receipted
from pm_core.text import Privacy


class CaseWrite(Request):
    privacy: ClassVar[Privacy | None] = "personal"

    id: SuiteId
    op: OpKey


class Written(Frozen):
    """What a write stored. `sequence` counts the item's events from 1."""

    kind: Literal["create", "select", "record"]
    identity: str
    sequence: int
    digest: str


class CaseReceipt(Receipted):
    result: Written

    def warned(self, warnings: list[str], host: Host) -> Self:
        """With more warnings if they fit: the write is committed, so it can no longer refuse."""
        if not warnings:
            return self
        longer = self.model_copy(update={"warnings": [*self.warnings, *warnings]})
        return longer if Envelope(longer).estimate() <= host.budget else self


def written(kind: str, identity: str, sequence: int, digest: str) -> dict[str, Any]:
    return {"result": {"kind": kind, "identity": identity, "sequence": sequence, "digest": digest}}
