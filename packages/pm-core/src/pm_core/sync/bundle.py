"""The bundle format, which docs/ledger.md specifies. Nothing in a bundle is trusted unchecked.

A volume is a run of whole events. It fills one bundle, or several if one event is that large.
"""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import orjson
from pydantic import Field, StringConstraints

from pm_core.ledger.event import (
    FORMAT,
    Change,
    Event,
    Sealed,
    SealedEvent,
    chunk_digest,
    chunked,
)
from pm_core.ledger.provider import MAX_CHANGES
from pm_core.model import Digest, Frozen
from pm_core.refusal import Refusal, Unavailable
from pm_core.sync.holdings import SUFFIX
from pm_digest import canonical, sha256

MAX_BYTES = 16 * 2**20
PIECE_BYTES = 14 * 2**20
"""Of events in one bundle, which leaves room for its label even if nothing compresses."""

_MAGIC = b"pm-bundle\0"
_VERSION = b"1\n"
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z"

_Line = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]


class Label(Frozen):
    """What a bundle says of itself."""

    tracker: str
    settings: dict[str, Any]
    volume: Digest
    piece: int = Field(ge=0)
    pieces: int = Field(ge=1)


class Bundle(NamedTuple):
    path: Path
    label: Label
    packed: bytes

    @property
    def body(self) -> bytes:
        """Unpacked on each use, so that a folder's bundles take no more memory than disk."""
        stream = zlib.decompressobj()
        with suppress(zlib.error):
            unpacked = stream.decompress(self.packed, MAX_BYTES + 1)
            if stream.eof and len(unpacked) <= MAX_BYTES:
                return unpacked.partition(b"\n")[2]
        raise damaged_bundle(self.path, "it does not unpack to at most 16 MiB")


class _Header(Frozen):
    format: int
    item: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:/@+-]{0,255}$")]
    parents: list[Digest]
    author: _Line
    at: Annotated[str, StringConstraints(pattern=f"^{_TIME}$")]
    action: _Line
    op: _Line | None
    op_scope: Literal["item", "tracker"]
    request: Digest
    result: dict[str, Any]
    chunks: list[Digest]
    changes: int = Field(ge=0, le=MAX_CHANGES)


def damaged_bundle(path: Path, problem: str) -> Refusal:
    return Refusal(
        "bundle_damaged",
        f"{path}: {problem}. Nothing was changed.",
        "If it is still being copied, wait. Otherwise restore it, or move it out of the folder: "
        "any clone that has its events writes them again at its next sync.",
        {"file": str(path)},
    )


def encode(sealed: SealedEvent) -> bytes:
    """An event as lines: its header, its opening, and then each change with its value."""
    lines = [sealed.header, (sealed.opening or "").encode()]
    lines += [orjson.dumps(change[:4]) + b"\t" + (change.data or b"") for change in sealed.changes]
    return b"\n".join([*lines, b""])


