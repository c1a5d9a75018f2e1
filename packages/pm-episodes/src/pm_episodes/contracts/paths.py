"""Dotted paths into JSON values, and the three things done with sets of them.

`items.login.status` names one value. `\\.` is a dot inside a name, a number indexes a list, and
in a pattern `*` stands for every member. A path covers everything below it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, Field

Steps = tuple[str, ...]
ANY = "*"
MAX_PATTERNS = 256
"""In a list whose patterns are each compared with all those of another."""
_STEP = r"(?:[^.\\]|\\[.\\])+"


class Missing(Enum):
    """What a path names when nothing is there. Null is a value; this is not."""

    MISSING = "missing"


MISSING = Missing.MISSING


class LazyMapping(Mapping[str, Any]):
    """An object whose members are each read once, and only when a path reaches them."""

    def __init__(self, keys: Collection[str], read: Callable[[str], Any]) -> None:
        self._keys, self._read = keys, read
        self._known: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._known:
            if key not in self._keys:
                raise KeyError(key)
            self._known[key] = self._read(key)
        return self._known[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


@lru_cache(maxsize=4096)
def split(path: str) -> Steps:
    """The steps of a path; the empty path has none."""
    if path and not re.fullmatch(rf"{_STEP}(?:\.{_STEP})*", path):
        raise ValueError("must be names joined by single dots (write a dot in a name as `\\.`)")
    return tuple(re.sub(r"\\(.)", r"\1", step) for step in re.findall(_STEP, path))


def _exact(path: str) -> str:
    if ANY in split(path):
        raise ValueError("cannot hold `*`; use an `every`, `some` or `count` predicate")
    return path


def _pattern(path: str) -> str:
    split(path)
    return path


Path = Annotated[str, Field(max_length=1024), AfterValidator(_exact)]
Pattern = Annotated[str, Field(min_length=1, max_length=1024), AfterValidator(_pattern)]


def covers(pattern: Steps, path: Steps) -> bool:
    """Whether all that `path` names lies at or below `pattern`."""
    return len(pattern) <= len(path) and all(
        step in (ANY, other) for step, other in zip(pattern, path, strict=False)
    )


def overlaps(one: Steps, other: Steps) -> bool:
    """Whether some value could lie at or below both."""
    return all(a == b or ANY in (a, b) for a, b in zip(one, other, strict=False))


def below(patterns: Iterable[Steps], *steps: str) -> list[Steps]:
    """What is left of each pattern that reaches past `steps`; `()` if it covers them."""
    return [pattern[len(steps) :] for pattern in patterns if covers(pattern[: len(steps)], steps)]


class _Branches(dict[str, list[Steps]]):
    """Patterns by their first step, so that a member is compared only with those that reach it."""

    def __init__(self, patterns: Iterable[Steps]) -> None:
        for pattern in patterns:
            self.setdefault(pattern[0], []).append(pattern[1:])

    def below(self, name: str) -> list[Steps]:
        anywhere = self.get(ANY, [])
        return anywhere if name == ANY else anywhere + self.get(name, [])


def is_collection(value: object) -> bool:
    return isinstance(value, dict | list | tuple | Mapping)


def names(value: Any) -> Iterable[str]:
    """The keys of an object or the indexes of a list."""
    if isinstance(value, Mapping):
        return value.keys()
    return map(str, range(len(value))) if isinstance(value, list | tuple) else ()


def member(value: Any, name: str) -> Any:
    if isinstance(value, dict | Mapping):
        return value.get(name, MISSING)
    if isinstance(value, list | tuple) and re.fullmatch("0|[1-9][0-9]{0,17}", name):
        return value[int(name)] if int(name) < len(value) else MISSING
    return MISSING


def lookup(value: Any, steps: Steps) -> Any:
    for step in steps:
        value = member(value, step)
    return value


def matches(value: Any, pattern: Steps) -> bool:
    """Whether the pattern names anything in the value."""
    if value is MISSING or not pattern:
        return value is not MISSING
    wanted = names(value) if pattern[0] == ANY else pattern[:1]
    return any(matches(member(value, name), pattern[1:]) for name in wanted)


def plain(value: Any) -> Any:
    """A value with its lazy mappings read. A real `dict` is taken to hold none."""
    if isinstance(value, Mapping) and not isinstance(value, dict):
        return {name: plain(child) for name, child in value.items()}
    return value


def same(one: Any, other: Any) -> bool:
    """Equality as JSON, in which `true` is not `1`."""
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return len(one) == len(other) and all(same(one[key], member(other, key)) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def select(value: Any, patterns: Sequence[Steps]) -> Any:
    """Only what the patterns cover. Nothing else of a lazy mapping is read."""
    if () in patterns:
        return plain(value)
    if not patterns or not is_collection(value):
        return MISSING
    heads = _Branches(patterns)
    wanted = heads if isinstance(value, Mapping) and ANY not in heads else names(value)
    kept = {}
    for name in wanted:
        if (child := select(member(value, name), heads.below(name))) is not MISSING:
            kept[name] = child
    return _shaped_like(value, kept) if kept or ANY in heads else MISSING


def without(value: Any, patterns: Sequence[Steps]) -> Any:
    """All but what the patterns cover."""
    if () in patterns:
        return MISSING
    if not patterns or not is_collection(value):
        return plain(value)
    heads = _Branches(patterns)
    found = ((name, without(member(value, name), heads.below(name))) for name in names(value))
    return _shaped_like(value, {name: child for name, child in found if child is not MISSING})


def _shaped_like(value: object, members: dict[str, Any]) -> Any:
    return members if isinstance(value, Mapping) else list(members.values())


def differences(before: Any, after: Any, ignored: Sequence[Steps] = ()) -> Iterator[Steps]:
    """Where two values differ, in order, outside what the patterns cover."""
    if before is after or () in ignored:
        return
    present = [side for side in (before, after) if side is not MISSING]
    alike = all(map(is_collection, present)) and len({isinstance(s, Mapping) for s in present}) == 1
    inside = sorted({*names(before), *names(after)}) if alike else []
    # What appears or vanishes whole is one difference, unless parts of it are ignored.
    if inside and (ignored or len(present) == 2):
        heads = _Branches(ignored)
        for name in inside:
            old, new = member(before, name), member(after, name)
            if old is not new:
                yield from ((name, *rest) for rest in differences(old, new, heads.below(name)))
    elif not same(before, after):
        yield ()
