from contextlib import closing

import pytest

from pm_case.operations.charts import FactorPair
from pm_case.operations.creation import create_case_model, create_successor
from pm_case.operations.packet import case_packet
from pm_case.operations.proposals import select_cases
from pm_case.operations.recording import record_case_outcome
from pm_case.views.heat_map import MAX_FACTORS, heat_map
from pm_core import create_directory_host
from pm_core.cli.main import run
from pm_core.provision import init_tracker
from support.site import Tab

MODEL = {
    "factors": [
        {"factor_id": "os", "values": ["<b>linux", "mac"]},
        {"factor_id": "browser", "values": ["edge", "safari"]},
        {"factor_id": "net", "values": ["on", "off"]},
    ],
    "forbidden_tuples": [
        {"assignment": {"os": "<b>linux", "browser": "safari"}, "rationale": "Not built there"}
    ],
}


@pytest.fixture
def host(tmp_path):
    init_tracker("demo", path=tmp_path)
    with create_directory_host(tmp_path, "agent") as host:
        create_case_model(host, id="v1", op="birth", model=MODEL)
        yield host


@pytest.fixture
def tab(host):
    tab = Tab(host.root)
    with closing(tab.standing):
        yield tab


def run_cases(host, suite, fails=lambda values: False):
    outcomes = [
        {"case_id": row.id, "result": "fail" if fails(row.assignment) else "pass"}
        for row in case_packet(host, id=suite, kinds=["case"]).rows
    ]
    record_case_outcome(host, id=suite, op="run", outcomes=outcomes)


def test_unplanned_planned_executed_and_infeasible_tuples_are_kept_apart(host, tab):
    cell = "{} executed, {} planned, {} in no case, 1 infeasible"

    assert cell.format(0, 0, 3) in tab.go("/case/item?id=v1")
    select_cases(host, id="v1", op="select")
    assert cell.format(0, 3, 0) in tab.go("/case/item?id=v1")
    run_cases(host, "v1")
    assert cell.format(3, 0, 0) in tab.go("/case/item?id=v1")
    assert "passed" in tab.go("home")


def test_a_cell_leads_to_its_gaps_and_a_gap_to_a_case_that_would_hold_it(tab):
    tab.go("/case/item?id=v1")

    assert tab.click("1 infeasible").count("in no case") == 3
    assert "<b><b>linux" not in tab.html
    assert "A valid case that would hold it" in tab.click("Explain")


def test_a_regression_is_shown_with_its_suspect_marked(host, tab):
    select_cases(host, id="v1", op="select")
    run_cases(host, "v1")
    create_successor(host, predecessor="v1", id="v2", op="birth")
    run_cases(host, "v2", fails=lambda values: values["browser"] == "safari")
    tab.go("/case/item?id=v2")

    assert "2 regressed" in tab.click("Compare with v1")
    assert tab.html.count("<mark>safari</mark>") == 2


def test_the_page_is_written_even_when_the_command_fails_the_build(host, tmp_path):
    page = tmp_path / "coverage.html"
    options = ["--html", str(page), "--require-passed", "--pm-path", str(tmp_path)]

    assert run(["case", "coverage", "v1", *options]) == 1

    assert "Not built there" in page.read_text()


def test_a_wide_model_is_drawn_by_the_factors_with_the_most_gaps():
    names = [f"f{n:02}" for n in range(40)]
    counts = {"executed": 1, "unplanned": 0, "infeasible": 0}
    pairs = [
        FactorPair(first=a, second=b, planned=int((a, b) == ("f38", "f39")), **counts)
        for a in names
        for b in names
        if a < b
    ]

    drawn = heat_map(pairs)

    cells = [cell for row in drawn.rows.values() for cell in row if cell]
    assert len(cells) == MAX_FACTORS * (MAX_FACTORS - 1) // 2
    assert pairs[-1] in cells
    assert drawn.factors == names


def test_suspects_that_tie_are_all_marked(host, tab):
    select_cases(host, id="v1", op="select", max_cases=1)
    run_cases(host, "v1", fails=lambda _: True)

    tab.go("/case/item?id=v1")

    assert tab.html.count("<mark>") == len(MODEL["factors"])


def test_at_strength_one_each_factor_has_a_cell_of_its_own(host, tab):
    create_case_model(host, id="one", op="birth", model=MODEL | {"strength": 1})

    assert tab.go("/case/item?id=one").count("0 executed, 0 planned, 2 in no case") == 3
