"""BibTeX, with the repeated keys and fields that databases write."""

import logging
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names

from pm_core.refusal import invalid_file
from pm_screen.records.dialects import refuse_other_formats
from pm_screen.records.fields import Entry, Value, column_name
from pm_screen.records.limits import expands_too_far, most_expanded

# What it would log is either recovered or refused here.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())

_VERBATIM = ("url", "doi", "file", "eprint")
_ACCENT = r"""(?:[`'^"~=.]|[Hbcdkruv](?![A-Za-z]) ?)(?:\{\\?\w?\}|\\[ij]\b ?|\w)?"""
_MACRO = r"[A-Za-z]{1,30} ?(?:\{[^{}\\%&#$~]{0,40}\}){0,2}"
# Databases leave %, &, #, "~5" and "$20" unescaped, so those stay as they are.
_LATEX = re.compile(rf"\\(?:{_ACCENT}|{_MACRO}|.)|[{{}}]|(?<=[\w.,])~|\$(?!\d[\d.,]*+(?:[ ;)]|$))")


def read_bibtex(text: str, source: object) -> Iterator[Entry]:
    library = parse_string(text, parse_stack=[])
    strings = {each.key.lower(): "".join(_pieces(each.value, {})) for each in library.strings}
    room = most_expanded(len(text))
    for found in library.blocks:
        block, line = found, (found.start_line or 0) + 1
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
            block = block.ignore_error_block
        if isinstance(block, model.ParsingFailedBlock) or (
            isinstance(block, model.ImplicitComment)
            and re.search(r"^[ \t]*(?:@\w+|title\s*=)", block.comment, re.MULTILINE | re.IGNORECASE)
        ):
            remedy = "Check that its braces balance and that commas separate its fields."
            raise invalid_file(source, "this BibTeX entry cannot be read.", remedy, line=line)
        if isinstance(block, model.ImplicitComment):
            refuse_other_formats(block.comment.split("\n"), line, source)
        if isinstance(block, model.Entry):
            values: dict[str, Value] = {"id": block.key, "entry type": block.entry_type}
            for field in block.fields:
                pieces = _pieces(field.value, strings)
                if (room := room - sum(map(len, pieces))) < 0:
                    raise expands_too_far(source, "Use its @string definitions less often.")
                name, value = column_name(field.key), "".join(pieces)
                if name == "author":
                    values[name] = list(map(_plain, split_multiple_persons_names(value)))
                elif not values.get(name):
                    values[name] = value.replace("\\_", "_") if name in _VERBATIM else _plain(value)
            yield Entry(line, values)


def _pieces(value: str, strings: dict[str, str]) -> list[str]:
    """The texts that a value joins with #, each given in place or by the name of a string."""
    value = " ".join(value.split())
    if value[:1] + value[-1:] in ("{}", '""'):
        return [value[1:-1]]
    if len(parts := value.split("#")) > 1:
        return [piece for part in parts for piece in _pieces(part, strings)]
    return [strings.get(value.lower(), value)]


def _plain(latex: str) -> str:
    if "\\" not in latex:
        return latex.replace("{", "").replace("}", "")
    return _LATEX.sub(lambda found: _converted(found[0]), latex)


@lru_cache(maxsize=4096)
def _converted(latex: str) -> str:
    """One macro or sign as text. The converter is too slow to be given whole fields."""
    if not latex.startswith("\\"):
        return " " if latex == "~" else ""
    try:
        return str(_converter().latex_to_text(latex))
    except Exception:  # malformed LaTeX fails in many ways, and is still readable as it is
        return latex


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text  # type: ignore[import-untyped]

    logging.getLogger("pylatexenc").addHandler(logging.NullHandler())
    return LatexNodes2Text()
