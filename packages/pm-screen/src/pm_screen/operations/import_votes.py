"""Votes that were cast in a file: in a blind workbook, an export, Rayyan or ASReview."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from pm_core.files import parse_json
from pm_core.host import Host
from pm_core.ledger import Draft
from pm_core.model import Name, OpKey, parse
from pm_core.refusal import Conflict, invalid_file
from pm_core.text import mask
from pm_screen.exchange.intake import record_of
from pm_screen.exchange.sheets import DECISION_OF, JUDGMENTS, PIN, pin
from pm_screen.model.judgments import Assessment, Judgment
from pm_screen.model.requests import ScreeningRequest
from pm_screen.operations.decide import Call, Decided, judge, recorded
from pm_screen.records import Record
from pm_screen.records.votes import DECISIONS
from pm_screen.rules.eligibility import Ballot, gist
from pm_screen.rules.merging import wording
from pm_screen.store import commits
from pm_screen.store.screening import Member, Screening
from pm_screen.store.succession import homes_of
from pm_screen.store.tickets import Seat

_WORDS = {**DECISIONS, "not retrieved": "not_retrieved", "not_retrieved": "not_retrieved"}
_REASON = 400
_NO_REASON = "No reason was given"


class Cast(NamedTuple):
    """One vote as its file has it. No reviewer means an adjudication; an empty one, not said."""

    reviewer: str | None
    vote: str
    criterion: str | None = None
    reason: str = ""
    quotation: str | None = None


class Voted(NamedTuple):
    where: str
    record: Record
    votes: list[Cast]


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


def read_votes(path: Path) -> tuple[str, list[Voted]]:
    """A file's digest, and those of its records that hold a vote."""
    from pm_screen.records.files import read_files

    records, (file,) = read_files([path])
    places = (f"{path}, record {number}" for number in range(1, len(records) + 1))
    voted = [Voted(at, each, _votes(at, each)) for at, each in zip(places, records, strict=True)]
    if not (voted := [each for each in voted if each.votes]):
        raise invalid_file(path, "holds no votes.", "Fill in its `decision` column and save it.")
    return file.sha256, voted


def _votes(where: str, record: Record) -> list[Cast]:
    cells = record.extra
    word = cells.get("decision", "")
    disposition = cells.get("disposition", "")
    as_exported = ["", DECISION_OF.get(disposition)]
    as_exported += ["not_retrieved"] * ('"vote": "not_retrieved"' in cells.get(JUDGMENTS, ""))
    if JUDGMENTS in cells and word in as_exported:  # otherwise someone has voted in the export
        try:
            return [Cast(**each) for each in parse_json(cells[JUDGMENTS], where)]
        except TypeError:
            raise invalid_file(where, "its `judgments` were edited.", "Export it again.") from None
    if word:
        reviewer, reason = cells.get("reviewer", ""), cells.get("reason", "")
        return [Cast(reviewer, word, cells.get("criterion"), reason)]
    if PIN in cells and (cells.get("criterion") or cells.get("reason")):
        raise invalid_file(where, "has a criterion or a reason, but no decision.")
    return [Cast(vote.reviewer, vote.decision, None, vote.reason) for vote in record.votes]


def import_votes(host: Host, request: ImportVotesRequest, voted: Sequence[Voted]) -> VotesImported:
    """Record every vote in one write. One that is already recorded is counted and left alone."""

    def decide(screening: Screening) -> Draft:
        signature = commits.signature(host)
        made: dict[tuple[str, str | None], Judgment] = {}
        ballots: dict[str, Ballot] = {}
        unchanged = unmatched = 0
        matches = _matches(screening, voted, request.skip_unmatched)
        for each, member in zip(voted, matches, strict=True):
            if member is None and not request.skip_unmatched:
                remedy = "Add it with `pm screen update`, or add --skip-unmatched."
                raise invalid_file(each.where, "matches no record of the screening.", remedy)
            if member is None:
                unmatched += 1
                continue
            name = member.canonical_candidate_id
            for cast in each.votes:
                ballot = ballots.get(name) or screening.ballot(name)
                seat = Seat(member, ballot, _slot(screening, request, each.where, cast.reviewer))
                call = _call(screening, request, each.where, cast)
                if _is_news(screening, seat, call, each.where, request.amend, made):
                    judgment = judge(screening, seat, call, signature, f"{each.where}, ")
                    made[name, seat.reviewer] = judgment
                    ballots[name] = _with(ballot, judgment)
                else:
                    unchanged += 1
        return recorded(screening, list(made.values()), unchanged=unchanged, unmatched=unmatched)

    return commits.commit(host, "import_votes", request, decide, VotesImported)


def _with(ballot: Ballot, judgment: Any) -> Ballot:
    if isinstance(judgment, Assessment):
        return ballot._replace(assessments={**ballot.assessments, judgment.reviewer: judgment})
    return ballot._replace(adjudication=judgment)


