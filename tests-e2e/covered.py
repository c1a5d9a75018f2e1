"""Run one distribution's tests, and require 95% of its branches and all of its rule modules.

Usage: covered.py NAME [PYTEST ARGUMENT...]

Outside CI the figures are shown but not required, since tests that need a server may skip.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from support.distributions import FOLDERS, ROOT, package, rules

LEAST_PERCENT = 95


def measure(name, arguments):
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        report = Path(scratch, "coverage.json")
        command = [sys.executable, "-m", "pytest", FOLDERS[name] / "tests", *arguments]
        command += [f"--cov={package(name)}", f"--cov-report=json:{report}"]
        command += ["--cov-report=term-missing:skip-covered"]
        env = os.environ | {"COVERAGE_FILE": str(Path(scratch, "data"))}
        if status := subprocess.run(command, cwd=ROOT, env=env).returncode:
            sys.exit(status)
        return json.loads(report.read_bytes())


def main(name, *arguments):
    report = measure(name, arguments)
    files = {ROOT / path: found["summary"] for path, found in report["files"].items()}
    branches = report["totals"]["percent_branches_covered"]
    lines = report["totals"]["percent_statements_covered"]
    print(f"{name}: {branches:.1f}% of branches, {lines:.1f}% of lines")

    faults = [
        f"{module.relative_to(ROOT)} is a rule module, and is not fully covered"
        for module in rules(name)
        if files[module]["percent_covered"] < 100
    ]
    if min(branches, lines) < LEAST_PERCENT:
        faults.append(f"{name} is below {LEAST_PERCENT}%")
    for fault in faults:
        print(fault)
    sys.exit(bool(faults and os.environ.get("CI")))


main(*sys.argv[1:])
