"""The parts of a request that a command line holds as text: NAME=VALUE pairs, and `--input`."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pm_core.refusal import invalid

MAX_INPUT_BYTES = 2**30


def read_pairs(
    field: str, given: Sequence[str], split: Callable[[str, str], Sequence[str]] = str.partition
) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option. With `str.rpartition`, a name may hold `=`."""
    if not all("=" in pair for pair in given):
        raise invalid(field, "must be written NAME=VALUE.")
    pairs = {name: value for name, _, value in (split(pair, "=") for pair in given)}
    if len(pairs) < len(set(given)):
        raise invalid(field, "gives one name two values.", "Give each name once.")
    return pairs


def read_input(text: str) -> dict[str, Any]:
    """The JSON object given by `--input`: the text itself, or stdin for `-`."""
    from pm_core.files import parse_json

    if text == "-":
        text = _read_stdin()
    elif not text.lstrip().startswith(("{", "[")):
        raise invalid("input", "is not JSON.", "Give JSON inline, or use `--input - < FILE`.")
    if isinstance(value := parse_json(text, "input"), dict):
        return value
    raise invalid("input", "must be a JSON object.")


def _read_stdin() -> str:
    from json import detect_encoding

    size = 0
    with suppress(OSError):  # only a file can say its size before it is read
        size = os.fstat(sys.stdin.fileno()).st_size
    data = bytearray()
    while size <= MAX_INPUT_BYTES and (piece := sys.stdin.buffer.read(2**20)):
        data += piece
        size = max(size, len(data))
    if size > MAX_INPUT_BYTES:
        raise invalid("input", f"is larger than {MAX_INPUT_BYTES:,} bytes.", "Send less at a time.")
    try:
        return data.decode(detect_encoding(data))
    except UnicodeDecodeError:
        raise invalid("input", "is not UTF-8 or UTF-16 text.", "Save it as UTF-8.") from None


def merge_input(options: Mapping[str, Any], text: str | None) -> dict[str, Any]:
    """One request from the options that were given and the members of `--input`."""
    given = {name: value for name, value in options.items() if value is not None}
    members = {} if text is None else read_input(text)
    for name, value in given.items():
        if members.get(name, value) != value:
            raise invalid(name, "has one value as an option and another in --input.", "Give one.")
    return members | given
