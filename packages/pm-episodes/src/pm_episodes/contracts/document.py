"""What the observation, verdict and episode contracts have in common."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Annotated, Any, TypeVar

import orjson
from pydantic import AfterValidator, ConfigDict, Field, Strict

from pm_core.model import Frozen, parse, trimmed
from pm_core.refusal import Refusal
from pm_digest import JsonError, canonical

T = TypeVar("T")
_MARK = "\N{RIGHTWARDS ARROW}"
"""Starts the part of a validator's message that continues the field's path."""

Many = Annotated[tuple[T, ...], Strict(False)]
"""A list in a document, and a tuple once it is defined."""
Label = Annotated[str, trimmed(200)]
Positive = Annotated[int, Field(ge=1, le=2**53 - 1)]
Size = Annotated[int, Field(ge=0, le=2**53 - 1)]


def _json_copy(value: Any) -> Any:
    try:
        return orjson.loads(canonical(value))
    except JsonError:
        raise ValueError("must be plain JSON") from None


JsonValue = Annotated[Any, AfterValidator(_json_copy)]
JsonObject = Annotated[dict[str, Any], AfterValidator(_json_copy)]


class Document(Frozen):
    """A model that is read from JSON and written back under the same names."""

    model_config = ConfigDict(serialize_by_alias=True)

    def document(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Contract(Document):
    id: Label
    version: Positive


class Contradiction(ValueError):
    """Raised by a model's validator: `field`, relative to that model, disagrees with the rest."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{_MARK}{field}: {problem}")


D = TypeVar("D", bound=Document)


def define(model: type[D], value: Mapping[str, Any] | D, source: object = None) -> D:
    """Validate and copy a definition, or refuse and name the field at fault in full."""
    try:
        return parse(model, value.document() if isinstance(value, Document) else value)
    except Refusal as refusal:
        message = refusal.message.replace(f"input: {_MARK}", "").replace(f": {_MARK}", ".")
        details = {"field": message.partition(": ")[0]}
        if source is not None:
            message, details = f"{source}: {message}", details | {"file": str(source)}
        raise Refusal(refusal.code, message, refusal.remedy, details) from None


def require_distinct(values: Iterable[Hashable], field: str) -> None:
    """`field` names the place of a value, with `{}` for its index."""
    seen = set()
    for index, value in enumerate(values):
        if value in seen:
            raise Contradiction(field.format(index), "repeats an earlier one")
        seen.add(value)
