"""The event format. It is a lasting promise; docs/ledger.md is its specification.

An event's digest covers its header, the header covers the digests of its chunks, and a chunk
covers a salted commitment to each value. So one value can be erased together with its salt
while everything else still verifies, and what remains cannot be used to guess it.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeVar

import orjson

from pm_digest import Json, canonical, digest, sha256

FORMAT = 1
CHUNK = 1024
FIELD = "field"
"""The kind of part under which an item's own small fields are kept."""

Place = tuple[str, str]
"""A part's kind and key."""
CREATION = ("", "")
"""The place of a dispute between two creations of one id."""

REDACT = "redact"
"""The action of an event that records an erasure."""
REDACTED = "[redacted]"
"""What readers see in place of erased text."""

_SALT_DIGITS = 32
_ERASED = "!"

IdSource = Callable[[int], str]
"""Gives that many unpredictable lower-case hex digits (always an even number)."""

T = TypeVar("T")


class Change(NamedTuple):
    """Put `value` in one part of an item, or delete the part if `value` is None."""

    kind: str
    key: str
    value: Any


def fields(**values: Json) -> list[Change]:
    """Changes that set an item's fields; None removes one."""
    return [Change(FIELD, name, value) for name, value in values.items()]


class Sealed(NamedTuple):
    """A change as it is stored. A delete has no commitment, salt or data.

    In a redacted value the erased bytes are NULs, which JSON never holds, and a checksum of
    what is left stands in place of the salt.
    """

    kind: str
    key: str
    commitment: str | None
    salt: str | None
    data: bytes | None

    def intact(self) -> bool:
        """Whether the value is the one that was committed to, or what a redaction left of it."""
        if isinstance(self.salt, str) and isinstance(self.data, bytes):
            if self.redacted:
                return self.salt == self.erased(()).salt
            return commit(self.salt, self.data) == self.commitment
        return self.commitment is None and self.data is None

    @property
    def redacted(self) -> bool:
        return isinstance(self.data, bytes) and b"\0" in self.data

    def erased(self, spans: Iterable[Sequence[int]]) -> Self:
        """This change without its salt, or the bytes in these spans. Erasures commute."""
        data = bytearray(self.data or b"")
        for start, end in spans:
            data[start:end] = bytes(len(data[start:end]))
        left = bytes(data)
        return self._replace(salt=_ERASED + commit(str(self.commitment), left), data=left)

    def opened(self) -> Change:
        if self.data is None:
            return Change(self.kind, self.key, None)
        data = re.sub(b"\0+", REDACTED.encode(), self.data) if self.redacted else self.data
        return Change(self.kind, self.key, orjson.loads(data))


class Intent(NamedTuple):
    """Who asks for what. Without an `item`, the operation key is unique in the whole tracker."""

    action: str
    author: str
    item: str | None
    op: str | None
    request: Json


class Event(NamedTuple):
    """One immutable write to one item, which is also its receipt."""

    digest: str
    item: str
    parents: Sequence[str]
    author: str
    at: str
    action: str
    op: str | None
    op_scope: Literal["item", "tracker"]
    request: str
    result: Mapping[str, Any]
    chunks: Sequence[str]
    changes: int

    @classmethod
    def parse(cls, header: bytes) -> Self:
        members = orjson.loads(header)
        if members.pop("format") != FORMAT:
            raise ValueError("unknown event format")
        return cls(sha256(header), **members)

    @classmethod
    def checked(cls, expected_digest: str, header: bytes) -> Self | None:
        """The event in a stored header, or None if it is not the one that was written."""
        try:
            event = cls.parse(header)
        except (ValueError, TypeError, LookupError, AttributeError):
            return None
        return event if event.digest == expected_digest else None

    @property
    def key_scope(self) -> str:
        """The item within which the operation key is unique, or "" for the whole tracker."""
        return self.item if self.op_scope == "item" else ""

    @property
    def erasures(self) -> Sequence[tuple[str, int, int, int]]:
        """What a redaction erased: an event, a change's place in it, and a span of its bytes."""
        return self.result.get("erased", ()) if self.action == REDACT else ()


class SealedEvent(NamedTuple):
    """An event with all that is stored beside it."""

    event: Event
    header: bytes
    opening: str | None
    """A salt and the request's digest, which together hash to `event.request`; None if erased."""
    changes: Sequence[Sealed]


def request_digest(opening: str | None) -> str | None:
    """What is equal for equal requests, whichever ledger they were made in."""
    return opening[_SALT_DIGITS:] if opening else None


def commit(salt: str, data: bytes) -> str:
    """Commit to canonical bytes in a way that reveals nothing once the salt is gone."""
    return sha256(salt.encode() + data)


def chunked(values: Sequence[T], size: int = CHUNK) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def chunk_digest(chunk: Sequence[Sealed]) -> str:
    return digest([change[:3] for change in chunk])


def revision_of(heads: Sequence[str]) -> str:
    """An item's revision: its head event's digest, or that of its sorted heads once diverged."""
    return heads[0] if len(heads) == 1 else digest(sorted(heads))


def seal(
    intent: Intent,
    item: str,
    parents: Sequence[str],
    changes: Sequence[Change],
    result: Mapping[str, Json],
    *,
    at: str,
    ids: IdSource,
) -> SealedEvent:
    """Make the event that records `changes`."""
    digits = ids(_SALT_DIGITS * (len(changes) + 1))
    salts = (digits[start : start + _SALT_DIGITS] for start in range(0, len(digits), _SALT_DIGITS))
    opening = next(salts) + digest(intent.request)
    sealed = list(map(_seal_change, changes, salts))
    members: dict[str, Any] = {
        "item": item,
        "parents": sorted(parents),
        "author": intent.author,
        "at": at,
        "action": intent.action,
        "op": intent.op,
        "op_scope": "tracker" if intent.item is None else "item",
        "request": sha256(opening.encode()),
        "result": result,
        "chunks": [chunk_digest(chunk) for chunk in chunked(sealed)],
        "changes": len(sealed),
    }
    header = canonical({"format": FORMAT, **members}, floats=False)
    return SealedEvent(Event.parse(header), header, opening, sealed)


def _seal_change(change: Change, salt: str) -> Sealed:
    kind, key, value = change
    if value is None:
        return Sealed(kind, key, None, None, None)
    # The encoder leaves kilobytes of room after even a small value, so keep an exact copy.
    data = memoryview(canonical(value, floats=False)).tobytes()
    return Sealed(kind, key, commit(salt, data), salt, data)
