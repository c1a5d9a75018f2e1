"""Running a command, and gathering every account of its tests."""

import os
import shlex
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from memprove.evidence.child import Echo, Finished, execute
from memprove.evidence.reports import Reports, count_report
from memprove.problems import problem
from memprove.rules.counting import count_output
from memprove.rules.outcomes import Count, Tests, combined, reconciled
from memprove.rules.runners import Format, runner_of
from memprove.rules.task import SELF_REPORTED

_REPORT_OPTIONS = ("--junitxml", "--junit-xml")


class Result(NamedTuple):
    finished: Finished
    tests: Tests | None
    reports: list[Path]
    """The reports that it wrote, which are not content."""


class Trial(NamedTuple):
    """A command, and what is known of how its tests are counted."""

    argv: Sequence[str]
    folder: Path
    format: Format | None
    is_test: bool
    reports: Sequence[str]
    own_count: int | None

    def run(self, echo: Echo) -> Result:
        words = (piece for word in self.argv for piece in word.split("=", 1))
        declared = [value for option, value in pairwise(words) if option in _REPORT_OPTIONS]
        reports = Reports(self.folder, [*self.reports, *declared])
        with TemporaryDirectory(prefix="memprove-", ignore_cleanup_errors=True) as scratch:
            private = Path(scratch, "pytest.xml")
            try:
                finished = execute(self.argv, self.folder, self._environment(private), echo)
            except OSError as error:
                message = f"The command could not start: {error.strerror}. Nothing was recorded."
                raise problem("invalid_request", message, "Check its name and PATH.") from None
            written = reports.written()
            reported = combined(list(written.values())) if written else count_report(private)
        tests = self._count(finished, reported) if self.is_test or reported else None
        return Result(finished, tests, list(filter(reports.is_exempt, written)))

    def _environment(self, private_report: Path) -> dict[str, str]:
        environment = {"PYTHONUNBUFFERED": "1", **os.environ}
        if self.format == "go":
            # It names its tests only when verbose, and its cache knows data files by their times.
            environment["GOFLAGS"] = f"-v -count=1 {environment.get('GOFLAGS', '')}".strip()
        can_report = not any("no:junitxml" in word for word in self.argv)
        if self.format == "pytest" and can_report and not self.reports:
            option = shlex.quote(f"--junitxml={private_report}")
            environment["PYTEST_ADDOPTS"] = f"{option} {environment.get('PYTEST_ADDOPTS', '')}"
        return environment

    def _count(self, finished: Finished, reported: Count | None) -> Tests:
        if reported and runner_of(self.argv) == "pytest":
            return Tests("pytest", reported)  # which outranks any summary that its tests print
        printed = count_output(self.format, f"{finished.stderr.text}\n{finished.stdout.text}")
        if printed:
            return Tests(printed.source, reconciled(reported or Count(0, 0), printed.tally))
        if reported:
            return Tests(self.format or "junit", reported)
        if self.own_count is not None:
            return Tests(SELF_REPORTED, Count(self.own_count, 0))
        return Tests(self.format or "unknown", Count(0, 0))
