"""Suites as files: printing rows, and reading the rows that someone already has."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Literal, NamedTuple
from unicodedata import normalize

import orjson

from pm_case.model import CaseModel, Factor
from pm_core.files import parse_json, read_text
from pm_core.refusal import invalid_file

Form = Literal["tsv", "csv", "json", "markdown", "github-matrix"]

_FORMULA = re.compile(r"'*(?:[=@]|[+-](?![\d.]*$))")


def shown(model: CaseModel, rows: Iterable[Sequence[int]], prefix: str) -> list[list[str]]:
    """Rows in words: aliases take turns, and a negative value has its prefix."""
    turns = [
        [
            cycle([prefix * (v in f.negative) + n for n in (v, *f.aliases.get(v, ()))])
            for v in f.values
        ]
        for f in model.factors
    ]
    return [[next(turns[factor][value]) for factor, value in enumerate(row)] for row in rows]


def spelled(header: Sequence[str], rows: Sequence[Sequence[str]], form: Form) -> Iterator[str]:
    if form in ("json", "github-matrix"):
        cases = [dict(zip(header, row, strict=True)) for row in rows]
        yield orjson.dumps(cases if form == "json" else {"include": cases}).decode() + "\n"
    elif form == "markdown":
        names, *cells = (" | ".join(map(_markdown, row)) for row in (header, *rows))
        yield from (f"| {line} |\n" for line in (names, " | ".join(["---"] * len(header)), *cells))
    elif form == "tsv":
        yield from ("\t".join(map(_tsv, row)) + "\n" for row in (header, *rows))
    else:
        text = io.StringIO()
        guarded = (["'" * bool(_FORMULA.match(c)) + c for c in row] for row in (header, *rows))
        csv.writer(text, lineterminator="\n").writerows(guarded)
        yield text.getvalue()


def _markdown(cell: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(cell.splitlines()))


def _tsv(cell: str) -> str:
    """Cells are bare, as PICT's are, unless a reader could not tell where one ends."""
    return '"' + cell.replace('"', '""') + '"' if re.search(r'^"|[\t\r\n]', cell) else cell


class Line(NamedTuple):
    """One row of a file: an index for each factor that it gives, and those it gives wrongly."""

    number: int
    row: list[int | None]
    unknown: list[str]


def read_rows(path: Path, model: CaseModel, prefix: str) -> tuple[list[Line], int]:
    """A file's rows, and how many of its columns name no factor."""
    names = _Words((factor.factor_id, at) for at, factor in enumerate(model.factors))
    values = [_Words(_spellings(factor, prefix)) for factor in model.factors]
    header, table = _table(path, names)
    places = [names.get(name) for name in header]
    known = [at for at in places if at is not None]
    if len(set(known)) < len(known):
        raise invalid_file(path, "has two columns for one factor.")
    lines = []
    for number, cells in table:
        line = Line(number, [None] * len(values), [])
        for at, cell in zip(places, [*cells, *[""] * len(places)], strict=False):
            if at is not None:
                line.row[at] = values[at].get(cell)
                if line.row[at] is None and cell.strip():
                    line.unknown.append(model.factors[at].factor_id)
        if any(map(str.strip, cells)) or (cells and None not in line.row):
            lines.append(line)
    return lines, sum(at is None and bool(n.strip()) for at, n in zip(places, header, strict=True))


class _Words:
    """Finds a word as it is written or, if only one fits, in another spelling."""

    def __init__(self, meanings: Iterable[tuple[str, int]]) -> None:
        self._exact = dict(meanings)
        self._folded: dict[str, set[int]] = {}
        for word, meaning in self._exact.items():
            self._folded.setdefault(_folded(word), set()).add(meaning)

    def get(self, word: str) -> int | None:
        word = word.strip()
        for each in (word, word.removeprefix("'")):
            if each in self._exact:
                return self._exact[each]
        fits = self._folded.get(_folded(word), ())
        return next(iter(fits)) if len(fits) == 1 else None


def _folded(word: str) -> str:
    """Letter case, the encoding of accents and a whole number's `.0` make no other word."""
    return re.sub(r"\A(-?\d+)\.0+\Z", r"\1", normalize("NFD", word).casefold())


def _spellings(factor: Factor, prefix: str) -> Iterator[tuple[str, int]]:
    """Aliases come first, so that a value's own name wins over another's alias."""
    numbered = list(enumerate(factor.values))
    aliases = [(at, value, a) for at, value in numbered for a in factor.aliases.get(value, ())]
    for at, value, name in (*aliases, *((at, value, value) for at, value in numbered)):
        yield name, at
        if value in factor.negative:
            yield prefix + name, at


def _table(path: Path, names: _Words) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header is the early row, with the separator, that names the most factors."""
    text = read_text(path, 2**28)
    if re.match(r'\s*(\[\s*[{\]]|\{\s*"include")', text):
        return _json_table(path, text)
    early = io.StringIO(text[: 2**20], newline=None).read().split("\n")[:50]
    try:
        named, _, start, separator = max(
            (len({*map(names.get, cells)} - {None}), -start, start, separator)
            for separator in "\t,;"
            for start, line in enumerate(early)
            for cells in csv.reader([line], delimiter=separator)
        )
        if not named:
            raise invalid_file(path, "has no header.", "Name the factors in its first row.", line=1)
        source = io.StringIO(text, newline="")
        for _ in range(start):
            source.readline()
        reader = csv.reader(source, delimiter=separator)
        return next(reader), [(start + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise invalid_file(path, f"is not a table: {error}.") from None


def _json_table(path: Path, text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    document = parse_json(text, path)
    cases = document.get("include") if isinstance(document, dict) else document
    if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
        raise invalid_file(path, "must be a list of objects, one for each case.")
    header = list(dict.fromkeys(name for case in cases for name in case))
    cells = ([case.get(name, "") for name in header] for case in cases)
    rows = ([c if isinstance(c, str) else orjson.dumps(c).decode() for c in row] for row in cells)
    return header, list(enumerate(rows, 1))
