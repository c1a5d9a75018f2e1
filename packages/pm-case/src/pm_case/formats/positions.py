"""Finding where a field is written in a JSON or TOML model, which their parsers do not say."""

import re
from typing import Any

from pm_core.files import parse_document
from pm_core.refusal import Refusal

_JSON_KEY = re.compile(r'(?<![\w-])[\w-]++(?="\s*+:)')
_TOML_KEY = re.compile(r"""(?<![\w-])[\w-]++(?=["']?[ \t]*+=)""")
_MARK = "__at"


def position(text: str, field: str) -> dict[str, int]:
    """The line and column of a dotted field's key, or else of the nearest key around it.

    The text is parsed again with each key's offset added to its name.
    """
    keys = _JSON_KEY if text.lstrip().startswith("{") else _TOML_KEY
    try:
        node = parse_document(keys.sub(lambda key: f"{key[0]}{_MARK}{key.start()}", text), "")
    except Refusal:
        return {}
    offset = None
    for step in field.split("."):
        inner, own = _children(node).get(step, (None, None))
        if inner is None and own is None:
            break
        node, offset = (
            inner,
            next((at for at in (own, _first_key(inner)) if at is not None), offset),
        )
    if offset is None:
        return {}
    return {"line": text.count("\n", 0, offset) + 1, "column": offset - text.rfind("\n", 0, offset)}


def _children(node: Any) -> dict[str, tuple[Any, int | None]]:
    """What a node holds under each name or index, and the offset of the key if it has one."""
    if isinstance(node, list):
        return {str(at): (each, None) for at, each in enumerate(node)}
    children = {}
    for key, value in node.items() if isinstance(node, dict) else ():
        name, _, offset = key.partition(_MARK)
        children[name] = (value, int(offset) if offset.isdecimal() else None)
    return children


def _first_key(node: Any) -> int | None:
    return next((offset for _, offset in _children(node).values() if offset is not None), None)
