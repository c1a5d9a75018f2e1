"""A suite through the installed `pm`: the main job, many writers, and killed processes."""

import json
import subprocess

import pytest

from support.suites import BruteForce, frozen, model_of
from support.writers import kill_at_random, race_16

RECORDER = """
import sys
import pm_case

name, start, stop = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
host = pm_case.create_directory_host(author=name)
cases = [row.id for row in pm_case.case_packet(host, id="suite", kinds=["case"]).rows]
for n in range(start, stop):
    batch = [{"case_id": cases[(n + at) % len(cases)], "result": "pass"} for at in range(2)]
    pm_case.record_case_outcome(host, id="suite", op=f"{name}-{n}", outcomes=batch)
    print(n, flush=True)
"""
HEAVY = """
import sys
from pm_core.cli.main import run

status = run(sys.argv[1:])
print(sorted({"numba", "numpy", "pysat", "lark"} & sys.modules.keys()), file=sys.stderr)
sys.exit(status)
"""


@pytest.fixture
def user(shell):
    user = shell("pm-case")
    user.pm("init", "demo", "--defaults", "--agent-guidance", "add", "--no-merge-fence")
    stated = json.dumps({"title": "Browsers", "model": model_of(), "related": []})
    user.pm("case", "create", "--id", "suite", "--input", "-", "--op", "birth", input=stated)
    proposal = user.pm("case", "propose", "suite", "--max-cases", 32)
    guard = ["--proposal", proposal["data"]["proposal"], "--revision", proposal["revision"]]
    user.pm("case", "select", "suite", "--max-cases", 32, "--op", "plan", *guard)
    return user


def executions(user):
    lines = user.run("pm", "export", "suite", "--kind", "outcome").stdout.splitlines()
    return sorted(json.loads(line)["key"] for line in lines)


def test_an_agent_that_remembers_nothing_finishes_a_suite(user):
    resume = user.pm("context")["data"]["unfinished"][0]["command"].split()[1:]
    ran = set()
    while rows := user.pm(*resume, "--kind", "pending")["data"]["rows"]:
        ran |= {frozen(row["assignment"]) for row in rows}
        batch = json.dumps({"outcomes": [{"case_id": row["id"], "result": "pass"} for row in rows]})
        user.pm("case", "record", "suite", "--op", f"run-{len(ran)}", "--input", batch)

    oracle = BruteForce(model_of())
    assert oracle.covered(ran) == oracle.feasible
    assert user.pm("case", "coverage", "suite", "--require-passed")["data"]["gap_count"] == 0
    assert user.pm("context")["data"]["unfinished"] == []
    assert "pm case packet" in (user.folder / "AGENTS.md").read_text()


def test_a_matrix_is_recorded_from_its_reports_and_no_read_loads_a_solver(user):
    def light(*arguments, **options):
        done = user.run("python", "-c", HEAVY, "case", *arguments, **options)
        assert done.stderr == "[]\n", arguments
        return done.stdout

    jobs = json.loads(light("export", "suite", "--format", "github-matrix"))["include"]
    (user.folder / "reports").mkdir()
    for job in jobs:
        body = "<failure/>" if job["browser"] == "safari" else ""
        report = f'<testsuite><testcase name="smoke">{body}</testcase></testsuite>'
        (user.folder / f"reports/{job['case_id']}.xml").write_text(report)

    light("record", "suite", "--junit", "reports")

    report = json.loads(light("coverage", "suite", "--require-passed", "--json", exit=1))["data"]
    assert (report["gap_count"], report["suspects"][0]["assignment"]) == (0, {"browser": "safari"})
    light("packet", "suite")
    light("explain", "suite", "--value", "os=mac")
    light("successor", "suite", "--id", "next", "--op", "birth")


def test_16_recorders_lose_nothing_and_apply_nothing_twice(user):
    race_16(user, RECORDER, 20)

    expected = [f"w{name}-{n}/{at}" for name in range(8) for n in range(20) for at in (1, 2)]
    assert executions(user) == sorted(expected)
    assert user.pm("verify")["data"]["events"] == 2 + 160


def test_of_writers_at_one_revision_exactly_one_wins(user):
    page = user.pm("case", "packet", "suite")
    write = ["pm", "case", "record", "suite", "--revision", page["revision"], "--result", "pass"]
    write += ["--case", page["data"]["rows"][0]["id"]]

    writers = [user.start(*write, "--op", n, stdout=subprocess.DEVNULL) for n in range(8)]

    assert sorted(each.wait() for each in writers) == [0] + [4] * 7


def test_kill_9_loses_no_acknowledged_batch_and_leaves_no_half_of_one(user):
    acknowledged = kill_at_random(user, RECORDER, 20)
    in_flight = user.pm("case", "recover", "suite", "--op", f"w-{acknowledged}")["data"]["outcome"]

    committed = acknowledged + (in_flight == "committed")
    assert executions(user) == sorted(f"w-{n}/{at}" for n in range(committed) for at in (1, 2))
    assert user.pm("verify")["data"]["valid"]
