"""The JUnit XML reports that a run writes."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from xml.etree.ElementTree import ParseError, iterparse

from memprove.evidence.stamps import stamp
from memprove.rules.outcomes import Count
from pm_core.junit import SUITES, name_of, result_of, tag

_DECLARED = ("failures", "errors")


class Reports:
    """Made before a run, to find afterwards the reports that it wrote."""

    def __init__(self, folder: Path, globs: Sequence[str]) -> None:
        self._folder, self._globs = folder, globs
        self._before = self._stamps()
        # A report is not content, so no other file may become one by being overwritten.
        self._earlier = {p for p in self._before if not p.stat().st_size or _begins_report(p)}

    def written(self) -> dict[Path, Count]:
        fresh = (path for path, mark in self._stamps().items() if self._before.get(path) != mark)
        return {path: count for path in sorted(fresh) if (count := count_report(path))}

    def is_exempt(self, report: Path) -> bool:
        return report in self._earlier or report not in self._before

    def _stamps(self) -> dict[Path, int]:
        found = (path.resolve() for glob in self._globs for path in _files(self._folder, glob))
        return {path: stamp(os.fsencode(path), path.stat()) for path in found}


def _files(folder: Path, glob: str) -> Iterator[Path]:
    """`**` follows no link, so that it ends in a `node_modules` whose links form loops."""
    pattern = PurePath(glob)
    names = pattern.parts[1:] if pattern.anchor else pattern.parts
    parts = [name if name == "**" else re.sub(r"\*+", "*", name) for name in names]
    if parts[-1:] in ([], ["**"]):
        parts.append("*")
    return filter(Path.is_file, (folder / pattern.anchor).glob("/".join(parts)))


def _begins_report(path: Path) -> bool:
    with suppress(OSError, ParseError, ValueError, LookupError), path.open("rb") as file:
        _, root = next(iterparse(file, ("start",)))
        return tag(root) in SUITES
    return False


def count_report(path: Path) -> Count | None:
    """Count a report's test cases, or return None if the file is no report.

    One that breaks off counts as a failure, since the part that is lost may have held one.
    """
    if not _begins_report(path):
        return None
    names, failed, declared = [], 0, 0
    try:
        with path.open("rb") as file:
            for _, element in iterparse(file):
                if tag(element) == "testcase":
                    result = result_of(element)
                    failed += result == "fail"
                    if result == "pass":
                        names.append(name_of(element))
                    element.clear()
                elif tag(element) in SUITES:  # a suite can fail outside its cases
                    declared |= any(element.get(key, "").strip("0") for key in _DECLARED)
    except ParseError:
        failed += 1
    return Count(len(names), max(failed, declared), names)
