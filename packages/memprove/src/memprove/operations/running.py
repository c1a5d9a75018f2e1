"""Recording runs. These start processes, so they are functions and never MCP tools."""

import os
import shlex
from collections.abc import Sequence
from glob import glob
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pydantic import Field

from memprove.evidence import bytecode, group_write, installed
from memprove.evidence.child import Finished, execute
from memprove.evidence.probe import name_of, probe, stamp
from memprove.operations.claims import reaffirmations
from memprove.operations.vocabulary import TaskRequest
from memprove.problems import Problem, problem
from memprove.quoting import counted, numbers, quoted_list
from memprove.rules import checks
from memprove.rules.counting import (
    Count,
    Format,
    combined,
    count_output,
    count_report,
    runner_of,
)
from memprove.rules.task import SELF_REPORTED, Status
from memprove.store.memory import Memory
from memprove.store.visit import Visit, Write
from memprove.workspace import Workspace
from pm_core.host import Host
from pm_core.ledger.provider import get_meta
from pm_core.model import parse
from pm_core.refusal import invalid
from pm_core.result import Committed, Result
from pm_core.text import check_text, mask
from pm_digest import digest

TAIL_CHARACTERS = 4000
_REPORT_OPTIONS = ("--junitxml", "--junit-xml")
Echo = Sequence[int | None]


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

    def summary(self) -> str:
        tests = f"{counted(self.tests, 'test case')} ({self.counted})"
        text = f"recorded {self.status}, {tests if self.counted else 'not a test run'}"
        if self.touched:
            text += f", because {quoted_list(self.touched)} changed while it ran"
        return f"{text}, label {self.label}"


class Reran(Result):
    runs: list[Recorded]
    reaffirmed: str
    unverified: str
    foreign: str = Field(description="Facts whose command this clone never recorded.")
    unstarted: str = Field(description="Facts whose program or working directory is gone.")


class _Tests(NamedTuple):
    source: str | None
    tally: Count
    reports: list[Path]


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
    request = parse(RunRequest, {"argv": list(argv), **options})
    check_text(request.submitted(), "credentials")
    check_text(" ".join(argv), "credentials", "argv")
    if request.test_format == "junit" and not request.reports:
        raise invalid("report", "is required with the junit format.")
    visit = Visit(host, request.task)
    workspace, root = visit.workspace, visit.workspace.root
    folder = (root / (cwd or ".")).resolve()
    if not folder.is_relative_to(root):
        raise invalid("cwd", "is outside the workspace.")
    with host.read() as view:
        checks.require_unfinished(visit.open(view).task)

    format = request.test_format or runner_of(argv)
    sites = installed.site_folders(
        argv, folder, root, python_tests=format in ("pytest", "unittest")
    )
    before, packages = probe(workspace), installed.fingerprint(sites or (), str(root), root)
    prefix = installed.without_env(argv)[1].get("PYTHONPYCACHEPREFIX")
    mirror = folder / prefix if prefix else None
    bytecode.discard_unknown(workspace, before.tree, mirror)
    finished, tests = _execute(request, format, folder, echo)
    after = probe(workspace)

    inside = (path.relative_to(root) for path in tests.reports if path.is_relative_to(root))
    reports = {name_of(os.fsencode(path.as_posix())) for path in inside}
    touched = sorted(after.touched_since(before) - reports)
    if installed.fingerprint(sites or (), str(root), root) != packages:
        touched.insert(0, "the installed distributions")
    if not touched:
        bytecode.remember(workspace, after.tree, mirror)
    total = tests.tally.passed + tests.tally.failed
    outcome = {
        "status": _status(finished, tests, touched),
        "exit": finished.exit,
        "counted": tests.source,
        "tests": total,
    }
    stored = outcome | {
        "id": host.ids(12),
        "argv": request.argv,
        "cwd": folder.relative_to(root).as_posix(),
        "flags": request.flags(),
        "tree": before.tree.digest,
        "commit": before.commit,
        "python": {"root": str(root), "sites": sites, "digest": packages} if sites else None,
        "reports": sorted(reports),
        "touched": touched[:20],
    }
    streams = {"stdout": finished.stdout, "stderr": finished.stderr}
    captured: dict[str, Any] = {
        "origin": _origin(host),
        "cwd": stored["cwd"],
        "request": request.model_dump(exclude={"task"}),
        "passed": mask("\0".join(tests.tally.names)).text.split("\0"),
        # Masked before it is cut, so that no credential is left half there.
        **{name: mask(s.text[-(2**18) :]).text[-TAIL_CHARACTERS:] for name, s in streams.items()},
        **{f"{name}_sha256": stream.digest for name, stream in streams.items()},
    }
    group_write.remember(workspace, str(stored["id"]), before.group_writable)
    visit.capture(request, str(stored["id"]), captured)

    def decide(memory: Memory) -> Write:
        checks.require_unfinished(memory.task)
        result: dict[str, Any] = {"label": f"r{len(memory.task.runs) + 1}", **outcome}
        return Write({"run": stored}, result, memory.lacking(before.tree))

    return visit.commit("run", request, decide, Recorded).model_copy(update={"touched": touched})


