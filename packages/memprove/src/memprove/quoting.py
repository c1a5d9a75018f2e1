"""Spelling agents' text, and lists of numbers, so that neither can forge or flood a line."""

import re
from collections.abc import Iterable, Sequence

_SHORT = {"\\": "\\\\", "「": "\\「", "」": "\\」", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Controls; Unicode 16's format characters; separators, variation selectors and blanks; and
# what looks like a closing bracket. Listed, so that the bytes do not vary with Python's version.
_ESCAPED = (
    r"[\\「」\x00-\x1f\x7f-\x9f\xad\u034f\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2"
    r"\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e\u2060-\u206f\u231f\u2518"
    r"\u251b\u2800\u2e23\u2e25\u3000\u300f\u3164\ud800-\udfff\ufe00-\ufe0f\ufe42\ufe44\ufeff\uff63"
    r"\uffa0\ufff0-\ufffb\U000110bd\U000110cd\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    r"\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
MOST_RANGES = 20


def quote(text: str) -> str:
    if not (text.isascii() and text.isprintable()) or "\\" in text:
        text = re.sub(_ESCAPED, _escape, text)
    return f"「{text}」"


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    return _SHORT.get(found[0]) or f"\\u{{{code:0{2 if code < 0xA0 else 4}x}}}"


def quoted_list(texts: Sequence[str], most: int = 20) -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(map(quote, texts[:most])) + more


def numbers(values: Iterable[int], mark: str = "#") -> str:
    """`#1–3, #7`, in the order given. Past `MOST_RANGES` ranges the rest are only counted."""
    ranges: list[list[int]] = []
    rest = 0
    for value in values:
        if not rest and ranges and value == ranges[-1][1] + 1:
            ranges[-1][1] = value
        elif len(ranges) < MOST_RANGES:
            ranges.append([value, value])
        else:
            rest += 1
    spelled = (f"{mark}{low}" + f"–{high}" * (high > low) for low, high in ranges)
    return ", ".join(spelled) + f" and {rest} more" * bool(rest)


def units(text: str) -> int:
    """Length in UTF-16 code units, which is how agent clients measure a hook's output."""
    return len(text.encode("utf-16-le")) // 2


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
