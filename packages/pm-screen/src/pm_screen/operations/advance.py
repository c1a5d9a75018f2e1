"""Moving a review on to full text."""

from pydantic import Field

from pm_core.host import Host
from pm_core.operation import operation
from pm_core.refusal import Conflict
from pm_screen.model.plan import NewPlan
from pm_screen.rules import tags
from pm_screen.store.inheritance import Donor, last_holders
from pm_screen.store.reviews import all_at
from pm_screen.store.screening import Screening
from pm_screen.store.succession import (
    Continued,
    SuccessionRequest,
    Successor,
    frame_of,
    replanned,
    succeed,
)


class AdvanceRequest(SuccessionRequest):
    protocol: NewPlan = None
    leave_unscreened: bool = Field(False, description="Go on although some records are pending.")


@operation
def advance_screening(host: Host, request: AdvanceRequest) -> Continued:
    """Begin the full-text stage, with the records that were included or marked maybe.

    Full-text votes from before a later search or a revision are carried.

    Example: pm screen advance review --op full-text
    """

    def plan(current: Screening) -> Successor:
        name = current.review
        if current.head["stage"] == "full_text":
            remedy = f"Continue with `pm screen next {name}`."
            raise Conflict("wrong_stage", "The review is already at full text.", remedy)
        _require_settled(current, request.leave_unscreened)
        if not (names := [mark.subject for mark in current.select(tags.ADVANCING)]):
            remedy = f"Nothing is left to do; `pm screen prisma {name}` gives the flow."
            raise Conflict("wrong_stage", "No record was included or marked maybe.", remedy)
        members = list(current.candidates(names).values())
        aliases = [alias for candidate in names for alias in current.aliases(candidate)]
        frame = frame_of(current, members)._replace(stage="full_text")
        donors = []
        if earlier := list(all_at(current, "full_text")):
            last = earlier[0]
            frame = frame._replace(question=last.head["question"], protocol=last.protocol)
            holders = last_holders(earlier, [*members, *aliases])
            donors = [Donor(last), *(each for each in holders if each.screening is not last)]
        return Successor(replanned(frame, request.protocol), donors, aliases)

    return succeed(host, "advance", request, plan)


def _require_settled(screening: Screening, leave_unscreened: bool) -> None:
    name = screening.review
    if conflicts := screening.count(["conflict"]):
        remedy = f"Settle them through `pm screen conflicts {name}`."
        raise Conflict("unfinished", f"Candidates in conflict: {conflicts}.", remedy)
    if not leave_unscreened and (pending := screening.count(tags.of_disposition("pending"))):
        remedy = f"Screen them through `pm screen next {name}`, or add --leave-unscreened."
        raise Conflict("unfinished", f"Candidates that still lack votes: {pending}.", remedy)
