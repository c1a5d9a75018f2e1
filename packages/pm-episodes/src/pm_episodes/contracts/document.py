"""What the observation, verdict and episode contracts have in common."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Annotated, Any, TypeVar

import orjson
from pydantic import AfterValidator, ConfigDict, Field, Strict

from pm_core.model import Frozen, parse, trimmed
from pm_core.refusal import Refusal, invalid
from pm_digest import canonical

T = TypeVar("T")
MAX_NESTING = 48
"""With what a trajectory puts around it, a definition stays within what strict JSON reads."""
_MARK = "\N{RIGHTWARDS ARROW}"
"""Starts the part of a validator's message that continues the field's path."""

Many = Annotated[tuple[T, ...], Strict(False)]
"""A list in a document, and a tuple once it is defined."""
Label = Annotated[str, trimmed(200)]
Positive = Annotated[int, Field(ge=1, le=2**53 - 1)]
Size = Annotated[int, Field(ge=0, le=2**53 - 1)]


def json_copy(value: Any) -> Any:
    """A value as it will be once it has been saved and read again."""
    try:
        copy = orjson.loads(canonical(value))
        canonical(copy)  # 1e16 is written as an integer, and is then too large to be one
    except (ValueError, TypeError, AttributeError):
        raise ValueError("must be plain JSON, with no number too large to be exact") from None
    return copy


def is_deeper(value: object, depth: int) -> bool:
    """Whether lists and objects are nested more than `depth` deep in a value."""
    level: Collection[Any] = [[value]]
    for _ in range(depth + 1):
        level = {
            id(member): member  # an object that is used in many places is visited once
            for each in level
            for member in (each.values() if isinstance(each, dict) else each)
            if isinstance(member, (dict, list, tuple))
        }.values()
        if not level:
            return False
    return True


JsonValue = Annotated[Any, AfterValidator(json_copy)]
JsonObject = Annotated[dict[str, Any], AfterValidator(json_copy)]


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
    document = value.document() if isinstance(value, Document) else value
    try:
        _require_schema(model, document)
        if issubclass(model, Contract) and is_deeper(document, MAX_NESTING):
            raise invalid("input", f"is nested more than {MAX_NESTING} deep.", "Flatten it.")
        return parse(model, document)
    except Refusal as refusal:
        message = refusal.message.replace(f"input: {_MARK}", "").replace(f": {_MARK}", ".")
        details = {"field": message.partition(": ")[0]}
        if source is not None:
            message, details = f"{source}: {message}", details | {"file": str(source)}
        raise Refusal(refusal.code, message, refusal.remedy, details) from None


def _require_schema(model: type[Document], document: object) -> None:
    """Another kind of file has one fault, however many of its fields are wrong."""
    if isinstance(document, Mapping):
        schema = model.model_fields["format"].default
        if document.get("schema", schema) != schema:
            remedy = "Correct it, or give the right kind of file: only `replay` takes a trajectory."
            raise invalid("schema", f"must be {schema}.", remedy)


def require_distinct(values: Iterable[Hashable], field: str) -> None:
    """`field` names the place of a value, with `{}` for its index."""
    seen = set()
    for index, value in enumerate(values):
        if value in seen:
            raise Contradiction(field.format(index), "repeats an earlier one")
        seen.add(value)
