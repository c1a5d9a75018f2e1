"""Reading runners' output and reports. The samples are cut down from real runs."""

import pytest
from hypothesis import given, settings, strategies as st

from memprove.evidence.reports import count_report
from memprove.rules import outcomes
from memprove.rules.counting import count_output
from memprove.rules.outcomes import Count, Passed, reconciled, status_of
from memprove.rules.runners import runner_of

seeded = settings(derandomize=True, deadline=None, max_examples=200)
RULE, DOUBLE_RULE = "-" * 70, "=" * 70
GO_EVENT = '{"Time":"2030-01-01T00:00:00.123456789+01:00","Action":"%s","Package":"m",%s}\n'

# The runner, what it printed, and how many passed, how many failed, and who passed.
OUTPUTS = [
    (
        "pytest",
        "a.py::A::test_a[x y] PASSED  [ 9%]\nb.py::b XFAIL\n[gw0] [ 66%] PASSED a.py::test_c \n"
        "\x1b[31m= 1 failed, 2 passed, 3 xpassed, 4 subtests passed, 1 error in 61.0s (0:01:01) =",
        (2, 2, ["a.py::A::test_a[x y]", "a.py::test_c"]),
    ),
    ("pytest", "no tests ran in 0.01s", (0, 0, [])),
    ("unittest", "Ran 5 tests in 0s\n\nOK (skipped=1, expected failures=1)", (3, 0, [])),
    ("unittest", "Ran 5 tests in 0s\r\n\r\nFAILED (failures=1, errors=2)", (2, 3, [])),
    ("unittest", f"..s\n{RULE}\nRan 2 tests in 0s\n\nOK (skipped=1)", (2, 0, [])),
    ("unittest", f".s\n{RULE}\nRan 1 test in 0s\n\nOK (skipped=1)\n" * 2, (2, 0, [])),
    (
        "unittest",
        "test_a (m.A.test_a)\nIts docstring. ... ok\ntest_b (m.A) ... printed\nok\n"
        "setUpClass (m.B) ... skipped 'no database'\ntest_c (m.C.test_c) ... skipped 'not ok'\n\n"
        f"{RULE}\nRan 3 tests in 0s\n\nOK (skipped=2)\nthe standard output ends in ok",
        (2, 0, ["m.A.test_a", "m.A.test_b"]),
    ),
    (
        "unittest",
        f"test_a (m.A.test_a) ... FAIL\n\n{DOUBLE_RULE}\nAssertionError: not ok\n\n"
        f"{RULE}\nRan 1 test in 0s\n\nFAILED (failures=1)",
        (0, 1, []),
    ),
    (
        "cargo",
        "test t::a - should panic ... ok\n---- t::b stdout ----\ntest result: ok. 9 passed\n"
        "failures:\ntest result: FAILED. 1 passed; 1 failed\n"
        "---- a banner ----\ntest result: ok. 2 passed; 0 failed",
        (3, 1, ["t::a"]),
    ),
    (
        "go",
        "half a line--- PASS: TestA (0s)\n--- SKIP: TestB (0s)\n    --- FAIL: TestC/x (0s)\n"
        "--- FAIL: TestC (0s)\nFAIL\tm\t0.1s",
        (1, 2, ["TestA"]),
    ),
    ("go", "FAIL\tm/broken [setup failed]", (0, 1, [])),
    (
        "go",
        GO_EVENT % ("output", '"Test":"TestA","Output":"--- PASS: TestA (0s)"')
        + GO_EVENT % ("pass", '"Test":"TestA","Elapsed":0')
        + GO_EVENT % ("fail", '"Elapsed":0,"FailedBuild":"m.test"'),
        (1, 1, ["TestA"]),
    ),
    (
        "node",
        "    ok 1 - adds \\#1\nok 2 - b # SKIP\nok 3 - suite\n  ---\n  duration_ms: 1\n"
        "  type: 'suite'\nok 4 - /my work/empty.js\n# pass 2\n# fail 0\n# cancelled 1",
        (1, 1, ["adds #1"]),
    ),
    (
        "node",
        "▶ suite\n  ✔ adds (0.1ms)\n✔ suite (1ms)\n✔ later (0.1ms) # why\n"
        "✔ C:\\my work\\empty.js (3ms)\nℹ pass 2\nℹ fail 2",
        (1, 2, ["adds"]),
    ),
    ("node", "ok 1 - a.js\nok 2 - b.js\n# pass 1", (0, 0, [])),
    (
        "jest",
        "  ✓ a (9 ms)\n    √ b\n  ○ skipped c\n"
        "Test Suites: 1 failed, 1 passed, 2 total\nTests:       1 skipped, 2 passed, 3 total",
        (2, 1, ["a", "b"]),
    ),
    (
        "vitest",
        " ✓ a.js > b 1ms\n ✓ c.js (2 tests) 1ms\n"
        " Test Files  1 failed (1)\n      Tests  2 failed | 1 passed (3)",
        (1, 2, ["a.js > b"]),
    ),
    ("vitest", " Test Files  1 failed (1)\n      Tests  no tests", (0, 1, [])),
    ("vitest", "      Tests  1 passed (1)\n     Errors  1 error", (1, 1, [])),
]
SUITE = '<testsuite failures="0"><testcase classname="C" name="a"/>{}</testsuite>'
REPORTS = [
    (SUITE.format('<testcase name="b"><skipped/></testcase>'), (1, 0, ["C.a"])),
    (SUITE.format('<testcase name="b" status="notrun"/>'), (1, 0, ["C.a"])),
    (SUITE.format('<testcase name="b"><flakyFailure/></testcase>'), (2, 0, ["C.a", "b"])),
    (SUITE.format("<testcase><failure/></testcase><testcase><error/></testcase>"), (1, 2, ["C.a"])),
    (SUITE.format('<testsuite errors="1"/>'), (1, 1, ["C.a"])),
    (SUITE.format("<testsuite>" * 5000 + "</testsuite>" * 5000), (1, 0, ["C.a"])),
    (SUITE.format("")[:-5], (1, 1, ["C.a"])),
    ('<testsuites xmlns="urn:x"><testcase name="é"/></testsuites>', (1, 0, ["é"])),
    ('<coverage><testcase name="a"/></coverage>', None),
    ('<?xml version="1.0" encoding="unknown"?><testsuite/>', None),
    ("", None),
]


