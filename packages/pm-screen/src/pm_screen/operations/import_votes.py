"""Recording the votes that were cast in files."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft
from pm_core.ledger.event import chunked
from pm_core.model import Name, OpKey, parse
from pm_core.refusal import Conflict, Refusal, invalid, invalid_file
from pm_screen.exchange.votes import Cast, Voted, tidy
from pm_screen.model.judgments import Judgment
from pm_screen.model.requests import ScreeningRequest
from pm_screen.model.stored import Member
from pm_screen.operations.decide import Call, Decided, judge, recorded
from pm_screen.rules.eligibility import Ballot, gist
from pm_screen.rules.matching import PIN, match
from pm_screen.rules.merging import wording
from pm_screen.store import commits, judging
from pm_screen.store.screening import Screening
from pm_screen.store.tickets import Seat

_NO_REASON = "No reason was given"


class ImportVotesRequest(ScreeningRequest):
    op: OpKey | None = None
    files: list[str] = Field([], description="Their digests.")
    reviewer: Name | None = None
    slots: dict[str, Name] = {}
    criterion: Name | None = None
    amend: bool = False
    skip_unmatched: bool = False


class VotesImported(Decided):
    unchanged: int
    unmatched: int


def import_votes(host: Host, request: ImportVotesRequest, voted: Sequence[Voted]) -> VotesImported:
    """Record every vote in one write. One that is already recorded is counted and left alone."""

    def decide(screening: Screening) -> Draft:
        if request.criterion not in (None, *screening.protocol.criterion_ids):
            remedy = f"`pm screen protocol {screening.name}` lists them."
            raise invalid("criterion", "is not a criterion of the protocol.", remedy)
        signature, rows = judging.signature(host), _by_candidate(screening, request, voted)
        unchanged = 0

        def judgments() -> Iterator[Judgment]:
            nonlocal unchanged
            for some in chunked(rows):
                ballots = screening.ballots([member.canonical_candidate_id for member, _ in some])
                for (member, own), ballot in zip(some, ballots.values(), strict=True):
                    made = _judged(screening, request, member, ballot, own, signature)
                    unchanged += sum(len(each.votes) for each in own) - len(made)
                    yield from made

        draft = recorded(screening, judgments())
        unmatched = len(voted) - sum(len(own) for _, own in rows)
        counts = {"unchanged": unchanged, "unmatched": unmatched}
        return draft._replace(result={**draft.result, **counts})

    return commits.commit(host, "import_votes", request, decide, VotesImported)


def _by_candidate(
    screening: Screening, request: ImportVotesRequest, voted: Sequence[Voted]
) -> list[tuple[Member, list[Voted]]]:
    members = screening.members()
    names = match(screening.head, members, [each.record for each in voted])
    rows: dict[str, list[Voted]] = {}
    for each, name in zip(voted, names, strict=True):
        if name is not None:
            rows.setdefault(name, []).append(each)
        elif not request.skip_unmatched:
            raise _unmatched(each)
    heads = {member.canonical_candidate_id: member for member in members if not member.witness}
    return [(heads[name], own) for name, own in rows.items()]


def _judged(
    screening: Screening,
    request: ImportVotesRequest,
    member: Member,
    ballot: Ballot,
    rows: Sequence[Voted],
    signature: dict[str, str],
) -> list[Judgment]:
    """What is new in the votes on one candidate. An adjudication is taken after the others."""
    made: dict[str | None, Judgment] = {}
    casts = [(row.where, cast) for row in rows for cast in row.votes]
    for where, cast in sorted(casts, key=lambda pair: pair[1].reviewer is None):
        seat = Seat(member, ballot, _slot(screening, request, where, cast.reviewer))
        call = _call(screening, request, where, cast)
        if _is_news(screening, seat, call, where, request.amend, seat.reviewer in made):
            made[seat.reviewer] = judgment = judge(screening, seat, call, signature, f"{where}, ")
            ballot = ballot.after(judgment)
    return list(made.values())


def _is_news(
    screening: Screening, seat: Seat, call: Call, where: str, amend: bool, repeated: bool
) -> bool:
    _, ballot, reviewer = seat
    if reviewer is None and not ballot.complete(screening.protocol):
        return False
    held = ballot.assessments.get(reviewer) if reviewer else ballot.adjudication
    if held is None:
        return True
    vote, criterion, reason = gist(screening.protocol, held)
    if (vote, criterion) == (call.decision, call.criterion):
        return amend and not repeated and call.reason not in (None, _NO_REASON, tidy(reason))
    if amend and not repeated:
        return True
    raise Conflict(
        "assessment_conflict",
        f"{where}: differs from that reviewer's vote on the same candidate "
        f"{'earlier in the files' if repeated else 'in the screening'}. Nothing was written.",
        "Make the two agree." if repeated else "Add --amend to replace the recorded vote.",
    )


def _slot(
    screening: Screening, request: ImportVotesRequest, where: str, name: str | None
) -> str | None:
    if name is None:
        return None
    if not name or name in request.slots:
        return screening.slot(request.slots.get(name, request.reviewer))
    slots = screening.protocol.reviewer_slots
    alike = [name] if name in slots else [s for s in slots if wording(s) == wording(name)]
    if len(alike) != 1:
        remedy = "Say whose slot it is with --as NAME=SLOT, or add one with `pm screen revise`."
        raise invalid_file(where, "has a vote by someone who has no reviewer slot.", remedy)
    return alike[0]


def _call(screening: Screening, request: ImportVotesRequest, where: str, cast: Cast) -> Call:
    members = {"decision": cast.vote, "reason": cast.reason or None, "quotation": cast.quotation}
    if cast.vote == "exclude":
        criterion = _criterion(screening, request, where, cast)
        members |= {"criterion": criterion, "reason": cast.reason or _NO_REASON}
    return parse(Call, members, source=where)


def _criterion(screening: Screening, request: ImportVotesRequest, where: str, cast: Cast) -> str:
    known = screening.protocol.primary_reason_order
    named = [cast.criterion] if cast.criterion else cast.reason.split(",")
    words = {wording(name).replace("_", "") for name in named}
    found = [name for name in known if name in named]
    found += [name for name in known if wording(name).replace("_", "") in words]
    if not cast.criterion:
        found += [request.criterion] if request.criterion else known * (len(known) == 1)
    if not found:
        raise invalid_file(
            where,
            "excludes without naming a criterion of the protocol.",
            "Put its id in the `criterion` column, or give all that lack one with --criterion.",
        )
    return found[0]


def _unmatched(row: Voted) -> Refusal:
    if not row.record.extra.get(PIN):
        remedy = "Add it with `pm screen update`, or add --skip-unmatched."
        return invalid_file(row.where, "matches no record of the screening.", remedy)
    return Conflict(
        "stale_ticket",
        f"{row.where}: was exported for another screening, stage, set of criteria or text. "
        "Nothing was written.",
        "Add --skip-unmatched to take the other rows. If its vote still holds, empty its `pin` "
        "cell; if not, `pm screen export ID --blind --reviewer SLOT` writes a new workbook.",
    )