def _is_news(
    screening: Screening,
    seat: Seat,
    call: Call,
    where: str,
    amend: bool,
    made: dict[tuple[str, str | None], Judgment],
) -> bool:
    member, ballot, reviewer = seat
    if reviewer is None and not ballot.complete(screening.protocol):
        return False
    held = ballot.assessments.get(reviewer) if reviewer else ballot.adjudication
    if held is None:
        return True
    vote, criterion, reason = gist(screening.protocol, held)
    repeated = (member.canonical_candidate_id, reviewer) in made
    if (vote, criterion) == (call.decision, call.criterion):
        return amend and not repeated and call.reason not in (None, _NO_REASON, _one_line(reason))
    if amend and not repeated:
        return True
    raise Conflict(
        "assessment_conflict",
        f"{where}: differs from that reviewer's vote on the same candidate "
        f"{'earlier in the files' if repeated else 'in the screening'}. Nothing was written.",
        "Make the two agree." if repeated else "Add --amend to replace the recorded vote.",
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _slot(
    screening: Screening, request: ImportVotesRequest, where: str, name: str | None
) -> str | None:
    if name is None:
        return None
    if not name or name in request.slots:
        return screening.slot(request.slots.get(name, request.reviewer))
    slots = screening.protocol.reviewer_slots
    alike = [name] if name in slots else [s for s in slots if wording(s) == wording(str(name))]
    if len(alike) != 1:
        remedy = "Say whose slot it is with --as NAME=SLOT, or add one with `pm screen revise`."
        raise invalid_file(where, "has a vote by someone who has no reviewer slot.", remedy)
    return alike[0]


def _call(screening: Screening, request: ImportVotesRequest, where: str, cast: Cast) -> Call:
    if not (decision := _WORDS.get(str(cast.vote).lower())):
        raise invalid_file(where, "its decision is not include, exclude or maybe.")
    reason = mask(_one_line(str(cast.reason))).text
    reason = reason if len(reason) <= _REASON else reason[: _REASON - 1] + "…"
    members = {"decision": decision, "reason": reason or None, "quotation": cast.quotation}
    if decision == "exclude":
        criterion = _criterion(screening, request, where, cast)
        members |= {"criterion": criterion, "reason": reason or _NO_REASON}
    return parse(Call, members, source=where)


def _criterion(screening: Screening, request: ImportVotesRequest, where: str, cast: Cast) -> str:
    known = screening.protocol.primary_reason_order
    named = [str(cast.criterion)] if cast.criterion else str(cast.reason).split(",")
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


def _matches(
    screening: Screening, voted: Sequence[Voted], skip_stale: bool
) -> Iterator[Member | None]:
    """Each record's candidate: by its pin, else by id and title, else as a duplicate."""
    members = screening.members()
    heads = {member.canonical_candidate_id: member for member in members if not member.witness}
    titled: defaultdict[str, set[str]] = defaultdict(set)
    named: dict[tuple[str, str], str] = {}
    for member in members:
        title, name = wording(member.title), member.canonical_candidate_id
        titled[title].add(name)
        named |= {(member.entry_id, title): name, (name, title): name}
    homes = homes_of(members)  # a record that was merged since still counts for its candidate
    pinned = {
        (m.entry_id, pin(screening, m)): homes[m.entry_id] for m in members if m.entry_id in homes
    }
    pinned |= {(name, pin(screening, member)): name for name, member in heads.items()}
    pinned |= {("", check): name for (_, check), name in pinned.items()}
    found: dict[int, str] = {}
    for number, (where, record, _) in enumerate(voted):
        if check := record.extra.get(PIN):
            name = pinned.get((record.id, check)) or pinned.get(("", check), "")
            if not (name or skip_stale):
                raise _stale(where)
            found[number] = name
        elif name := named.get((record.id, wording(record.title)), ""):
            found[number] = name
    rest = {number: each.record for number, each in enumerate(voted) if number not in found}
    found |= _duplicates(members, rest)
    for number, each in enumerate(voted):
        alike = titled.get(wording(each.record.title), set()) if each.record.title else set()
        if number not in found and len(alike) == 1 and _bare(each.record, heads[min(alike)]):
            found[number] = min(alike)
        yield heads.get(found.get(number, ""))


def _bare(record: Record, member: Member) -> bool:
    """Whether a title is all there is to go on, since nothing else that both state differs."""
    other = record_of(member)
    pairs = ((getattr(record, name), getattr(other, name)) for name in ("doi", "year", "pages"))
    return not any(ours and theirs and ours != theirs for ours, theirs in pairs)


def _duplicates(members: Sequence[Member], records: dict[int, Record]) -> dict[int, str]:
    if not records:
        return {}
    from pm_screen.dedupe import find_duplicates

    ours = [record_of(member)._replace(id=f"={n}") for n, member in enumerate(members)]
    theirs = [record._replace(id=str(number)) for number, record in records.items()]
    return {
        int(match.id): members[int(match.duplicate_of[1:])].canonical_candidate_id
        for match in find_duplicates([*ours, *theirs], keep_first=len(ours)).sure
        if match.id.isdigit() and not match.duplicate_of.isdigit()
    }


def _stale(where: str) -> Conflict:
    return Conflict(
        "stale_ticket",
        f"{where}: was exported for another screening, stage, set of criteria or text. "
        "Nothing was written.",
        "Add --skip-unmatched to take the other rows. If its vote still holds, empty its `pin` "
        "cell; if not, `pm screen export ID --blind --reviewer SLOT` writes a new workbook.",
    )
