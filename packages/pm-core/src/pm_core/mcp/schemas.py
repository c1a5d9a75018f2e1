"""JSON Schemas for tools, made as short as they can be: a model pays for them on every turn."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode

from pm_core.envelopes import LIFTED
from pm_core.result import Result

Schema = dict[str, Any]

_ONE_SCHEMA = frozenset({"items", "additionalProperties", "not"})
_MANY_SCHEMAS = frozenset({"anyOf", "oneOf", "allOf", "prefixItems"})
# A refusal states these when one is broken, so they need not be paid for in advance.
_UNSAID = frozenset(
    {"title", "pattern", "minLength", "maxLength", "maxItems", "maxProperties", "propertyNames"}
    | {"discriminator", "$defs"}
)
_NULL = {"type": "null"}


def input_schema(request: type[BaseModel]) -> Schema:
    """What a request takes. An optional field is left out, so `null` is not offered for it."""
    return _compact(request, "validation")


def output_schema(result: type[Result]) -> Schema:
    """The envelope around a result, or around a refusal."""
    data = _compact(result, "serialization")
    data["properties"] = {k: v for k, v in data["properties"].items() if k not in LIFTED}
    data["required"] = [name for name in data.get("required", ()) if name not in LIFTED]
    text_or_null = {"type": ["string", "null"]}
    return {
        "type": "object",
        "properties": {
            "ok": {"type": "boolean"},
            "revision": text_or_null,
            "data": data,
            "next_cursor": text_or_null,
            "refusal": {"type": "object"},
        },
        "required": ["ok"],
    }


def _compact(model: type[BaseModel], mode: JsonSchemaMode) -> Schema:
    """A model's schema with its references written out, since not every client follows them."""
    whole = model.model_json_schema(mode=mode)
    shortener = _Shortener(whole.get("$defs", {}), is_input=mode == "validation")
    return {"properties": {}, **shortener.short(_without(whole, "description"))}


class _Shortener(NamedTuple):
    definitions: Mapping[str, Schema]
    is_input: bool
    inside: frozenset[str] = frozenset()
    """The references that are being written out."""

    def short(self, schema: Schema) -> Schema:
        if reference := schema.get("$ref"):
            if reference in self.inside:  # a recursive type: anything, from here down
                return {}
            target = _without(self.definitions[reference.rpartition("/")[2]], "description")
            deeper = self._replace(inside=self.inside | {reference})
            return deeper.short(target | _without(schema, "$ref"))
        short: Schema = {}
        for key, value in schema.items():
            if key == "properties":
                short[key] = self._members(value, schema.get("required", ()))
            elif key in _MANY_SCHEMAS:
                # Without their patterns two alternatives may overlap, which `oneOf` forbids.
                short[key.replace("oneOf", "anyOf")] = list(map(self.short, value))
            elif key in _ONE_SCHEMA and isinstance(value, dict):
                short[key] = self.short(value)
            elif _worth_saying(key, value, is_input=self.is_input):
                short[key] = value
        return short if self.is_input else _quick_to_check(short)

    def _members(self, members: Mapping[str, Schema], required: Collection[str]) -> Schema:
        return {
            name: self.short(_not_null(each) if self.is_input and name not in required else each)
            for name, each in members.items()
        }


def _not_null(schema: Schema) -> Schema:
    if _NULL not in schema.get("anyOf", ()):
        return schema
    others = [each for each in schema["anyOf"] if each != _NULL]
    return (others[0] if len(others) == 1 else {"anyOf": others}) | _without(schema, "anyOf")


def _quick_to_check(schema: Schema) -> Schema:
    """Clients check every answer against its schema, which can cost more than the answer did.

    So alternatives become a list of types, and a table's plain cells are described, not checked.
    """
    if (choices := schema.get("anyOf")) and all(map(_is_plain, choices)):
        return {"type": list(dict.fromkeys(name for each in choices for name in _types(each)))}
    match choices:
        case [{"type": "object" | "array" as kind} as nested, {"type": "null"}]:
            return {**nested, "type": [kind, "null"]}
    if "enum" in schema or "const" in schema:
        return _without(schema, "type")
    row = schema.get("items", {})
    cells = row.get("properties", {})
    if plain := {name: "|".join(_types(each)) for name, each in cells.items() if _is_plain(each)}:
        description = ", ".join(f"{name}: {types}" for name, types in plain.items())
        others = {name: each for name, each in cells.items() if name not in plain}
        return schema | {"items": row | {"properties": others, "description": description}}
    return schema


def _is_plain(schema: Schema) -> bool:
    return schema.keys() == {"type"}


def _types(schema: Schema) -> list[str]:
    return [schema["type"]] if isinstance(schema["type"], str) else list(schema["type"])


def _worth_saying(key: str, value: Any, *, is_input: bool) -> bool:
    if key == "default":
        return is_input and value is not False and value not in (None, "", [], {})
    if key == "description":
        return is_input
    return key not in _UNSAID and not (key == "additionalProperties" and isinstance(value, bool))


def _without(schema: Schema, key: str) -> Schema:
    return {name: value for name, value in schema.items() if name != key}
