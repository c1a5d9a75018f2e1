"""Strict JSON reading: what two parsers could read differently is refused."""

import math
from typing import Any

from pm_digest.encoding import JsonError
from pm_digest.pointers import pointer

MAX_DEPTH = 64
_MAX_SAFE_INTEGER = 2**53 - 1
_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
_UNSAFE_INTEGER = f"an integer is too large to be exact (beyond ±{_MAX_SAFE_INTEGER:,})"
_DUPLICATE = object()


def loads(text: str | bytes) -> Any:
    """Parse JSON (bytes are UTF-8), or raise `JsonError` saying where the fault is."""
    import json

    try:
        source = text.decode("utf-8-sig") if isinstance(text, bytes) else text
        value = json.loads(source, object_pairs_hook=_members)
    except json.JSONDecodeError as error:
        raise JsonError(
            error.msg.removesuffix(" at").removesuffix(" starting"),
            line=error.lineno,
            column=error.colno,
        ) from None
    except UnicodeDecodeError:
        raise JsonError("the text is not UTF-8") from None
    except RecursionError:
        raise JsonError(_TOO_DEEP) from None
    except ValueError:  # Python's own limit on the digits of an integer
        raise JsonError(_UNSAFE_INTEGER) from None
    _check(value, ())
    return value


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        members[key] = _DUPLICATE if key in members else value
    return members


def _check(value: Any, steps: tuple[str | int, ...]) -> None:
    if fault := _fault(value, len(steps)):
        raise JsonError(fault, pointer=pointer(*steps))
    if isinstance(value, dict):
        for key, member in value.items():
            _check(key, steps)
            _check(member, (*steps, key))
    elif isinstance(value, list):
        for index, member in enumerate(value):
            _check(member, (*steps, index))


def _fault(value: object, depth: int) -> str | None:
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            return "a string holds a lone surrogate"
    elif isinstance(value, dict | list):
        return _TOO_DEEP if depth >= MAX_DEPTH else None
    elif isinstance(value, int):
        return _UNSAFE_INTEGER if abs(value) > _MAX_SAFE_INTEGER else None
    elif isinstance(value, float):
        return None if math.isfinite(value) else "a number is NaN or infinite"
    return "a key appears twice" if value is _DUPLICATE else None
