"""Reading a model from a file: our JSON or TOML, or PICT's language."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pm_case.model import CaseModel, Strength
from pm_core.files import parse_document, read_text
from pm_core.model import parse
from pm_core.refusal import Refusal
from pm_core.text import inert

MAX_FILE_BYTES = 2**25

# A JSON object's first key, or what only a TOML model has: a `factors` table or array.
_OURS = re.compile(r'\A\s*\{\s*"|^[ \t]*(?:\[\[ *factors *\]\]|factors *= *\[)', re.MULTILINE)


class ModelOptions(NamedTuple):
    """What PICT takes from its command line. `strength` overrides any model's own."""

    strength: Strength | None = None
    value_separator: str = ","
    alias_separator: str = "|"
    negative_prefix: str = "~"
    case_sensitive: bool = False


def to_stderr(warning: str) -> None:
    print(f"warning: {inert(warning)}", file=sys.stderr)


def read_model_file(
    path: Path, options: ModelOptions | None = None, warn: Callable[[str], None] = to_stderr
) -> CaseModel:
    """Read a model, keeping the file's order. A refusal names the line or field at fault."""
    return parse_model(read_text(path, MAX_FILE_BYTES), path, options or ModelOptions(), warn)


def parse_model(
    text: str, path: Path, options: ModelOptions, warn: Callable[[str], None] = to_stderr
) -> CaseModel:
    if _is_pict(text, path):
        from pm_case.formats.pict import read_pict

        return read_pict(text, path, options, warn)
    overrides = {"strength": options.strength, "case_sensitive": options.case_sensitive}
    given = {name: value for name, value in overrides.items() if value}
    document = parse_document(text, path) | given
    try:
        return parse(CaseModel, document)
    except Refusal as refusal:
        raise located(refusal, path, text) from None


def located(refusal: Refusal, path: Path, text: str) -> Refusal:
    """A model's refusal, with its file and, in JSON or TOML, the place of the field at fault."""
    from pm_case.formats.positions import position

    place = {} if _is_pict(text, path) else position(text, str(refusal.details.get("field")))
    where = ", ".join([str(path), *(f"{name} {at}" for name, at in place.items())])
    details = {"file": str(path), **place, **refusal.details}
    return Refusal(refusal.code, f"{where}: {refusal.message}", refusal.remedy, details)


def _is_pict(text: str, path: Path) -> bool:
    return not _OURS.search(text) and path.suffix.lower() not in (".json", ".toml")
