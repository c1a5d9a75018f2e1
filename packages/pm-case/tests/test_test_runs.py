"""Outcomes from JUnit XML, and from real pytest runs with the plugin."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import pm_case as sdk
from support.suites import model_of

TESTS = """
import os as system, pytest

@pytest.mark.pm_case(suite="suite")
def test_opens(browser, db):
    assert (browser, db) != ("safari", "pg")

@pytest.mark.pm_case(suite="suite")
def test_closes(case):
    system.chdir("/")
    if case["browser"] == "chrome":
        pytest.skip()
"""


def case_xml(name, case_id=None, body=""):
    tagged = f'<properties><property name="pm_case_id" value="{case_id}"/></properties>'
    return f'<testcase name="{name}">{tagged if case_id else ""}{body}</testcase>'


def report(*tests):
    return f'<testsuites><testsuite name="s">{"".join(tests)}</testsuite></testsuites>'


def results(host, name="suite"):
    return {row.case_id: row.result for row in sdk.case_outcomes(host, id=name).rows}


def run_pytest(source, *arguments, exit):
    Path("test_app.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", "test_app.py"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert done.returncode == exit, done.stdout + done.stderr
    return done.stdout


def test_a_case_fails_if_any_of_its_tests_does_and_a_skip_proves_nothing(host, selected, pm):
    a, b, c, d = (case.case_id for case in selected()[:4])
    Path("r.xml").write_text(
        report(
            *(case_xml("one", a), case_xml("mails someone@example.org", a, "<failure/>")),
            *(case_xml("two", b), case_xml("three", b, "<skipped/>")),
            *(case_xml("four", c, "<skipped/>"), case_xml(f"five[{d}]", body="<error/>")),
            case_xml("unrelated", body="<failure/>"),
        )
    )

    first = pm("case", "record", "suite", "--junit", "r.xml")

    assert results(host) == {a: "fail", b: "pass", c: "unresolved", d: "fail"}
    assert first["warnings"] == ["1 failed tests name no case, so they are not recorded."]
    assert pm("case", "record", "suite", "--junit", "r.xml", "--junit", ".")["data"]["replayed"]


@pytest.mark.parametrize("status", ["notrun", "disabled"])
def test_a_test_that_was_switched_off_has_not_passed(host, selected, pm, status):
    name = selected()[0].case_id
    Path("reports/folder.xml").mkdir(parents=True)
    Path("reports/R.XML").write_text(report(f'<testcase name="{name}" status="{status}"/>'))

    pm("case", "record", "suite", "--junit", "reports")

    assert results(host) == {name: "unresolved"}
    empty = pm("case", "record", "suite", "--junit", "reports/folder.xml", exit=2)
    assert "holds no .xml file" in empty["refusal"]["message"]


def test_a_whole_report_belongs_to_the_case_in_its_path_or_its_option(host, selected, pm):
    a, b, c = (case.case_id for case in selected()[:3])
    Path(f"reports/junit-{b}").mkdir(parents=True)
    Path(f"reports/{a}.xml").write_text(f"<testsuites>{case_xml('node')}</testsuites>")
    Path(f"reports/junit-{b}/r.xml").write_text(
        f"<testsuite>{case_xml('x', body='<failure/>')}</testsuite>"
    )
    Path("plain.xml").write_text(report(case_xml("y")))

    pm("case", "record", "suite", "--junit", "reports")
    pm("case", "record", "suite", "--junit", "plain.xml", "--case", c)

    assert results(host) == {a: "pass", b: "fail", c: "pass"}


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        ("utf-8", "utf-8-sig"),
        ("utf-16", "utf-16"),
        ("utf-8", "utf-16"),
        ("utf-16", "utf-8"),
        ("windows-1252", "cp1252"),
    ],
)
def test_a_report_reads_the_same_however_it_was_saved(host, selected, pm, declared, encoding):
    name = selected()[0].case_id
    body = report(case_xml("café", name, "<failure/>"))
    text = f'\r\n<?xml version="1.0" encoding="{declared}"?>\r\n{body}'
    Path("r.xml").write_bytes(text.encode(encoding))

    pm("case", "record", "suite", "--junit", "r.xml")

    assert sdk.case_outcomes(host, id="suite").rows[0].reason == "1 of 1 tests failed: café"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n<testsuites>\n<testsuite>\n<testca", "r.xml, line 4"),
        ("", "is not well-formed"),
        ("<html/>", "holds no testsuite"),
        (report(case_xml("plain")), "no test belongs to a selected case"),
        (report(case_xml("old", "e" * 64)), "is not a selected case"),
    ],
)
def test_a_report_that_cannot_be_used_records_nothing(host, selected, pm, text, message):
    selected()
    Path("r.xml").write_text(text)

    assert (
        message in pm("case", "record", "suite", "--junit", "r.xml", exit=2)["refusal"]["message"]
    )
    assert results(host) == {}


def test_under_xdist_the_plugin_and_the_junit_report_record_the_same(host, selected, pm):
    selected()
    sdk.create_successor(host, predecessor="suite", id="next", op="birth")
    cases = sdk.read_case_model(host, "next").state.selected_plan.cases
    options = ["-n", "2", "--junitxml=r.xml", "--pm-case-record", "--pm-case-suite=next"]

    printed = run_pytest(TESTS, *options, "--pm-case-oracle=test_app.py", exit=1)

    at_fault = {"browser": "safari", "db": "pg"}.items()
    expected = {c.case_id: "fail" if at_fault <= c.assignment.items() else "pass" for c in cases}
    assert (results(host, "next"), results(host)) == (expected, {})
    assert "pm-case: recorded" in printed
    pm("case", "record", "next", "--junit", "r.xml", "--oracle", "test_app.py")
    summary = sdk.case_coverage(host, id="next")
    assert (summary.incomparable_count, summary.conflict_count) == (0, 0)
    assert sdk.case_outcomes(host, id="next").total == 2 * len(cases)
    assert (
        "no test belongs"
        in pm("case", "record", "suite", "--junit", "r.xml", exit=2)["refusal"]["message"]
    )


def test_a_test_that_kills_its_worker_fails_its_case(host, selected):
    cases = selected(max_cases=1)
    source = TESTS.replace('assert (browser, db) != ("safari", "pg")', "system._exit(3)")

    run_pytest(source, "-n", "1", "--pm-case-record", exit=1)

    assert results(host) == {cases[0].case_id: "fail"}


def test_a_model_needs_no_tracker_and_its_report_fits_a_suite_made_later(request, pm):
    Path("model.json").write_text(json.dumps(model_of()))
    source = TESTS.replace('suite="suite"', '"model.json", strength=3')

    assert "1 failed, 15 passed, 4 skipped" in run_pytest(source, "--junitxml=r.xml", exit=1)

    request.getfixturevalue("selected")(model_of(strength=3))
    recorded = pm("case", "record", "suite", "--junit", "r.xml")["data"]["recorded"]
    assert recorded == {"pass": 9, "fail": 1}


@pytest.mark.parametrize(
    ("source", "remedy"),
    [
        (TESTS, "pm case select suite"),
        (TESTS.replace('suite="suite"', ""), "takes a model"),
        (
            TESTS.replace('suite="suite"', '{"factors": [{"factor_id": "a", "values": ["1"]}]}'),
            "must take `case`",
        ),
    ],
    ids=["no cases", "no model", "no argument"],
)
def test_a_marker_that_cannot_be_met_fails_the_collection_with_a_remedy(host, source, remedy):
    sdk.create_case_model(host, id="suite", op="birth", model=model_of())

    assert remedy in run_pytest(source, exit=2)


def test_a_run_says_that_a_constraint_was_skipped_and_that_nothing_was_recorded():
    Path("m.pict").write_text('browser: safari\ndb: mysql\n[dbms] = "pg";')

    printed = run_pytest(TESTS.replace('suite="suite"', '"m.pict"'), "--pm-case-record", exit=0)

    assert "line 3: the constraint names an unknown parameter" in printed
    assert "nothing was recorded" in printed


def test_a_run_whose_results_cannot_be_recorded_fails(host, selected):
    selected()
    source = """
import pytest, pm_case

@pytest.mark.pm_case(suite="suite")
def test_narrows_the_plan(case):
    with pm_case.create_directory_host() as host:
        pm_case.select_cases(host, id="suite", op="fewer", max_cases=1)
"""

    assert "suite was not recorded: unknown_case" in run_pytest(source, "--pm-case-record", exit=3)


def test_a_run_without_the_marker_loads_nothing_more_of_the_suite():
    source = """
import sys

def test_loaded():
    ours = {name for name in sys.modules if name.startswith(("pm_", "pydantic", "click", "numba"))}
    assert ours == {"pm_case", "pm_case.testing"}
"""

    assert "1 passed" in run_pytest(source, exit=0)
