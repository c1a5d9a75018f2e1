"""Recording a pytest session's results: one atomic write for each suite."""

from pathlib import Path

import pytest

from pm_case.fingerprints import digest_files
from pm_case.operations.recording import record_case_outcome
from pm_case.rules.runs import CASE_PROPERTY, SUITE_PROPERTY, Ran, Verdict, outcomes_of
from pm_case.testing.parameters import open_host
from pm_core.refusal import Refusal


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._tests: dict[str, tuple[str, Ran]] = {}
        self._lines: list[str] = []
        paths = [Path(name) for name in config.getoption("pm_case_oracle")]
        try:
            self._oracle = digest_files(paths) if paths else None
        except Refusal as refusal:
            raise pytest.UsageError(str(refusal)) from None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        properties = {name: str(value) for name, value in report.user_properties}
        if report.nodeid not in self._tests and SUITE_PROPERTY in properties:
            begun = Ran(report.nodeid, properties[CASE_PROPERTY], "unresolved")
            self._tests[report.nodeid] = properties[SUITE_PROPERTY], begun
        # The report of a crashed worker has no properties, but that of its set-up had.
        if report.nodeid in self._tests:
            suite, test = self._tests[report.nodeid]
            self._tests[report.nodeid] = suite, test._replace(result=_after(test.result, report))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        by_suite: dict[str, list[Ran]] = {}
        for suite, test in self._tests.values():
            by_suite.setdefault(suite, []).append(test)
        if not by_suite:
            self._lines.append("nothing was recorded: no test ran over `pm_case(suite=ID)`")
        for suite, tests in by_suite.items():
            try:
                self._record(suite, tests)
            except Refusal as refusal:
                self._lines.append(f"{suite} was not recorded: {refusal}")
                session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._lines:
            terminalreporter.write_line(f"pm-case: {line}")

    def _record(self, suite: str, tests: list[Ran]) -> None:
        with open_host(self._config) as host:
            done = record_case_outcome(
                host,
                id=suite,
                op=f"pytest-{host.ids(16)}",
                outcomes=outcomes_of(tests),
                oracle_digest=self._oracle,
            )
        counts = ", ".join(f"{count} {result}" for result, count in done.recorded.items())
        self._lines += [f"recorded {counts} in {suite}", *done.warnings]


def _after(before: Verdict, report: pytest.TestReport) -> Verdict:
    if report.failed or before == "fail":
        return "fail"
    return "pass" if report.when == "call" and report.passed else before
