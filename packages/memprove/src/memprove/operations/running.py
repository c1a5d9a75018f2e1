"""`memprove run`. It starts a process, so it is a function and never an MCP tool."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from memprove.evidence import backdating, bytecode, group_write, installed
from memprove.evidence.child import Echo
from memprove.evidence.disturbance import noting_changes
from memprove.evidence.probe import Probe, name_of, probe
from memprove.evidence.trial import Result, Trial
from memprove.operations.vocabulary import TaskRequest
from memprove.quoting import counted, quoted_list
from memprove.rules import checks
from memprove.rules.outcomes import status_of
from memprove.rules.runners import Format, runner_of
from memprove.rules.task import Status
from memprove.store.memory import Memory
from memprove.store.visit import Visit, Write
from memprove.workspace import Workspace
from pm_core.host import Host
from pm_core.ledger.provider import get_meta
from pm_core.model import parse
from pm_core.refusal import invalid
from pm_core.result import Committed
from pm_core.text import check_text, mask
from pm_digest import digest

TAIL_CHARACTERS = 4000
_MASKED_CHARACTERS = 2**18
"""More is masked than is kept, so that no credential is cut in half and left there."""
_MOST_TOUCHED = 20


class RunRequest(TaskRequest):
    argv: list[str] = Field(min_length=1)
    test_format: Format | None = None
    test: bool = False
    test_cases: int | None = Field(None, ge=0, le=10**9)
    reports: list[str] = []

    def flags(self) -> list[str]:
        return [
            *(("--test-format", self.test_format) if self.test_format else ()),
            *(("--test",) if self.test else ()),
            *(("--test-cases", str(self.test_cases)) if self.test_cases is not None else ()),
            *(word for report in self.reports for word in ("--report", report)),
        ]


class Recorded(Committed):
    label: str
    status: Status
    exit: int
    tests: int
    counted: str | None
    touched: list[str] = Field(default=[], description="What changed while it ran.")
    interrupted: bool = Field(default=False, description="A signal asked for it to stop.")

    def summary(self) -> str:
        tests = f"{counted(self.tests, 'test case')} ({self.counted})"
        text = f"recorded {self.status}, {tests if self.counted else 'not a test run'}"
        if self.touched:
            text += f", because {quoted_list(self.touched)} changed while it ran"
        return f"{text}, label {self.label}"


def run(
    host: Host,
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str] | None = None,
    echo: Echo = (1, 2),
    **options: Any,
) -> Recorded:
    """Run a command in `cwd` (by default the workspace's top folder) and record the result.

    `echo` gives the descriptors to which its stdout and stderr are copied, or None.
    """
    request = parse(RunRequest, {"argv": argv if isinstance(argv, str) else [*argv], **options})
    visit = Visit(host, request.task)
    workspace, root = visit.workspace, visit.workspace.root
    trial = _trial(request, root, cwd)
    with host.read() as view:
        checks.require_unfinished(visit.open(view).task)

    python_tests = trial.format in ("pytest", "unittest")
    sites = installed.site_folders(argv, trial.folder, root, python_tests=python_tests)
    packages = installed.fingerprint(sites, str(root), root)
    before, result, touched, reports = _observe(workspace, trial, sites, echo)

    run_id, place = host.ids(12), trial.folder.relative_to(root).as_posix()
    outcome = _outcome(result, touched)
    stored = outcome | {
        "id": run_id,
        "argv": request.argv,
        "cwd": place,
        "flags": request.flags(),
        "tree": before.tree.digest,
        "commit": before.commit,
        "python": {"root": str(root), "sites": sites, "digest": packages} if sites else None,
        "reports": sorted(reports),
        "touched": touched[:_MOST_TOUCHED],
    }
    again: dict[str, Any] = {"cwd": place, "request": request.model_dump(exclude={"task"})}
    group_write.remember(workspace, run_id, before.group_writable)
    visit.capture(request, run_id, {"origin": origin_of(host), **again, **_output(result)})

    def decide(memory: Memory) -> Write:
        checks.require_unfinished(memory.task)
        label = f"r{len(memory.task.runs) + 1}"
        return Write({"run": stored}, {"label": label, **outcome}, memory.lacking(before.tree))

    unstored = {"touched": touched, "interrupted": result.finished.interrupted}
    return visit.commit("run", request, decide, Recorded).model_copy(update=unstored)


def _trial(request: RunRequest, root: Path, cwd: str | os.PathLike[str] | None) -> Trial:
    """Refuse now whatever could not be recorded after the command had run."""
    folder = (root / (cwd or ".")).resolve()
    if not folder.is_relative_to(root):
        raise invalid("cwd", "is outside the workspace.")
    check_text(request.submitted() | {"cwd": str(folder)}, "credentials")
    check_text(" ".join(request.argv), "credentials", "argv")
    if request.test_format == "junit" and not request.reports:
        raise invalid("report", "is required with the junit format.")
    format = request.test_format or runner_of(request.argv)
    is_test = bool(format or request.flags())
    return Trial(request.argv, folder, format, is_test, request.reports, request.test_cases)


def _observe(
    workspace: Workspace, trial: Trial, sites: Sequence[str], echo: Echo
) -> tuple[Probe, Result, list[str], set[str]]:
    """Run with nothing stale in the way: the content, the result, what changed, and the reports."""
    root, mirror = workspace.root, bytecode.mirror_of(trial.argv, trial.folder)
    may_build = trial.is_test and trial.format in ("cargo", "junit", None)
    before = backdating.freshened(workspace) if may_build else probe(workspace)
    bytecode.discard_unknown(workspace, before.tree, mirror)
    with noting_changes(workspace, before, sites) as changed:
        result = trial.run(echo)

    inside = (path.relative_to(root) for path in result.reports if path.is_relative_to(root))
    reports = {name_of(os.fsencode(path.as_posix())) for path in inside}
    if not changed - reports:
        bytecode.remember(workspace, before.tree, mirror)
    if may_build:
        backdating.remember(workspace, before)
    return before, result, sorted(changed - reports), reports


def _outcome(result: Result, touched: Sequence[str]) -> dict[str, Any]:
    finished, tests, _ = result
    succeeded = not (finished.exit or finished.interrupted)
    return {
        "status": status_of(tests, succeeded=succeeded, disturbed=bool(touched)),
        "exit": finished.exit,
        "counted": tests.source if tests else None,
        "tests": tests.tally.passed + tests.tally.failed if tests else 0,
    }


def _output(result: Result) -> dict[str, Any]:
    """What is kept of a run's output. It never leaves this clone."""
    finished, tests, _ = result
    names = tests.tally.names if tests else ()
    kept: dict[str, Any] = {"passed": mask("\0".join(names)).text.split("\0")}
    for name, stream in (("stdout", finished.stdout), ("stderr", finished.stderr)):
        kept[name] = mask(stream.text[-_MASKED_CHARACTERS:]).text[-TAIL_CHARACTERS:]
        kept[f"{name}_sha256"] = stream.digest
    return kept


def origin_of(host: Host) -> str:
    """Names this very ledger. No bundle holds its id, and a copy of it is in another folder."""
    with host.read() as view:
        own_id = get_meta(view.session, "tracker_id")
    return digest([own_id, str(Workspace.of(host).home.stat().st_ino)])
