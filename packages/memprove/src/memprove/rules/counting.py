"""Counting tests from what a runner printed. Each pattern takes linear time on any text."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from memprove.rules.outcomes import Count, Tests, combined
from memprove.rules.runners import Format

_NUMBER = r"\b([0-9]{1,9})\b"


def _all(pattern: str, text: str) -> list[Any]:
    return re.findall(pattern, text, re.MULTILINE)


def _sum(pattern: str, texts: Iterable[str]) -> int:
    return sum(int(number) for text in texts for number in re.findall(pattern, text))


def _tally(
    summaries: Sequence[str], names: Sequence[str], files: Sequence[str] = ()
) -> Count | None:
    """Add up summaries such as `1 failed, 2 passed`. A file can fail with no test in it."""
    failed = max(_sum(rf"{_NUMBER} (?:failed|error)", each) for each in (summaries, files))
    return Count(_sum(rf"{_NUMBER} passed", summaries), failed, names) if summaries else None


def _pytest(text: str) -> Count | None:
    summaries = _all(r"^=* ?((?:\d+ [a-z ]+,? ?)++|no tests ran in )[\d.]+s\b[ \d:()=]*$", text)
    names = [
        *_all(r"^(?=\S+::)(.+?) PASSED\b", text),
        *_all(r"^(?:\[gw\d+\] \[ *\d+%\] )?PASSED (?=\S+::)(.*\S)", text),  # xdist, and -rA
    ]
    return _tally(summaries, names)


def _unittest(text: str) -> Count | None:
    endings = _all(rf"^Ran {_NUMBER} tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)", text)
    if not endings:
        return None
    notes = [note for _, note in endings]
    failed = _sum(rf"(?:\(|, )(?:failures|errors|unexpected successes)={_NUMBER}", notes)
    not_run = _sum(rf"(?:skipped|expected failures)={_NUMBER}", notes)
    # Skipped classes and subtests are among the skips but not among the tests that ran, so this
    # subtraction can fall short of the passes that the progress lines show.
    passed = sum(int(ran) for ran, _ in endings) - failed - not_run
    dots = "".join(_all(r"^([.sxuEF]+)\n(?:={70}$|-{70}\nRan )", text)).count(".")
    names = _unittest_names(text)
    return Count(max(passed, dots, len(names)), failed, names)


def _unittest_names(text: str) -> list[str]:
    """With -v: `name (module.Class.name)`, a docstring's first line, ` ... `, any output, `ok`."""
    pieces = re.split(r"(?m)^(\w+) \(([\w.]+)\)(?:\n.*?)? \.\.\. ", text)
    names = []
    for method, place, rest in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        own = re.split(r"(?m)^(?:={70}$|-{70}\nRan )", rest)[0]
        if _all(r"(ok|FAIL|ERROR|skipped .*|expected failure)$", own)[-1:] == ["ok"]:
            # Before Python 3.11 the brackets hold only the class.
            names.append(f"{place.removesuffix(f'.{method}')}.{method}")
    return names


def _cargo(text: str) -> Count | None:
    # A test's captured output is printed under `---- name stdout ----`, and may say anything.
    text = re.sub(r"(?ms)^---- [^\n]* stdout ----$.*?(?:^(?:failures|successes):$|\Z)", "", text)
    names = _all(r"^test (.+?)(?: - should panic)? \.\.\. ok$", text)
    return _tally(_all(r"^test result: (.*)", text), names)


def _go(text: str) -> Count | None:
    # A test that prints half a line puts its outcome after that. With -json, each line is an event.
    outcomes = [
        *_all(r'^(?!\{").*?--- (PASS|FAIL): (\S+)', text),
        *_all(r'^\{"[^{\n]{0,60}Action":"(pass|fail)","Package":"[^"]*","Test":"(.+?)","', text),
    ]
    names = [name for outcome, name in outcomes if outcome.lower() == "pass"]
    # A package that does not compile, or that crashes, fails with no failed test.
    packages = _all(r'^FAIL\t|^\{"[^{\n]{0,60}Action":"fail","Package":"[^"]*","Elapsed"', text)
    failed = len(outcomes) - len(names) or len(packages)
    return Count(len(names), failed, names) if names or failed else None


def _node(text: str) -> Count | None:
    if not (passes := _all(r"^[#ℹ] pass \d+$", text)):
        return None
    # node reports a file that holds no test as one passing test, named after the file.
    named = _node_names(text)
    files = [name for name in named if re.fullmatch(r"(?:\S+|(?:/|\w:).*)\.[cm]?[jt]s", name)]
    failed = _sum(_NUMBER, _all(r"^[#ℹ] (?:fail|cancelled) \d+$", text))
    passed = max(_sum(_NUMBER, passes) - len(files), 0)
    not_tests = set(files)
    return Count(passed, failed, [name for name in named if name not in not_tests])


def _node_names(text: str) -> list[str]:
    """Of TAP and of the spec reporter. A suite is `ok` even if all its tests were skipped."""
    tap = _all(r"^ *ok \d+ - (.+)$(?!\n *---\n.*\n *type: 'suite')", text)
    suites = set(_all(r"^ *▶ (.+)", text))
    return [
        *(re.sub(r"\\([#\\])", r"\1", name) for name in tap if " # " not in name),
        *(name for name in _all(r"^ *✔ (.+) \([\d.]+ms\)$", text) if name not in suites),
    ]


def _jest(text: str) -> Count | None:
    names = _all(r"^ +[✓√] (.+?)(?: \(\d+ m?s\))?$", text)
    return _tally(_all(r"^Tests: (.* total)$", text), names, _all(r"^Test Suites: .*", text))


def _vitest(text: str) -> Count | None:
    names = _all(r"^ +✓ (?=.* > )(.+?)(?: \d+ms)?$", text)
    files = _all(r"^ +(?:Test Files|Errors)  .*", text)
    return _tally(_all(r"^ +Tests  (\d.*\(\d+\)|no tests)$", text), names, files)


_READERS: dict[Format, Callable[[str], Count | None]] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "cargo": _cargo,
    "go": _go,
    "node": _node,
    "jest": _jest,
    "vitest": _vitest,
}


def count_output(format: Format | None, output: str) -> Tests | None:
    """Count as this runner prints; with no format, as every runner whose summary is there.

    Every summary counts, since a script's exit status may be only that of its last runner.
    """
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\r(?=\n)", "", output)
    counts = {
        name: count
        for name, read in _READERS.items()
        if format in (None, name) and (count := read(text))
    }
    return Tests(next(iter(counts)), combined(list(counts.values()))) if counts else None
