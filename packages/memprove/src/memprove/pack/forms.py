"""The text forms of a Capsule: the Pack, chosen claims, and the record for a person."""

from collections.abc import Sequence
from functools import partial

from memprove.pack import lines
from memprove.pack.ladder import BaseLine, ClaimLine, Ladder, Line, fitted, joined, plain
from memprove.quoting import counted, numbers, quote
from memprove.rules.capsule import FORMAT, MOST_BASES, Capsule
from memprove.rules.task import Claim
from memprove.rules.verdicts import ONTOLOGY, VERIFIED

_GROUPS = ("retired", "verified", "fact", "decision", "open_item", "next_action")
"""In the order in which they give way to a budget. The next action never does."""


def pack(capsule: Capsule, budget: int, query: str | None = None) -> str:
    return fitted(partial(_ladder, capsule, query), budget)


def _ladder(capsule: Capsule, query: str | None) -> Ladder:
    task, present = capsule.task, capsule.judge.present
    claims = [claim for claim in task.claims.values() if claim.standing == "active"]
    asked = []
    if query is not None:
        from memprove.pack.search import search, with_successors

        matches = search(list(task.claims.values()), query)
        ranked = f": {numbers(claim.number for claim in matches)}" if matches else ""
        asked = [f"Query: {quote(query)}; {len(matches)} match{'es' * (len(matches) != 1)}{ranked}"]
        claims = [c for c in with_successors(matches) if _group(capsule, c) != "next_action"]
        claims += task.active("next_action") if matches else ()

    frames, folded, unlisted = lines.Frames(capsule), Line(), Line()
    groups: dict[str, list[ClaimLine]] = {name: [] for name in _GROUPS}
    listed = []
    for claim in claims:
        group = _group(capsule, claim)
        listed.append(ClaimLine(claim, frames.of(claim), verified=group == "verified"))
        groups[group].append(listed[-1])
    statements: list[Line]
    if query is None:
        statements = [
            *groups["open_item"],
            *groups["fact"],
            *plain(lines.rerun_lines(capsule)),
            *groups["verified"],
            folded,
            *groups["decision"],
            *groups["next_action"],
            unlisted,
            *plain(lines.retired_lines(task)),
        ]
    else:
        statements = [*listed, folded, unlisted]
    head = lines.short(present.commit if present else None)
    header = (
        f"Pack: v{FORMAT}, capsule_digest {capsule.document['capsule_digest'][:12]}, ledger "
        f"sequence {task.sequence}, HEAD {head}, budget "
    )
    everything = [
        *plain([f"Ontology: {ONTOLOGY}", *asked]),
        *plain([lines.task_line(capsule), lines.integrity_line(task)]),
        *plain(lines.session_lines(task, capsule.own)),
        *plain([*lines.last_passed_lines(capsule), *lines.action_lines(capsule)]),
        *_base_lines(capsule, claims),
        *statements,
        Line(f"Gaps: {', '.join(capsule.gaps()) or 'none'}"),
    ]
    direction = 1 if query is None else -1  # low numbers give way first, or the worst matches
    cuttable = [line for name in _GROUPS[:-1] for line in groups[name][::direction]]
    return Ladder(header, everything, cuttable, folded, unlisted)


def _group(capsule: Capsule, claim: Claim) -> str:
    if claim.standing != "active":
        return "retired"
    ruling = capsule.rulings.get(claim.number)
    return "verified" if ruling and ruling.verdict == VERIFIED else claim.kind


def _base_lines(capsule: Capsule, claims: Sequence[Claim]) -> list[Line]:
    bases, rest = capsule.bases([claim for claim in claims if claim.number in capsule.rulings])
    older = f"Base: {counted(rest, 'older run')} not compared (more than {MOST_BASES} bases)"
    return [
        *plain([older] if rest else []),
        *(BaseLine(lines.base_line(base), lines.base_line(base, names=False)) for base in bases),
    ]


def chosen(capsule: Capsule, claims: Sequence[Claim]) -> str:
    """The full Pack lines of some claims, after their bases."""
    bases = (line.text for line in _base_lines(capsule, claims))
    return joined([*bases, *map(lines.Frames(capsule).line, claims)])


def for_person(capsule: Capsule, claims: Sequence[Claim] | None, *, retired: bool) -> str:
    frames, task = lines.Frames(capsule, for_person=True), capsule.task
    if claims is not None:
        return joined(map(frames.line, claims))
    shown = (claim for claim in task.claims.values() if retired or claim.standing == "active")
    return joined(
        [
            lines.task_line(capsule),
            *([lines.integrity_line(task)] if task.damage else ()),
            *map(frames.line, shown),
            *lines.rerun_lines(capsule),
            *(() if retired else lines.retired_lines(task)),
        ]
    )
