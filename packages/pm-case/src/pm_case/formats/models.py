"""Reading a model from a file: our JSON or TOML, or PICT's language."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pm_case import engine
from pm_case.model import CaseModel, Strength
from pm_core.files import parse_document, read_text
from pm_core.model import parse
from pm_core.refusal import Refusal, invalid_file

MAX_FILE_BYTES = 2**25

# A JSON object's first key, or what only a TOML model has: a `factors` table or array.
_OURS = re.compile(r'\A\s*\{\s*"|^[ \t]*(?:\[\[ *factors *\]\]|factors *= *\[)', re.MULTILINE)

Warn = Callable[[str], object]


class ModelOptions(NamedTuple):
    """What PICT takes from its command line. `strength` overrides any model's own."""

    strength: Strength | None = None
    value_separator: str = ","
    alias_separator: str = "|"
    negative_prefix: str = "~"
    case_sensitive: bool = False


def read_model_file(
    path: Path | str, options: ModelOptions | None = None, warn: Warn = warnings.warn
) -> CaseModel:
    """Read and check a model, keeping the file's order. `warn` is told of each probable slip."""
    from pm_case.rules.doubts import doubt_warnings
    from pm_case.survey import doubts_of

    space = read_space(Path(path), options or ModelOptions(), warn)
    for doubt in doubt_warnings(doubts_of(space)):
        warn(doubt)
    return space.model


def read_space(path: Path, options: ModelOptions, warn: Warn) -> engine.Space:
    """A file's space. A refusal names the file, and the line or field at fault."""
    text = read_text(path, MAX_FILE_BYTES)
    if path.suffix.lower() in (".yaml", ".yml"):  # it would pass for PICT's, and mean nonsense
        raise invalid_file(path, "is YAML.", "Write the model as JSON, TOML or in PICT's language.")
    if not _OURS.search(text) and path.suffix.lower() not in (".json", ".toml"):
        return _pict_space(text, path, options, warn)
    overrides = {"strength": options.strength, "case_sensitive": options.case_sensitive}
    given = {name: value for name, value in overrides.items() if value}
    document = parse_document(text, path) | given
    try:
        return engine.compile_model(parse(CaseModel, document))
    except Refusal as refusal:
        from pm_case.formats.positions import position

        raise _in_file(refusal, path, position(text, str(refusal.details.get("field")))) from None


def _pict_space(text: str, path: Path, options: ModelOptions, warn: Warn) -> engine.Space:
    from pm_case.formats.pict import read_pict

    model, notes = read_pict(text, path, options)
    for note in notes:
        warn(note)
    try:
        return engine.compile_model(model)
    except Refusal as refusal:
        raise _in_file(refusal, path, {}) from None


def _in_file(refusal: Refusal, path: Path, place: dict[str, int]) -> Refusal:
    where = ", ".join([str(path), *(f"{name} {at}" for name, at in place.items())])
    details = {"file": str(path), **place, **refusal.details}
    return Refusal(refusal.code, f"{where}: {refusal.message}", refusal.remedy, details)
