"""Reading JUnit XML reports, and finding the case that each test belongs to."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from pm_case.rules.runs import CASE_PROPERTY, SUITE_PROPERTY, Ran
from pm_core.files import decode, read_bytes
from pm_core.junit import SUITES, name_of, result_of, tag
from pm_core.refusal import invalid_file
from pm_digest import digest, sha256

MAX_REPORT_BYTES = 2**28
_CASE_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])")


class Reports(NamedTuple):
    tests: list[Ran]
    stray_failures: int
    """Failed tests that name no case."""
    digest: str


def read_reports(
    paths: Sequence[Path], suite_id: str, selected: Sequence[str], case_id: str | None = None
) -> Reports:
    """The tests of one suite's cases in these files, and in the `.xml` files of these folders.

    A test's case is named by its `pm_case_id` property or that of its test suite. Failing that,
    it is a selected case whose id is in the test's name, then `case_id`, then one whose id is in
    the file's path.
    """
    known, tests, stray, digests = frozenset(selected), [], 0, set()

    def named_in(text: str) -> str | None:
        return next((found for found in _CASE_ID.findall(text) if found in known), None)

    files = _files(paths)
    for path in files:
        data = read_bytes(path, MAX_REPORT_BYTES)
        digests.add(sha256(data))
        whole_file = case_id or named_in(path.as_posix())
        for test, properties in _tests(_parsed(data, path)):
            if properties.get(SUITE_PROPERTY, suite_id) != suite_id:
                continue
            name = name_of(test)
            declared = properties.get(CASE_PROPERTY)
            if declared is not None and declared not in known:
                raise invalid_file(
                    path,
                    f"a test's {CASE_PROPERTY} is not a selected case of this suite.",
                    "Run the tests over this suite's cases, which `pm case export ID` lists.",
                )
            if found := declared or named_in(name) or whole_file:
                tests.append(Ran(name, found, result_of(test)))
            else:
                stray += result_of(test) == "fail"
    if not tests:
        raise invalid_file(
            files[0] if len(files) == 1 else "junit",
            "no test belongs to a selected case of this suite.",
            f"Give each test a {CASE_PROPERTY} property, put the case id in its name or in the "
            "file's name, or name the case of the whole report with --case.",
        )
    return Reports(tests, stray, digest(sorted(digests)))


def _files(paths: Sequence[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        found = (
            sorted(filter(Path.is_file, path.rglob("*.[xX][mM][lL]"))) if path.is_dir() else [path]
        )
        if not found:
            raise invalid_file(path, "holds no .xml file.", "Name the reports, or their folder.")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _parsed(data: bytes, path: Path) -> Element:
    remedy = "Name a complete JUnit XML report, such as `pytest --junitxml FILE` writes."
    # Shells re-encode a redirected report without correcting what it declares.
    text = re.sub(r"\A(\s*)<\?xml\s[^>]*>", r"\1", decode(data, path))
    try:
        root = fromstring(text)
    except ParseError as error:
        raise invalid_file(
            path, "is not well-formed XML.", remedy, line=error.position[0]
        ) from None
    if tag(root) not in SUITES:
        raise invalid_file(path, "holds no testsuite or testsuites element.", remedy)
    return root


def _tests(report: Element) -> Iterator[tuple[Element, dict[str, str]]]:
    """Every test with the properties that apply to it. Node puts tests straight under the root."""
    pending: list[tuple[Element, dict[str, str]]] = [(report, {})]
    while pending:
        holder, inherited = pending.pop()
        shared = inherited | _properties(holder)
        for test in holder.iterfind("{*}testcase"):
            yield test, shared | _properties(test)
        pending += ((suite, shared) for suite in holder if tag(suite) in SUITES)


def _properties(element: Element) -> dict[str, str]:
    return {
        name: each.get("value", "").strip()
        for each in element.iterfind("{*}properties/{*}property")
        if (name := each.get("name", "")) in (CASE_PROPERTY, SUITE_PROPERTY)
    }
