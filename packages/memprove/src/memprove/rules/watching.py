"""`--watch`: which paths a fact depends on.

Patterns are those of a `.gitignore`, matched a name at a time. One regular expression for a whole
path would take exponential time on `*a*a*a*b`, and a pattern may come from another clone.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

_ANY_FOLDERS = "**"


class Pattern:
    def __init__(self, glob: str) -> None:
        self.excludes = glob.startswith("!")
        glob = glob.removeprefix("!").replace("\\", "/")
        self._parts = [part for part in glob.split("/") if part not in ("", ".")]
        if "/" not in glob.rstrip("/"):
            self._parts.insert(0, _ANY_FOLDERS)
        if self._parts[-1:] == [_ANY_FOLDERS]:
            self._parts.append("*")
        if glob.endswith("/"):  # only a folder matches, so a name must follow
            self._parts.append("*")
        plain = (re.split(r"[*?]", part.partition("[")[0]) for part in self._parts)
        self._clue = max((text for texts in plain for text in texts), key=len, default="")

    def among(self, paths: Sequence[str]) -> list[str]:
        """The paths that may match. Looking for some plain text is far quicker than matching."""
        clue = self._clue
        return [path for path in paths if clue in path]

    def matches(self, path: str) -> bool:
        """Whether it matches the file or a folder above it. `[id].tsx` also matches itself."""
        names, depths = path.split("/"), [0]
        for part in self._parts:
            if part == _ANY_FOLDERS:
                depths = list(range(depths[0], len(names) + 1))
            else:
                glob = part.replace("[^", "[!")
                depths = [
                    depth + 1
                    for depth in depths
                    if depth < len(names)
                    if names[depth] == part or fnmatchcase(names[depth], glob)
                ]
            if not depths:
                return False
        return True


def watches_any(globs: Sequence[str], paths: Sequence[str]) -> bool:
    """Whether a path is watched: the last pattern to match it decides. With none, all are."""
    if not globs:
        return bool(paths)
    patterns = list(map(Pattern, globs))
    return any(
        not any(later.excludes and later.matches(path) for later in patterns[place:])
        for place, pattern in enumerate(patterns)
        if not pattern.excludes
        for path in filter(pattern.matches, pattern.among(paths))
    )
