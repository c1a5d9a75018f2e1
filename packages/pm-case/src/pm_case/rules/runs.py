"""Turning the results of one test run into one outcome for each case."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from pm_core.text import fault, shorten

CASE_PROPERTY, SUITE_PROPERTY = "pm_case_id", "pm_case_suite"

Verdict = Literal["pass", "fail", "unresolved"]


class Ran(NamedTuple):
    """One test's result. A test that was skipped, or cut short, is unresolved."""

    name: str
    case_id: str
    result: Verdict


def outcomes_of(tests: Iterable[Ran]) -> list[dict[str, str]]:
    """A case fails if any of its tests does, and otherwise passes if any does."""
    by_case: dict[str, list[Ran]] = {}
    for test in tests:
        by_case.setdefault(test.case_id, []).append(test)
    return [{"case_id": case_id, **_judged(by_case[case_id])} for case_id in sorted(by_case)]


def _judged(tests: list[Ran]) -> dict[str, str]:
    if failed := sorted(test.name for test in tests if test.result == "fail"):
        named = f": {shorten(failed[0], 200)}"
        first = "" if fault(named, "personal") else named
        return {"result": "fail", "reason": f"{len(failed)} of {len(tests)} tests failed{first}"}
    passed = sum(test.result == "pass" for test in tests)
    return {
        "result": "pass" if passed else "unresolved",
        "reason": f"{passed} of {len(tests)} tests passed",
    }