def _status(finished: Finished, tests: _Tests, touched: Sequence[str]) -> Status:
    if touched:
        return "DISTURBED"
    if finished.exit or finished.interrupted or tests.tally.failed:
        return "FAIL"
    return "NOT_RUN" if tests.source and not tests.tally.passed else "PASS"


def _execute(
    request: RunRequest, format: Format | None, folder: Path, echo: Echo
) -> tuple[Finished, _Tests]:
    argv = request.argv
    words = [piece for word in argv for piece in word.split("=", 1)]
    declared = [b for a, b in pairwise(words) if a in _REPORT_OPTIONS]
    environment = {"PYTHONUNBUFFERED": "1", **os.environ}
    if format == "go":  # it names its tests only when verbose
        environment["GOFLAGS"] = f"{environment.get('GOFLAGS', '')} -v".strip()

    def written() -> set[tuple[Path, int]]:
        patterns = [*request.reports, *declared]
        found = (
            folder / name for p in patterns for name in glob(p, root_dir=folder, recursive=True)
        )
        return {(path.resolve(), stamp(path.stat())) for path in found if path.is_file()}

    with TemporaryDirectory(prefix="memprove-") as scratch:
        own_report, old = Path(scratch, "pytest.xml"), written()
        wanted = not request.reports and not any("no:junitxml" in word for word in argv)
        if format == "pytest" and wanted:
            option = shlex.quote(f"--junitxml={own_report}")
            environment["PYTEST_ADDOPTS"] = f"{option} {environment.get('PYTEST_ADDOPTS', '')}"
        try:
            finished = execute(argv, folder, environment, echo)
        except OSError as error:
            message = f"The command could not start: {error.strerror}. Nothing was recorded."
            raise problem("invalid_request", message, "Check its name and PATH.") from None
        fresh = {
            path: count for path, _ in sorted(written() - old) if (count := count_report(path))
        }
        reported = combined(list(fresh.values())) if fresh else None
        if not reported and own_report.exists():
            reported = count_report(own_report)

    is_test = format or request.test or request.reports or request.test_cases is not None
    output = f"{finished.stderr.text}\n{finished.stdout.text}"
    printed = count_output(format, output) if is_test else None
    source: str | None = format or ("unknown" if is_test else None)
    count = Count(0, 0)
    if printed:
        source, count = printed
    if reported:
        source = source if printed else format or "junit"
        # pytest's own report outranks any summary that its tests print.
        direct = runner_of(argv) == "pytest"
        count = reported if direct else reported._replace(failed=max(reported.failed, count.failed))
    elif request.test_cases is not None and not printed:
        source, count = SELF_REPORTED, Count(request.test_cases, 0)
    return finished, _Tests(source, count, list(fresh))


def _origin(host: Host) -> str:
    """Names this very ledger. No bundle holds its id, and a copy of it is in another folder."""
    with host.read() as view:
        own_id = get_meta(view.session, "tracker_id")
    return digest([own_id, str(Workspace.of(host).home.stat().st_ino)])


def rerun(host: Host, *, task: str | None = None, echo: Echo = (1, 2)) -> Reran:
    """Run the commands behind the facts that are not verified, and reaffirm those that pass.

    A command is taken from this clone's private record of having run it, never from a Task's
    events, which may have come from anyone.
    """
    visit, origin = Visit(host, task), _origin(host)
    with host.read() as view:
        memory = visit.open(view)
        checks.require_unfinished(memory.task)
        facts = [fact for fact in memory.judge.unverified() if not memory.judge.fresh_support(fact)]
        needs = {f.number: {run.command for run in memory.judge.fact(f).runs} for f in facts}
        wanted, own = set().union(*needs.values()), {}
        for earlier in memory.task.runs.values():
            kept = memory.captured(earlier) if earlier.command in wanted and earlier.counted else {}
            if kept.get("origin") == origin:
                own[kept["cwd"], *kept["request"]["argv"]] = kept
    runs, unstarted = [], set[int]()
    for kept in (kept for command, kept in own.items() if command in wanted):
        try:
            runs.append(
                run(host, cwd=kept["cwd"], echo=echo, task=visit.task_id, **kept["request"])
            )
        except Problem as refusal:
            if refusal.code != "invalid_request":
                raise
            command = (kept["cwd"], *kept["request"]["argv"])
            unstarted.update(number for number, each in needs.items() if command in each)
            continue
        if runs[-1].exit > 128:  # a signal: whoever sent it wants no more runs
            break

    visit, confirmed = Visit(host, visit.task_id), list[int]()

    def decide(memory: Memory) -> Write:
        checks.require_unfinished(memory.task)
        support = {f: s for f in memory.judge.unverified() if (s := memory.judge.fresh_support(f))}
        confirmed[:] = (fact.number for fact in support)
        return Write({"reaffirm": reaffirmations(support)})

    with host.read() as view:
        decide(visit.open(view))
    if confirmed:
        visit.commit("rerun", TaskRequest(), decide, Committed)
    with host.read() as view:
        left = [fact.number for fact in visit.open(view).judge.unverified()]
    return Reran(
        owner_id=visit.task_id,
        runs=runs,
        reaffirmed=numbers(confirmed),
        unverified=numbers(left),
        unstarted=numbers(sorted(unstarted)),
        foreign=numbers(number for number, commands in needs.items() if commands - own.keys()),
    )
