"""Reading the rows that someone already has, from TSV, CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from pm_case import engine
from pm_case.formats.notes import Notes
from pm_case.formats.printing import on_one_line
from pm_case.model import MAX_CASES, MAX_ENTRIES, CaseModel, Factor
from pm_core.files import parse_json, read_text
from pm_core.refusal import Refusal, invalid_file
from pm_core.text import inert

if TYPE_CHECKING:
    import _csv

MAX_SUITE_BYTES = 2**28
_HEADER_LINES = 50

_Words = tuple[int, dict[int, str]]
"""A row's place in its file, and what it says for each factor."""


class Line(NamedTuple):
    """One row of a file: the cells that it gives, and whether it has a value that is not known."""

    number: int
    cells: engine.Cells
    unknown: bool


def read_suite(path: Path, space: engine.Space, prefix: str) -> list[tuple[int, engine.Row]]:
    """Whole rows, each after its place in the file."""
    file, rows = _SuiteFile(path, space.model, prefix), []
    for number, cells, _ in file.lines(MAX_CASES):
        if len(cells) < len(space.names):
            given = space.assignment(cells)
            name = next(name for name in space.names if name not in given)
            remedy = "Give every case one of the model's values for every factor."
            raise file.refusal(number, f"has no known value for {name}.", remedy)
        rows.append((number, tuple(value for _, value in cells)))
    return rows


def read_seeds(
    path: Path, space: engine.Space, prefix: str
) -> tuple[list[engine.Cells], list[str]]:
    """Whole or partial rows that the model allows, and warnings of what was dropped."""
    file, seeds = _SuiteFile(path, space.model, prefix), []
    notes = Notes(path, file.unit)
    for number, cells, unknown in file.lines(MAX_ENTRIES):
        if unknown:
            notes.add("an unknown value is dropped", number)
        if engine.completable(space, cells) is None:
            notes.add("the row breaks a constraint, and is skipped", number)
        elif cells:
            seeds.append(cells)
    dropped = f"{path}: {len(file.strangers)} of its columns name no factor, and are dropped."
    return seeds, [dropped] * bool(file.strangers) + notes.warnings()