@pytest.mark.parametrize(("format", "output", "expected"), OUTPUTS)
def test_each_runners_output_is_counted_and_recognised(format, output, expected):
    assert count_output(None, output) == count_output(format, output) == (format, expected)


def test_every_summary_counts_unless_the_runner_is_named():
    output = "1 passed in 0.1s\n2 passed in 0.1s\nTests: 1 failed, 1 total"

    assert count_output(None, output) == ("pytest", (3, 1, []))
    assert count_output("jest", output) == ("jest", (0, 1, []))
    assert count_output("go", output) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("report", "expected"), REPORTS, ids=range(len(REPORTS)))
def test_each_report_is_counted(tmp_path, report, expected, encoding):
    (tmp_path / "report.xml").write_text(report, encoding)
    assert count_report(tmp_path / "report.xml") == expected


@st.composite
def mutated(draw, samples):
    """A sample with pieces cut out, repeated, or replaced by noise or by another sample's."""
    text = draw(st.sampled_from(samples))
    noise = st.text(max_size=4) | st.sampled_from(["9" * 5000, "٣", "\n", "&", *samples])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 12))
        piece = draw(noise | st.integers(0, 50).map(text[start:end].__mul__))
        text = text[:start] + piece + text[end:]
    return text


@seeded
@given(mutated([output for _, output, _ in OUTPUTS]))
def test_any_output_gives_a_count_that_can_be_stored_or_none(output):
    if tests := count_output(None, output):
        assert 0 <= tests.tally.passed < 2**53 and 0 <= tests.tally.failed < 2**53


@seeded
@given(mutated([report for report, _ in REPORTS if len(report) < 500]))
def test_any_report_gives_no_more_passes_than_it_has_cases(tmp_path_factory, report):
    path = tmp_path_factory.getbasetemp() / "fuzzed.xml"
    path.write_text(report, "utf-8")
    if count := count_report(path):
        assert count.passed == len(count.names) <= report.count("testcase")


@pytest.mark.parametrize(
    ("line", "runner"),
    [
        ("uv run --with x pytest", "pytest"),
        ("env A=1 python3.13t -X dev -m unittest", "unittest"),
        (r"C:\env\Scripts\PY.TEST.EXE", "pytest"),
        ("py -3 -m pytest", "pytest"),
        ("npx.cmd vitest", "vitest"),
        ("node_modules/.bin/jest", "jest"),
        ("cargo +nightly test", "cargo"),
        ("go test", "go"),
        ("node --no-warnings --test", "node"),
        ("pip install pytest", None),
        ("uv run --with pytest", None),
        ("go build -o test", None),
        ("node test.js", None),
        ("python -W", None),
    ],
)
def test_runners_are_told_from_commands_that_only_mention_them(line, runner):
    assert runner_of(line.split()) == runner


def test_a_case_may_leave_out_its_place_and_parameters_but_no_part_of_its_name():
    passed = Passed(["t/a.py::A::test_x[1.5][2]", "b.js > suite > adds up"])

    for case in ("test_x", "A.test_x", r"t\a.py::A::test_x", "test_x[1.5][2]", "suite > adds up"):
        assert case in passed
    for case in ("x", "test", "B::test_x", "test_x[2.5][2]", "up", "A"):
        assert case not in passed


def test_two_accounts_of_a_run_lose_no_pass_and_no_failure():
    assert reconciled(Count(1, 2, ["a"]), Count(3, 0, ["a", "b"])) == (3, 2, ["a", "b"])
    assert reconciled(Count(3, 0), Count(1, 2)) == (3, 2, [])


@pytest.mark.parametrize(
    ("count", "succeeded", "disturbed", "status"),
    [
        (Count(1, 0), True, False, "PASS"),
        (None, True, False, "PASS"),
        (Count(0, 0), True, False, "NOT_RUN"),
        (Count(1, 1), True, False, "FAIL"),
        (Count(1, 0), False, False, "FAIL"),
        (Count(1, 1), False, True, "DISTURBED"),
    ],
)
def test_each_outcome_has_its_status(count, succeeded, disturbed, status):
    tests = count and outcomes.Tests("pytest", count)
    assert status_of(tests, succeeded=succeeded, disturbed=disturbed) == status
