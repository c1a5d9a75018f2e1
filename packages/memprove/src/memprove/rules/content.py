"""The content of a workspace as a value, and what differs between two such values.

Files are spread over 256 buckets by name, and a tree lists its buckets' digests. So recording a
run stores only the buckets that changed, and comparing two trees reads only those.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from zlib import crc32

from pm_digest import digest, sha256

CACHES = (
    "__pycache__/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".tox/",
    ".nox/",
    ".nyc_output/",
    "node_modules/.cache/",
    "node_modules/.vite/",
    "node_modules/.vite-temp/",
    ".coverage",
)
"""What test tools write as they run. Unless git tracks it, it is not content."""

CACHE_TAG = "CACHEDIR.TAG"

_CACHE = re.compile(
    "(?:^|/)(?:"
    + "|".join(re.escape(name) + ("" if name[-1] == "/" else r"(?:\.[^/]*)?\Z") for name in CACHES)
    + r"|[0-9a-f]{32}\.pmb\Z)"  # and the bundles of a sync into the workspace
)


def is_cache(path: str) -> bool:
    return _CACHE.search(path) is not None


def _bucket_of(path: str) -> str:
    return f"{crc32(path.encode()) & 0xFF:02x}"


class Tree:
    """Every file's name, mode and digest. A bucket is its names and entries, joined by NULs."""

    def __init__(self, buckets: Mapping[str, str]) -> None:
        self.buckets = buckets
        self.index = {name: sha256(text.encode()) for name, text in buckets.items()}

    @classmethod
    def of(cls, files: Mapping[str, str]) -> "Tree":
        buckets: defaultdict[str, list[str]] = defaultdict(list)
        for path in sorted(files):
            buckets[_bucket_of(path)] += path, files[path]
        return cls({name: "\0".join(words) for name, words in buckets.items()})

    @cached_property
    def digest(self) -> str:
        return digest(self.index)

    @cached_property
    def files(self) -> dict[str, str]:
        return unpack("\0".join(self.buckets.values()))


def unpack(bucket: str) -> dict[str, str]:
    words = bucket.split("\0")
    return dict(zip(words[::2], words[1::2], strict=False))


class Comparison:
    """Compares recorded trees with the present one, reading each recorded bucket at most once."""

    def __init__(self, now: Tree, bucket: Callable[[str], str]) -> None:
        self._now, self._bucket = now, bucket
        self._differences = cache(self._differ)

    def changed(self, then: Mapping[str, str]) -> Iterator[str]:
        """The paths that differ from the tree with this index, in no order."""
        # A cache that `git add -A` swept up was there, untracked, when the tests ran.
        swept = tuple(
            folder
            for folder in self.tagged
            if self._between(then, _bucket_of(folder + CACHE_TAG)).get(folder + CACHE_TAG)
        )
        for name in then.keys() | self._now.index.keys():
            for path, added in self._between(then, name).items():
                if not (added and (path.startswith(swept) or is_cache(path))):
                    yield path

    @cached_property
    def tagged(self) -> tuple[str, ...]:
        """The folders whose cache tag git now tracks."""
        holding = (text for text in self._now.buckets.values() if CACHE_TAG in text)
        paths = (path for text in holding for path in unpack(text))
        return tuple(
            path.removesuffix(CACHE_TAG) for path in paths if path.endswith(f"/{CACHE_TAG}")
        )

    def _between(self, then: Mapping[str, str], name: str) -> Mapping[str, bool]:
        same = then.get(name) == self._now.index.get(name)
        return {} if same else self._differences(name, then.get(name))

    def _differ(self, name: str, recorded: str | None) -> dict[str, bool]:
        """A bucket's paths that differ, and whether each is new."""
        before = unpack(self._bucket(recorded)) if recorded else {}
        after = unpack(self._now.buckets.get(name, ""))
        return {path: path not in before for path, _ in before.items() ^ after.items()}
