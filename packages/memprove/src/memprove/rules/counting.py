"""Counting tests from what a runner printed or reported. A skipped test is not counted."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple

Format = Literal["pytest", "unittest", "cargo", "go", "node", "jest", "vitest", "junit"]


class Count(NamedTuple):
    passed: int
    failed: int
    names: Sequence[str] = ()
    """The tests that passed, where the runner named them."""


def _all(pattern: str, text: str) -> list[Any]:
    return re.findall(pattern, text, re.MULTILINE)


def _sum(pattern: str, texts: Iterable[str]) -> int:
    return sum(int(number) for text in texts for number in re.findall(pattern, text))


def _tally(summaries: Sequence[str], names: Sequence[str]) -> Count | None:
    """Add up summaries such as `1 failed, 2 passed`."""
    failed = _sum(r"(\d+) (?:failed|error)", summaries)
    return Count(_sum(r"(\d+) passed", summaries), failed, names) if summaries else None


def _pytest(text: str) -> Count | None:
    summaries = _all(r"^=* ?((?:\d+ [a-z ]+,? ?)++|no tests ran in )[\d.]+s\b[ \d:()=]*$", text)
    return _tally(summaries, _all(r"^(\S+::.+?) PASSED\b", text))


def _unittest(text: str) -> Count | None:
    endings = _all(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)", text)
    if not endings:
        return None
    notes = [note for *_, note in endings]
    failed = _sum(r"(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)", notes)
    not_run = _sum(r"(?:skipped|expected failures)=(\d+)", notes)
    # With -v: `name (module.Class.name)`, a docstring's first line, ` ... `, any output, `ok`.
    pieces = re.split(r"^\w+ \(([\w.]+)\)(?:\n.*?)? \.\.\. ", text, flags=re.MULTILINE)
    outcomes = (_all(r"(ok|FAIL|ERROR|skipped .*|expected failure)$", p) for p in pieces[2::2])
    names = [name for name, said in zip(pieces[1::2], outcomes, strict=True) if said[-1:] == ["ok"]]
    passed = sum(int(ran) for ran, *_ in endings) - failed - not_run
    return Count(max(passed, len(names)), failed, names)


def _cargo(text: str) -> Count | None:
    # A test's captured output is printed under `---- name stdout ----`, and may say anything.
    text = re.sub(r"(?ms)^---- .*?(?:^(?:failures|successes):$|\Z)", "", text)
    names = _all(r"^test (.+?)(?: - should panic)? \.\.\. ok$", text)
    return _tally(_all(r"^test result: (.*)", text), names)


def _go(text: str) -> Count | None:
    outcomes = [
        *_all(r"^ *--- (PASS|FAIL): (\S+)", text),
        *_all(r'^\{.*?"Action":"(pass|fail)",.*?"Test":"((?:[^"\\]|\\.)+)"', text),
    ]
    names = [name for outcome, name in outcomes if outcome.lower() == "pass"]
    return Count(len(names), len(outcomes) - len(names), names) if outcomes else None


def _node(text: str) -> Count | None:
    if not (passes := _all(r"^[#ℹ] pass \d+$", text)):
        return None
    named = _all(r"^ *(?:ok \d+ - |✔ )(.+?)(?: \([\d.]+ms\))?$", text)
    # node reports a file that holds no test as one passing test, named after the file.
    files = [name for name in named if re.fullmatch(r"(?:\S+|/.*)\.[cm]?[jt]s", name)]
    names = [n for n in named if n not in files and not re.search(r" # (?:SKIP|TODO)", n)]
    failed = _sum(r"\d+", _all(r"^[#ℹ] (?:fail|cancelled) \d+$", text))
    return Count(max(_sum(r"\d+", passes) - len(files), 0), failed, names)


def _jest(text: str) -> Count | None:
    names = _all(r"^ +[✓√] (.+?)(?: \(\d+ m?s\))?$", text)
    return _tally(_all(r"^Tests: +(.*\d+ total)$", text), names)


def _vitest(text: str) -> Count | None:
    names = _all(r"^ +✓ (.+? > .+?)(?: \d+ms)?$", text)
    return _tally(_all(r"^ +Tests +(\d.*\(\d+\))$", text), names)


_READERS: dict[Format, Callable[[str], Count | None]] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "cargo": _cargo,
    "go": _go,
    "node": _node,
    "jest": _jest,
    "vitest": _vitest,
}


def count_output(format: Format | None, output: str) -> tuple[Format, Count] | None:
    """Count as this runner prints; with no format, as every runner whose summary is there.

    Every summary counts, since a script's exit status may be only that of its last runner.
    """
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\r(?=\n)", "", output)
    counts = {
        name: count
        for name, read in _READERS.items()
        if format in (None, name) and (count := read(text))
    }
    return (next(iter(counts)), combined(list(counts.values()))) if counts else None


def count_report(path: Path) -> Count | None:
    """Count the test cases of a JUnit XML file, or return None if it is not one."""
    from junitparser import Error, Failure, JUnitXml, JUnitXmlError, TestCase

    try:
        report = JUnitXml.fromfile(str(path))
    except (OSError, SyntaxError, ValueError, LookupError, JUnitXmlError):
        return None
    # node puts test cases directly under the root, outside any suite.
    loose = report.iterchildren(TestCase)  # type: ignore[no-untyped-call]
    cases = [*loose, *(case for suite in report for case in suite)]
    names = [".".join(filter(None, (c.classname, c.name))) for c in cases if not c.result]
    failed = sum(any(isinstance(r, Failure | Error) for r in case.result) for case in cases)
    return Count(len(names), failed, names)


def combined(counts: Sequence[Count]) -> Count:
    names = [name for count in counts for name in count.names]
    return Count(sum(c.passed for c in counts), sum(c.failed for c in counts), names)


def runner_of(argv: Sequence[str]) -> Format | None:
    """The test runner that a command line plainly starts, if any."""
    words = [PurePath(word).name.removesuffix(".exe") for word in argv]
    while words and (words[0] in _LAUNCHERS or re.match(r"python|pypy|-|\w+=", words[0])):
        del words[0]
    match words:
        case ["pytest" | "py.test", *_]:
            return "pytest"
        case ["unittest" | "jest" | "vitest" as runner, *_]:
            return runner
        case ["cargo" | "go" as runner, *rest] if "test" in rest[:2]:
            return runner
        case ["node", *rest] if "--test" in rest:
            return "node"
    return None


_LAUNCHERS = {
    "env",
    "uv",
    "poetry",
    "pdm",
    "hatch",
    "coverage",
    "run",
    "npx",
    "pnpm",
    "yarn",
    "exec",
}


def has_case(passed: Iterable[str], case: str) -> bool:
    """Whether a test of that name passed. The name may leave out its file, module or class."""
    wanted = _dotted(case)
    return any(
        name.endswith(wanted) or name.partition("[")[0].endswith(wanted)
        for name in map(_dotted, passed)
    )


def _dotted(name: str) -> str:
    return "." + re.sub(r"\.py::|::|/| > ", ".", name)
