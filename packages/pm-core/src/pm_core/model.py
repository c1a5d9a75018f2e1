"""The strict models and field types from which requests and results are made."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from pm_core.refusal import Refusal
from pm_core.text import Privacy, fault

_DIGEST = r"^[0-9a-f]{64}$"
_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,95}$"
_KEY = r"^[^\p{Cc}]{1,256}$"
_FIELD_NAME = r"^[a-z][a-z0-9_]{0,63}$"
_PATTERNS = {
    _DIGEST: "must be 64 lower-case hex digits",
    _NAME: "must be 1 to 96 letters, digits or `_.:-`, starting with a letter or digit",
    _KEY: "must be 1 to 256 characters on one line",
    _FIELD_NAME: "must be 1 to 64 lower-case letters, digits or `_`, starting with a letter",
}

Digest = Annotated[str, StringConstraints(pattern=_DIGEST)]
Name = Annotated[str, StringConstraints(pattern=_NAME)]
"""An item id or a like identifier. It never needs quoting in a shell."""
Key = Annotated[str, StringConstraints(strip_whitespace=True, pattern=_KEY)]
"""An operation key or an outside identifier, such as a DOI or `owner/repo#12`."""
FieldName = Annotated[str, StringConstraints(pattern=_FIELD_NAME)]


def trimmed(most: int, least: int = 1) -> StringConstraints:
    """Text trimmed at both ends, of a length in code points: `Annotated[str, trimmed(400)]`."""
    return StringConstraints(strip_whitespace=True, min_length=least, max_length=most)


class Argument(NamedTuple):
    """Marks a request field as positional on the command line: `Annotated[str, Argument()]`.

    With `words`, the remaining arguments are joined by spaces.
    """

    words: bool = False


class Flags(NamedTuple):
    """Gives a request field's option other spellings: `Annotated[str, Flags("--tag --tags")]`."""

    spellings: str


ItemId = Annotated[Name, Argument(), Field(description="The item's id.")]
OpKey = Annotated[
    Key, Field(description="Operation key: repeating a request under it writes nothing twice.")
]
Revision = Annotated[Digest, Field(description="Refuse unless the item is at this revision.")]


class Frozen(BaseModel):
    """Immutable, strictly typed, and closed to unknown fields. Its schema is built on first use."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, defer_build=True, hide_input_in_errors=True
    )


class Request(Frozen):
    """The input of an operation. Its text is checked against `privacy` before anything runs."""

    privacy: ClassVar[Privacy | None] = "credentials"

    def submitted(self) -> dict[str, Any]:
        """The text to check. Override it to leave out imported text, which is masked instead."""
        return self.model_dump(mode="json")

    def identity(self) -> dict[str, Any]:
        """What makes two requests the same one, for replay.

        Defaults are left out, so that a release which adds a field still replays old requests.
        Override it to put in order what has none, or to stand a digest in for bulk.
        """
        return self.model_dump(mode="json", exclude_defaults=True)


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], value: object, *, source: object = None) -> Model:
    """Validate a value, or refuse and name the fields at fault (and the file, if any)."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        found = error.errors(include_url=False, include_input=False)
    faults = [(_path(each["loc"]), _problem(each)) for each in found[:3]]
    message = "; ".join(f"{field}: {problem}" for field, problem in faults)
    more = f" (and {len(found) - len(faults)} more)" if len(found) > len(faults) else ""
    raise Refusal(
        "invalid_input",
        f"{'' if source is None else f'{source}: '}{message}{more}.",
        "Correct the named fields and try again.",
        {"field": faults[0][0]} | ({} if source is None else {"file": str(source)}),
    )


def _path(steps: tuple[int | str, ...]) -> str:
    """A dotted path. An unknown key is the caller's text, so it is named only if harmless."""
    names = (str(step) for step in steps if step != "[key]")
    return ".".join("?" if len(n) > 64 or fault(n, "personal") else n for n in names) or "input"


def _problem(error: Mapping[str, Any]) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "missing":
            return "is required"
        case "extra_forbidden":
            return "is not a known field"
        case "value_error":
            return str(context["error"])
        case "union_tag_invalid":
            return f"must be one of {context['expected_tags']}"
        case "string_unicode":
            return "is not valid Unicode"
        case "union_tag_not_found":
            return f"needs its {context['discriminator']}"
        case "tuple_type":
            return "must be a list"
        case "model_type":
            return "must be an object"
        case "string_pattern_mismatch":
            return _PATTERNS.get(context["pattern"], f"must match {context['pattern']}")
    message: str = error["msg"]
    return re.sub("^(Input|String|List|Tuple|Dictionary|Value) | after validation", "", message)
