"""What text may be stored, and how text that cannot be refused is made safe.

Detection is heuristic: it stops accidents, and certifies nothing. Every pattern is linear in
its input, and runs only on text that holds one of its trigger strings, so clean text costs a
few substring searches and compiles nothing.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import orjson

from pm_core.refusal import invalid

Privacy = Literal["credentials", "personal"]
"""What a caller's text may not hold: credentials, or also e-mail addresses and home paths."""


class _Shape(NamedTuple):
    triggers: tuple[str, ...]
    pattern: str
    mark: str = ""
    """A character of every match. Looking for one is far quicker than for a word."""

    def may_occur(self, lowered: str) -> bool:
        return self.mark in lowered and any(map(lowered.__contains__, self.triggers))


_START = r"(?<![\w-])"
_RANDOM = r"(?=[\w/+.=~-]{0,80}\d)(?=[\w/+.=~-]{0,80}[A-Za-z])"
_CREDENTIALS = (
    _Shape(
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?:[A-Za-z0-9+/=\s\\]*+-----END [A-Z ]{0,40}-----|(?:\s*+[A-Za-z0-9+/=]{40,})*+)",
        "-",
    ),
    _Shape(("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _Shape(
        (*(f"gh{kind}_" for kind in "pousr"), "github_pat_", "npm_", "hf_", "k_live_", "k_test_"),
        rf"{_START}(?:gh[pousr]_[A-Za-z0-9]{{30,}}|github_pat_\w{{30,}}"
        r"|(?:npm|hf)_[A-Za-z0-9]{30,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,})",
        "_",
    ),
    _Shape(
        ("sk-", "xox", "glpat-", "pypi-"),
        rf"{_START}(?:sk-{_RANDOM}[\w-]{{20,}}|xox[abeprs]-[\w-]{{10,}}|glpat-[\w-]{{20,}}"
        r"|pypi-AgE[\w-]{30,})",
        "-",
    ),
    _Shape(("aiza",), rf"{_START}AIza[\w-]{{35}}", "z"),
    _Shape(("eyj",), rf"{_START}eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]{{8,}}", "j"),
    _Shape(("://",), r"(?<=://)[^\s/:@]{0,128}+:(?![$<{*%])[^\s/@]{1,256}+(?=@)", "@"),
    _Shape(("bearer ",), rf"(?<=[Bb]earer ){_RANDOM}[\w/+.=~-]{{20,}}"),
    _Shape(
        ("passw", "secret", "token", "key"),
        r"(?i:passw(?:or)?d|secret|token|(?:api|access|secret|private)[_-]?key)"
        rf"[\"']? ?[:=] ?[\"']?{_RANDOM}[\w/+=~-]{{12,}}+(?![.(]\w)",
    ),
)
_EMAIL = _Shape(
    ("@", "%40"),
    r"(?<![\w.+-])[\w.+-]++(?:@|%40)(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}+(?![\w-])",
)
_HOME = _Shape(
    ("/home/", "users/", "users\\", "/root"),
    r"https?://\S++|((?<![\w.-])/(?:(?:home|Users)/[^\s/]|root(?![\w.-]))"
    r"|(?i:\b[a-z]:[\\/]{1,2}users[\\/]{1,2}\w))",
)
# Controls other than tab and line ends, directional overrides, and lone surrogates.
_UNSAFE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"


def fault(text: str, privacy: Privacy) -> str | None:
    """Name what `text` holds that may not be stored, if anything."""
    if not text.isprintable() and re.search(_UNSAFE, text):
        return "a control character, a directional override or malformed Unicode"
    lowered = text.lower()
    for shape in _CREDENTIALS:
        if shape.may_occur(lowered) and re.search(shape.pattern, text):
            return "what looks like a credential"
    if privacy == "personal":
        if _EMAIL.may_occur(lowered) and re.search(_EMAIL.pattern, text):
            return "an e-mail address"
        if _HOME.may_occur(lowered) and any(re.findall(_HOME.pattern, text)):
            return "the path of a home folder"
    return None


def check_text(value: object, privacy: Privacy, field: str = "") -> None:
    """Refuse the first string in a JSON value that may not be stored, naming its field."""
    if not fault(" ".join(_distinct_strings(value)), privacy):
        return  # one pass settles the usual case
    for path, text in _strings(value, (field,) if field else ()):
        if found := fault(text, privacy):
            raise invalid(
                ".".join(map(str, path)) or "input",
                f"holds {found}. Nothing was written.",
                "Remove it, or describe it without quoting it, and try again.",
            )


def _distinct_strings(value: object) -> dict[str, None]:
    found: dict[str, None] = {}
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), str):
            found[value] = None
        elif isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list | tuple):
            pending += value
    return found


def _strings(value: object, path: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, member in value.items():
            yield path, key
            yield from _strings(member, (*path, key))
    elif isinstance(value, list | tuple):
        for index, member in enumerate(value):
            yield from _strings(member, (*path, index))


class Masked(NamedTuple):
    text: str
    emails: int
    credentials: int


def mask(text: str, *, emails: bool = True) -> Masked:
    """Hide the credentials and e-mail addresses in text that comes from elsewhere."""
    lowered = text.lower()
    addresses = credentials = 0
    for shape in _CREDENTIALS:
        if shape.may_occur(lowered):
            text, found = re.subn(shape.pattern, "[credential]", text)
            credentials += found
    if emails and _EMAIL.may_occur(lowered):
        text, addresses = re.subn(_EMAIL.pattern, "[e-mail]", text)
    return Masked(text, addresses, credentials)


def inert(text: str) -> str:
    """Spell out the characters that could steer a terminal, as `<U+202E>`."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: f"<U+{ord(found[0]):04X}>", text)


def inert_json(value: object) -> object:
    """Make every string in a JSON value inert."""
    if isinstance(value, str):
        return inert(value)
    if isinstance(value, dict):
        return {inert(key): inert_json(member) for key, member in value.items()}
    return list(map(inert_json, value)) if isinstance(value, list) else value


def folded(text: str) -> str:
    """What is equal for two names that differ only in case, or in how an accent is encoded."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text.casefold())


def as_text(value: object) -> str:
    """A string as it is, and any other JSON value as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def shorten(text: str, characters: int) -> str:
    """Cut prose to about that many characters, and say how many were left out."""
    cut = f"{text[:characters]}… (+{len(text) - characters} characters)"
    return cut if len(cut) < len(text) else text
