"""A screening as records with further columns: its decisions, or a blank ballot for a colleague."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from pm_core.ledger.event import chunked
from pm_screen.model.imported import record_of
from pm_screen.model.protocol import Protocol
from pm_screen.model.stored import Member
from pm_screen.records import Record
from pm_screen.records.votes import blinded
from pm_screen.rules import tags
from pm_screen.rules.eligibility import Ballot, gist, standing
from pm_screen.rules.matching import PIN, pins
from pm_screen.store.screening import Screening

JUDGMENTS = "judgments"
DECISION_OF = {"included": "include", "excluded": "exclude", "uncertain": "maybe"}
_COLUMNS = ("disposition", "decision", "criterion", "reason", JUDGMENTS)


class Sheet(NamedTuple):
    records: list[Record]
    columns: dict[str, list[str]]
    choices: dict[str, list[str]] = {}
    withheld: int = 0


def _record(member: Member) -> Record:
    return record_of(member)._replace(id=member.canonical_candidate_id)


def decisions(
    screening: Screening, dispositions: Collection[str], *, duplicates: bool, unblind: bool
) -> Sheet:
    """The candidates with these dispositions (by default all), and on request their aliases."""
    names = [*_COLUMNS, *["duplicate_of", "duplicate_rule"] * duplicates]
    records, rows, withheld = [], [], 0
    for member, ballot in _with_ballots(screening):
        row = _outcome(screening.protocol, ballot)
        if dispositions and row["disposition"] not in dispositions:
            continue
        if not member.witness:
            if row["disposition"] == "pending" and not unblind:
                withheld += len(ballot.assessments)
                row[JUDGMENTS] = "[]"
            records.append(_record(member))
            rows.append(row)
        elif duplicates:
            rule = member.witness.get("rule", member.witness["reason"])
            row = {"duplicate_of": member.canonical_candidate_id, "duplicate_rule": rule}
            records.append(record_of(member))
            rows.append(row | {"disposition": "duplicate", JUDGMENTS: "[]"})
    return Sheet(records, {n: [row.get(n, "") for row in rows] for n in names}, withheld=withheld)


def _with_ballots(screening: Screening) -> Iterator[tuple[Member, Ballot]]:
    for members in chunked(screening.members()):
        ballots = screening.ballots(list({m.canonical_candidate_id for m in members}))
        yield from ((member, ballots[member.canonical_candidate_id]) for member in members)


def _outcome(protocol: Protocol, ballot: Ballot) -> dict[str, str]:
    if not ballot.assessments:
        return {"disposition": "pending", JUDGMENTS: "[]"}
    disposition, reasons, not_retrieved = standing(protocol, ballot)
    cast = [
        {"reviewer": getattr(each, "reviewer", None), **gist(protocol, each)._asdict()}
        | ({"quotation": each.quotation} if each.quotation else {})
        for each in [*ballot.assessments.values(), ballot.adjudication]
        if each and (each is not ballot.adjudication or ballot.adjudicated())
    ]
    row = {"disposition": disposition, JUDGMENTS: json.dumps(cast, ensure_ascii=False)}
    if disposition not in DECISION_OF:
        return row
    deciding = cast[-1:] if ballot.adjudicated() else cast
    return row | {
        "decision": "not_retrieved" if not_retrieved else DECISION_OF[disposition],
        "criterion": reasons[0] if reasons else "",
        "reason": "; ".join(dict.fromkeys(str(each["reason"]) for each in deciding)),
    }


def blank_ballot(screening: Screening, reviewer: str) -> Sheet:
    """The records that still want this reviewer's vote, with nothing of anyone else's."""
    names = [mark.subject for mark in screening.select(tags.first_looks(reviewer))]
    members = list(screening.candidates(names).values())
    criteria = screening.protocol.in_reason_order()
    brief = [
        screening.head["question"],
        *(f"{c.criterion_id} ({c.kind}): {c.text}" for c in criteria),
    ]
    blank = [""] * len(members)
    votes = ["include", "exclude", "maybe"]
    votes += ["not_retrieved"] * (screening.head["stage"] == "full_text")
    return Sheet(
        [blinded(_record(member)) for member in members],
        dict.fromkeys(("decision", "criterion", "reason"), blank)
        | {
            "protocol": ["\n".join(brief), *blank][: len(members)],
            "reviewer": [reviewer] * len(members),
            PIN: pins(screening.head, members),
        },
        {"decision": votes} | _drop_down("criterion", [c.criterion_id for c in criteria]),
    )


def _drop_down(column: str, values: Sequence[str]) -> dict[str, list[str]]:
    """Excel holds 255 characters in a list."""
    return {column: list(values)} if len(",".join(values)) <= 255 else {}
