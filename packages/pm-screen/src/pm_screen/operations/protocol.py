"""Telling a reviewer what the screening asks."""

from pm_core.host import Host
from pm_core.model import Frozen
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_screen.model.protocol import ConflictRule, Criterion
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.model.stored import Stage
from pm_screen.store.reviews import open_screening
from pm_screen.store.screening import Screening

_BULKY_BYTES = 2500


class Brief(Frozen):
    """The criteria are in `primary_reason_order`."""

    question: str
    stage: Stage
    reviewer_slots: list[str]
    criteria: list[Criterion]

    @classmethod
    def of(cls, screening: Screening) -> "Brief":
        return cls(
            question=screening.head["question"],
            stage=screening.head["stage"],
            reviewer_slots=screening.protocol.reviewer_slots,
            criteria=screening.protocol.in_reason_order(),
        )

    def bulky(self) -> bool:
        """Whether it would crowd out the records that it comes with."""
        return len(self.model_dump_json().encode()) > _BULKY_BYTES


def left_out(name: str) -> str:
    return f"The protocol is too long to repeat here; `pm screen protocol {name}` prints it."


class ProtocolRequest(PageRequest, ScreeningRequest):
    pass


class ProtocolPage(Page, ScreeningResult):
    question: str
    stage: Stage
    protocol_key: str
    protocol_digest: str
    reviewer_slots: list[str]
    votes_required: int
    conflict_rule: ConflictRule
    rows: list[Criterion]


@operation
def screening_protocol(host: Host, request: ProtocolRequest) -> ProtocolPage:
    """Show the question, the reviewers and the criteria, in the order of primary reasons.

    Example: pm screen protocol review
    """
    with host.read() as view:
        screening = open_screening(view, request.id)
        protocol, pager = screening.protocol, Pager(request, screening.head["protocol_digest"])
        rows = protocol.in_reason_order()[pager.offset :][: request.limit]
        return ProtocolPage(
            **screening.owner(),
            **pager.page(len(protocol.criteria), len(rows)),
            question=screening.head["question"],
            stage=screening.head["stage"],
            protocol_key=protocol.protocol_key,
            protocol_digest=screening.head["protocol_digest"],
            reviewer_slots=protocol.reviewer_slots,
            votes_required=protocol.quorum,
            conflict_rule=protocol.conflict_rule,
            rows=rows,
        )
