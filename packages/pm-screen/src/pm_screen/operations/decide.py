"""The short way to decide: include, exclude or maybe, for one candidate or a batch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Self
from unicodedata import normalize

from pydantic import Field, model_validator

from pm_core.host import Host
from pm_core.ledger import Draft
from pm_core.model import Frozen, Key, Name, OpKey
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_digest import digest
from pm_screen.model.judgments import Adjudication, Assessment, Decision, Judgment
from pm_screen.model.protocol import Prose
from pm_screen.model.requests import ScreeningRequest, Written
from pm_screen.model.stored import Member
from pm_screen.rules.eligibility import short_vector
from pm_screen.store import commits, judging
from pm_screen.store.screening import Screening
from pm_screen.store.tickets import Seat, redeem

_DEFAULT_REASONS: Mapping[Decision, str] = {
    "include": "Meets the criteria",
    "maybe": "Cannot tell from the record",
    "not_retrieved": "The full text could not be retrieved",
}
_TYPED = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------")
MAX_BATCH = 10_000


class Call(Frozen):
    """A decision, apart from the slot that it fills."""

    decision: Decision
    criterion: Name | None = None
    reason: Prose | None = None
    quotation: Prose | None = None


class Choice(Call):
    ticket: Key


class DecideRequest(ScreeningRequest):
    ticket: Key | None = Field(None, description="From `next` or `conflicts`.")
    decision: Decision | None = Field(None, description="What you decide.")
    criterion: Name | None = Field(None, description="The one that excludes it.")
    reason: Prose | None = Field(None, description="Why. An exclusion needs one.")
    quotation: Prose | None = Field(None, description="Words that must occur in the record.")
    decisions: list[Choice] = Field(
        [],
        max_length=MAX_BATCH,
        fail_fast=True,
        description="A batch, written whole or not at all.",
    )
    op: OpKey | None = None

    @model_validator(mode="after")
    def _one_or_a_batch(self) -> Self:
        alone = any(getattr(self, name) for name in Choice.model_fields)
        if alone if self.decisions else not (self.ticket and self.decision):
            raise ValueError("needs either a ticket and a decision, or a list of decisions")
        return self

    def choices(self) -> Iterator[tuple[str, Choice]]:
        """Each choice, after the start of its fields' names in a refusal."""
        yield from ((f"decisions.{n}.", choice) for n, choice in enumerate(self.decisions))
        if not self.decisions:
            yield "", Choice(**self.model_dump(include=set(Choice.model_fields)))


class Decided(Written):
    recorded: int
    decisions: dict[str, int]


@operation
def decide_candidates(host: Host, request: DecideRequest) -> Decided:
    """Include, exclude or mark as maybe: one candidate, or a batch in one write.

    A ticket is good for one write, so without --op, a repeated request is known as a retry.

    Example:
      pm screen decide review --ticket TICKET --decision include
      pm screen decide review --ticket TICKET --decision exclude --criterion trial --reason Review
      pm screen decide review --input '{"decisions": [{"ticket": "TICKET", "decision": "maybe"}]}'
    """
    if request.op is None:
        request = request.model_copy(update={"op": f"decide-{digest(request.identity())[:24]}"})

    def decide(screening: Screening) -> Draft:
        signature = judging.signature(host)
        taken: defaultdict[int, set[str | None]] = defaultdict(set)
        made = []
        for where, choice in request.choices():
            seat = redeem(screening, choice.ticket, f"{where}ticket")
            others = taken[seat.member.position]
            if seat.reviewer in others or (others and None in {seat.reviewer, *others}):
                raise invalid(
                    f"{where}ticket",
                    "repeats a ticket, or adjudicates a candidate that this batch also votes on.",
                    "Leave it out of this batch.",
                )
            others.add(seat.reviewer)
            made.append(judge(screening, seat, choice, signature, where))
        return recorded(screening, made)

    return commits.commit(host, "decide", request, decide, Decided)


def recorded(screening: Screening, made: Iterable[Judgment]) -> Draft:
    changes = list(map(judging.put, made))
    tally = Counter(change.value["decision"] for change in changes)
    return Draft(screening.id, changes, {"recorded": len(changes), "decisions": dict(tally)})


def judge(
    screening: Screening, seat: Seat, call: Call, signature: Mapping[str, str], where: str
) -> Assessment | Adjudication:
    """The ordinary assessment, or adjudication, that a short decision stands for."""
    member, ballot, reviewer = seat
    criterion = _criterion(screening, call, where)
    if not (reason := call.reason or _DEFAULT_REASONS.get(call.decision)):
        raise invalid(f"{where}reason", "is required for an exclusion.")
    if call.decision == "not_retrieved" and screening.head["stage"] != "full_text":
        raise invalid(f"{where}decision", "not_retrieved is for the full-text stage.", "Use maybe.")
    if call.quotation and not _quotes(member, call.quotation):
        raise invalid(
            f"{where}quotation",
            "does not occur in the record's title or abstract.",
            "Copy the words exactly, or leave the quotation out.",
        )
    source = member.source_ref
    members = {
        "vector": short_vector(screening.protocol, source, call.decision, criterion, reason),
        "decision": call.decision,
        "quotation": call.quotation,
        **signature,
    }
    if reviewer is None:
        name = member.canonical_candidate_id
        return judging.adjudication(screening, name, ballot, rationale=reason, **members)
    previous = ballot.assessments.get(reviewer)
    amended = reason if previous else None
    return judging.assessment(
        screening, member, previous, reviewer=reviewer, amendment_reason=amended, **members
    )


def _criterion(screening: Screening, call: Call, where: str) -> str | None:
    known = screening.protocol.criterion_ids
    if call.decision != "exclude":
        if call.criterion:
            raise invalid(f"{where}criterion", "is only for an exclusion.", "Leave it out.")
        return None
    if call.criterion is None and len(known) == 1:
        return known[0]
    if call.criterion in known:
        return call.criterion
    raise invalid(
        f"{where}criterion",
        "an exclusion must name one criterion of the protocol.",
        f"`pm screen protocol {screening.name}` lists them.",
    )


def _quotes(member: Member, quotation: str) -> bool:
    texts = member.title, member.record.get("abstract", "")
    return any(_as_typed(quotation) in _as_typed(text) for text in texts)


def _as_typed(text: str) -> str:
    """Text without what is lost in retyping it: case, spacing, ligatures and printers' marks."""
    return " ".join(normalize("NFKC", text).casefold().translate(_TYPED).split())