class _SuiteFile:
    def __init__(self, path: Path, model: CaseModel, prefix: str) -> None:
        self._path, self._text = path, read_text(path, MAX_SUITE_BYTES)
        self._names = _Dictionary((each.factor_id, at) for at, each in enumerate(model.factors))
        self._values = [_Dictionary(_spellings(factor, prefix)) for factor in model.factors]
        self._is_json = bool(re.match(r'\s*+(\[\s*+[{\]]|\{\s*+"include")', self._text))
        self.unit = "case" if self._is_json else "line"
        self.strangers: set[str] = set()
        """The columns that name no factor, once the lines have been read."""

    def lines(self, most: int) -> Iterator[Line]:
        rows = self._objects() if self._is_json else self._table()
        for count, (number, words) in enumerate(rows):
            if count == most:
                raise self.refusal(number, f"is past the limit of {most:,} rows.", "Give fewer.")
            found = {factor: self._values[factor].get(word) for factor, word in words.items()}
            cells = tuple(sorted((f, value) for f, value in found.items() if value is not None))
            unknown = any(value is None and words[f].strip() for f, value in found.items())
            if any(map(str.strip, words.values())) or len(cells) == len(self._values):
                yield Line(number, cells, unknown)

    def refusal(self, number: int, problem: str, remedy: str) -> Refusal:
        if self._is_json:
            return invalid_file(self._path, f"case {number} {problem}", remedy)
        return invalid_file(self._path, problem, remedy, line=number)

    def _factors(self, header: Iterable[str]) -> list[int | None]:
        """The factor that each column names."""
        named = [(name, self._names.get(name)) for name in header]
        self.strangers.update(name for name, at in named if at is None and name.strip())
        known = [at for _, at in named if at is not None]
        if len(set(known)) < len(known):
            raise invalid_file(self._path, "has two columns for one factor.")
        return [at for _, at in named]

    def _table(self) -> Iterator[_Words]:
        source = io.StringIO(self._text, newline="")
        try:
            start, separator = self._header(list(islice(source, _HEADER_LINES)))
            source.seek(0)
            reader = self._reader(islice(source, start, None), separator)
            factors = self._factors(next(reader))
            for row in filter(None, reader):
                words = zip(factors, row, strict=False)
                yield start + reader.line_num, {f: word for f, word in words if f is not None}
        except csv.Error as error:
            raise invalid_file(self._path, f"is not a table: {error}.") from None

    def _header(self, early: list[str]) -> tuple[int, str]:
        """The line, with the separator, that names the most factors."""

        def named(choice: tuple[int, str]) -> int:
            try:
                cells = next(self._reader([early[choice[0]]], choice[1]), [])
            except csv.Error:  # split by the wrong separator, a wide line is one vast cell
                return 0
            return len({*map(self._names.get, cells)} - {None})

        choices = ((start, separator) for start in range(len(early)) for separator in "\t,;")
        best = max(choices, key=named, default=None)
        if not (best and named(best)):
            remedy = f"Name the factors in one of its first {_HEADER_LINES} lines."
            raise invalid_file(self._path, "has no header.", remedy, line=1)
        return best

    def _reader(self, lines: Iterable[str], separator: str) -> "_csv.Reader":
        """PICT and `generate` print cells bare, so a value's own quotation mark is no quoting."""
        if separator == "\t" and any(each.has_quoted for each in (self._names, *self._values)):
            return csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_NONE)
        return csv.reader(lines, delimiter=separator)

    def _objects(self) -> Iterator[_Words]:
        document = parse_json(self._text, self._path)
        cases = document.get("include") if isinstance(document, dict) else document
        if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
            raise invalid_file(self._path, "must be a list of objects, one for each case.")
        for number, case in enumerate(cases, 1):
            members = zip(self._factors(case), case.values(), strict=True)
            yield number, {f: _word(value) for f, value in members if f is not None}


def _word(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


class _Dictionary:
    """Finds a word as it is written or, if only one fits, in another spelling."""

    def __init__(self, meanings: Iterable[tuple[str, int]]) -> None:
        self._exact = dict(meanings)
        self.has_quoted = any(word.startswith('"') for word in self._exact)
        self._folded: dict[str, set[int]] = {}
        for word, meaning in self._exact.items():
            for each in {word, inert(word), on_one_line(word)}:
                self._folded.setdefault(_folded(each), set()).add(meaning)

    def get(self, word: str) -> int | None:
        word = word.strip()
        if word in self._exact:
            return self._exact[word]
        unguarded = word.removeprefix("'")
        if unguarded in self._exact:
            return self._exact[unguarded]
        fits = self._folded.get(_folded(word)) or self._folded.get(_folded(unguarded)) or ()
        return next(iter(fits)) if len(fits) == 1 else None


def _folded(word: str) -> str:
    """Letter case, the encoding of accents, a decimal comma and a `.0` make no other word."""
    word = re.sub(r"\A(-?\d+),(?!\d{3}\Z)(\d+)\Z", r"\1.\2", word)  # 1,000 may be a thousand
    return re.sub(r"\A(-?\d+)\.0+\Z", r"\1", normalize("NFD", word).casefold())


def _spellings(factor: Factor, prefix: str) -> Iterator[tuple[str, int]]:
    """Aliases come first, so that a value's own name wins over another's alias."""
    numbered = list(enumerate(factor.values))
    aliases = [(at, value, a) for at, value in numbered for a in factor.aliases.get(value, ())]
    for at, value, name in (*aliases, *((at, value, value) for at, value in numbered)):
        yield name, at
        if value in factor.negative:
            yield prefix + name, at