def pack(tracker: str, settings: Mapping[str, Any], volume: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each bundle of a volume."""
    starts = range(0, len(volume) or 1, PIECE_BYTES)
    label: dict[str, Any] = {"tracker": tracker, "settings": settings, "volume": sha256(volume)}
    for piece, start in enumerate(starts):
        line = canonical({**label, "piece": piece, "pieces": len(starts)})
        body = volume[start : start + PIECE_BYTES]
        data = _MAGIC + _VERSION + zlib.compress(b"\n".join([line, body]), 3)
        yield _digest(data) + SUFFIX, data


def _digest(data: bytes) -> str:
    return sha256(data)[:32]


def read_bundle(path: Path) -> Bundle:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise damaged_bundle(path, "it is not a plain file of at most 16 MiB")
    data = path.read_bytes()
    if _digest(data) not in path.name:  # a shared drive names its copies "NAME (1).pmb"
        raise damaged_bundle(path, "its content does not match its name")
    if data.startswith(_MAGIC + _VERSION):
        packed = data.removeprefix(_MAGIC + _VERSION)
        with suppress(zlib.error, ValueError):
            start = zlib.decompressobj().decompress(packed, MAX_BYTES - PIECE_BYTES)
            label = orjson.loads(BytesIO(start).readline())
            return Bundle(path, Label.model_validate(label), packed)
    elif data.startswith(_MAGIC):
        raise _newer(path)
    raise damaged_bundle(path, "it is not a bundle")


def _newer(path: Path) -> Unavailable:
    return Unavailable(
        "backend_unsupported",
        f"{path} is in a newer format than this pm reads. Nothing was changed.",
        "Upgrade pm-core to the release that wrote it.",
        {"file": str(path)},
    )


def volumes(bundles: Iterable[Bundle]) -> Iterator[list[Bundle]]:
    """Bundles grouped by volume, each group in order of piece."""
    groups: dict[tuple[str, int], list[Bundle]] = {}
    for bundle in bundles:
        groups.setdefault((bundle.label.volume, bundle.label.pieces), []).append(bundle)
    return (sorted(group, key=lambda bundle: bundle.label.piece) for group in groups.values())


def content(volume: Sequence[Bundle]) -> bytes | None:
    """A volume's bytes, or None while a piece is missing."""
    pieces = {bundle.label.piece: bundle for bundle in volume}
    if len(pieces) < volume[0].label.pieces:
        return None
    data = b"".join(bundle.body for bundle in pieces.values())
    if sha256(data) != volume[0].label.volume:
        raise damaged_bundle(volume[0].path, "its pieces do not fit together")
    return data


def decode(data: bytes, path: Path, accepts: Callable[[Change], bool]) -> list[SealedEvent]:
    """A volume's events, each checked against its own digests."""
    lines, events = (line.removesuffix(b"\n") for line in BytesIO(data)), list[SealedEvent]()
    try:
        for header in lines:
            members = _canonical_value(header)
            if members["format"] > FORMAT:
                raise _newer(path)
            count = _Header.model_validate(members).changes
            opening = next(lines).decode() or None
            changes = [_change(line, accepts) for line in islice(lines, count)]
            events.append(_verified(SealedEvent(Event.parse(header), header, opening, changes)))
    except (ValueError, TypeError, LookupError, StopIteration):
        raise damaged_bundle(path, f"its event {len(events) + 1} does not verify") from None
    return events


def _canonical_value(data: bytes) -> Any:
    """What no ledger could have written is refused: a redaction finds only one spelling."""
    value = orjson.loads(data)
    if canonical(value, floats=False) != data:
        raise ValueError("the value is not spelled as a ledger spells it")
    return value


def _change(line: bytes, accepts: Callable[[Change], bool]) -> Sealed:
    names, _, data = line.partition(b"\t")
    kind, key, commitment, salt = orjson.loads(names)
    change = Sealed(kind, key, commitment, salt, data or None)
    texts = "".join([kind, key, commitment, salt] if data else [kind, key])
    if not kind or "\0" in texts or not change.intact() or (salt is not None and not data):
        raise ValueError("the change is not what was committed to")
    if data:
        value = change.opened().value if change.redacted else _canonical_value(data)
        if value is None or not accepts(Change(kind, key, value)):
            raise ValueError("the part cannot have that value")
    return change


def _verified(sealed: SealedEvent) -> SealedEvent:
    event, _, opening, changes = sealed
    datetime.fromisoformat(event.at)
    sound = (
        len({change[:2] for change in changes}) == event.changes
        and [chunk_digest(chunk) for chunk in chunked(changes)] == event.chunks
        and (opening is None or re.fullmatch("[0-9a-f]{96}", opening))
        and (opening is None or sha256(opening.encode()) == event.request)
        and all(_is_erasure(*erasure) for erasure in event.erasures)
    )
    if not sound:
        raise ValueError("the event is not what its header says")
    return sealed


def _is_erasure(event: object, place: int, start: int, end: int) -> bool:
    types = [type(member) for member in (event, place, start, end)]
    return types == [str, int, int, int] and 0 <= place < MAX_CHANGES and 0 <= start < end
