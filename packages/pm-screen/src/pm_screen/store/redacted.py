"""Reading stored values from which `pm redact` has erased some text."""

from typing import Any

from pydantic import ValidationError

from pm_core.ledger.event import REDACTED
from pm_core.model import Model, parse


def restored(model: type[Model], value: Any) -> Model:
    """Validate a stored value. The mark of an erasure may have made a text too long; it is cut."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        for fault in error.errors():
            if fault["type"] == "string_too_long" and REDACTED in fault["input"]:
                value = _replaced(value, fault["loc"], _cut(fault["input"], **fault["ctx"]))
    return parse(model, value)


def _cut(text: str, max_length: int) -> str:
    return text[:max_length] if REDACTED in text[:max_length] else text[-max_length:]


def _replaced(value: Any, path: tuple[int | str, ...], text: str) -> Any:
    if not path:
        return text
    copy = value.copy()
    copy[path[0]] = _replaced(value[path[0]], path[1:], text)
    return copy
