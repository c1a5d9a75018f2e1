"""Printing a suite, so that in every format a value is one cell and nothing but text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, cycle
from typing import TYPE_CHECKING, Literal

from pm_core.text import inert

if TYPE_CHECKING:
    from pm_case.model import CaseModel

Form = Literal["tsv", "csv", "json", "markdown", "github-matrix"]
Table = Sequence[Sequence[str]]
"""The header, then the cases."""

_FORMULA = re.compile(r"'*(?:[=@]|[+-](?![\d.]*$))")


def shown(model: "CaseModel", rows: Iterable[Sequence[int]], prefix: str) -> list[list[str]]:
    """Rows in words: aliases take turns, and a negative value has its prefix."""
    turns = [
        [
            cycle([prefix * (v in f.negative) + n for n in (v, *f.aliases.get(v, ()))])
            for v in f.values
        ]
        for f in model.factors
    ]
    return [[next(turns[factor][value]) for factor, value in enumerate(row)] for row in rows]


def printed(table: Table, form: Form) -> Iterator[str]:
    match form:
        case "tsv":
            yield from _lines(table, "\t", on_one_line)
        case "csv":
            text, cell = io.StringIO(), cache(_for_spreadsheet)
            csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in table)
            yield text.getvalue()
        case "markdown":
            header, *cases = (f"| {line[:-1]} |\n" for line in _lines(table, " | ", _for_markdown))
            yield from (header, "| --- " * len(table[0]) + "|\n", *cases)
        case _:
            listed = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
            yield _json(listed if form == "json" else {"include": listed}) + "\n"


def respelling_warnings(table: Table, form: Form) -> list[str]:
    """Say so if a format cannot hold every character of these names and values."""
    spell = {"tsv": on_one_line, "markdown": on_one_line, "csv": inert}.get(form, str)
    if changed := sum(spell(cell) != cell for cell in set(chain(*table))):
        return [
            f"{changed} names or values hold a tab, line break or control character, which {form} "
            "spells as <U+0009> and the like. `--format json` gives them exactly."
        ]
    return []


def on_one_line(text: str) -> str:
    """Spell out whatever could end a cell or a row, or steer a terminal."""
    return re.sub("[\t\r\n\u2028\u2029]", lambda found: f"<U+{ord(found[0]):04X}>", inert(text))


def _lines(table: Table, separator: str, spell: Callable[[str], str]) -> Iterator[str]:
    cell = cache(spell)
    return (separator.join(map(cell, row)) + "\n" for row in table)


def _for_spreadsheet(text: str) -> str:
    return "'" * bool(_FORMULA.match(text)) + inert(text)


def _for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", on_one_line(text))


def _json(document: object) -> str:
    """Letters of every script stay readable, and whatever is not printable is escaped."""
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    return text.translate({ord(c): json.dumps(c)[1:-1] for c in set(text) if not c.isprintable()})
