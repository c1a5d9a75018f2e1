"""Reading the votes cast in a file: in a blind workbook, an export, Rayyan or ASReview."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pm_core.files import parse_json
from pm_core.model import Frozen, parse
from pm_core.refusal import invalid_file
from pm_core.text import inert, mask
from pm_screen.exchange.sheets import DECISION_OF, JUDGMENTS
from pm_screen.model.imported import clipped
from pm_screen.model.judgments import Decision
from pm_screen.model.protocol import MAX_PROSE
from pm_screen.records import Record
from pm_screen.records.files import read_files
from pm_screen.records.votes import DECISIONS
from pm_screen.rules.matching import PIN

_WORDS: dict[str, Decision] = {
    **DECISIONS,
    "not retrieved": "not_retrieved",
    "not_retrieved": "not_retrieved",
}


class Cast(NamedTuple):
    """One vote. No reviewer means an adjudication, and an empty one that the file does not say."""

    reviewer: str | None
    vote: Decision
    criterion: str | None
    reason: str
    quotation: str | None = None


class Voted(NamedTuple):
    where: str
    record: Record
    votes: list[Cast]


class _Judgment(Frozen):
    reviewer: str | None
    vote: Decision
    criterion: str | None = None
    reason: str = ""
    quotation: str | None = None


class _Cell(Frozen):
    """What an export writes in its `judgments` column."""

    judgments: list[_Judgment]


def read_votes(path: Path) -> tuple[str, list[Voted]]:
    """A file's digest, and those of its records that hold a vote."""
    records, (file,) = read_files([path])
    voted = []
    for number, record in enumerate(records, 1):
        where = f"{path}, record {number}"
        if votes := [cast._replace(reason=tidy(cast.reason)) for cast in _votes(where, record)]:
            voted.append(Voted(where, record, votes))
    if not voted:
        raise invalid_file(path, "holds no votes.", "Fill in its `decision` column and save it.")
    return file.sha256, voted


def tidy(reason: str) -> str:
    """A reason from elsewhere is never refused: it is put on one line, masked and cut."""
    return clipped(mask(inert(" ".join(reason.split()))).text, MAX_PROSE)


def _votes(where: str, record: Record) -> Iterator[Cast]:
    cells = record.extra
    word = cells.get("decision", "")
    exported = _exported(where, cells[JUDGMENTS]) if cells.get(JUDGMENTS) else None
    if exported is not None and not _typed_over(cells, exported):
        yield from exported
    elif word:
        if not (vote := _WORDS.get(word.lower())):
            raise invalid_file(where, "its decision is not include, exclude or maybe.")
        yield Cast(cells.get("reviewer", ""), vote, cells.get("criterion"), cells.get("reason", ""))
    elif PIN in cells and (cells.get("criterion") or cells.get("reason")):
        raise invalid_file(where, "has a criterion or a reason, but no decision.")
    else:
        yield from (Cast(each.reviewer, each.decision, None, each.reason) for each in record.votes)


def _typed_over(cells: Mapping[str, str], exported: Sequence[Cast]) -> bool:
    """Whether someone has put a decision or a criterion of their own into an export."""
    decisions = {DECISION_OF.get(cells.get("disposition", ""))}
    decisions |= {"not_retrieved"} & {cast.vote for cast in exported}
    criterion = cells.get("criterion")
    return bool(cells.get("decision")) and (
        cells["decision"] not in decisions
        or bool(criterion and criterion not in {cast.criterion for cast in exported})
    )


def _exported(where: str, text: str) -> list[Cast]:
    cell = parse(_Cell, {JUDGMENTS: parse_json(text, where)}, source=where)
    return [Cast(**dict(each)) for each in cell.judgments]
