"""Damaged files end in a result or a refusal. `PM_FUZZ` multiplies the examples."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from pm_case import engine
from pm_case.formats.junit import read_reports
from pm_case.formats.models import ModelOptions, read_space
from pm_case.formats.printing import printed, shown
from pm_case.formats.suites import read_seeds, read_suite
from pm_case.model import CaseModel
from pm_case.survey import survey
from pm_core import Refusal
from support.suites import model_of

fuzz = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=120 * int(os.environ.get("PM_FUZZ", 1)),
)

CASE = "c" * 64
PICT = """A: 1, 2 (5), ~-1
B: x | y, z
C: <A>
{ A, B } @ 1
IF [A] + 1 > [C] * 2 THEN [B] IN {"x", "z"} ELSE NOT [B] LIKE "?*";
IsPositive(A) OR ([C] % 2 = 0 AND [A] / 2 <> 1);
"""
JSON = json.dumps(
    model_of(
        mandatory=[{"browser": "chrome", "db": "pg", "os": "mac"}],
        negative=[("db", "mysql")],
        groups=[{"factors": ["db", "os"], "strength": 1}],
        constraints=[{"expression": '[os] = "mac" OR [db] = "pg"'}],
    ),
    indent=1,
)
TOML = """strength = 2
[[factors]]
factor_id = "a"
values = ["1", "2"]
aliases = { 1 = ["one"] }
weights = { 2 = 3 }
[[factors]]
factor_id = "b"
values = ["x", "y"]
[[constraints]]
expression = '[a] = 1 OR [b] = "x"'
[[forbidden_tuples]]
assignment = { a = "1", b = "y" }
"""
JUNIT = f"""<?xml version="1.0"?>
<testsuites><testsuite name="s"><testsuite>
<properties><property name="pm_case_id" value="{CASE}"/></properties>
<testcase classname="c" name="a" time="0.1"><failure message="m">&lt;</failure></testcase>
<testcase name="b" status="run"><skipped/><system-out><![CDATA[x]]></system-out></testcase>
</testsuite></testsuite></testsuites>
"""
PIECES = [
    *"[]{}()\"'\\;:,|~<>@#=&/*%-.01 \t\r\n\0\x1b\x85\u2028\ufeff٣²İé",
    *("IF ", "NOT ", "IsNegative(", "9" * 60, "1e99", "null", "[]", "{}", '""', "max", "__at"),
    *("\\ud800", "<testcase/>", "<property/>", "<!DOCTYPE a>", "&#0;"),
]


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        at, copied = (draw(st.integers(0, len(text))) for _ in range(2))
        piece = draw(st.sampled_from(["", text[copied : copied + 12], *PIECES]))
        text = text[:at] + piece + text[at + draw(st.sampled_from([0, 0, 1, 1, 4, 15])) :]
    return text


def answers_or_refuses(valid, read):
    path, answered = Path("file"), set()

    @fuzz
    @given(damaged(valid))
    def check(text):
        path.write_bytes(text.encode())
        try:
            read(path)
            answered.add(True)
        except Refusal as refusal:
            assert (refusal.exit_code, "file" in refusal.details) == (2, True)
            answered.add(False)

    check()
    assert answered == {True, False}


@pytest.mark.parametrize("valid", [PICT, JSON, TOML], ids=["pict", "json", "toml"])
def test_a_damaged_model(valid):
    answers_or_refuses(valid, lambda path: list(survey(read_space(path, ModelOptions(), len))))


@pytest.mark.parametrize("read", [read_suite, read_seeds])
@pytest.mark.parametrize("form", ["tsv", "csv", "github-matrix"])
def test_a_damaged_suite(read, form):
    space = engine.compile_model(CaseModel(**model_of()))
    table = [space.names, *shown(space.model, [(0, 0, 0), (2, 1, 1)], "~")]

    answers_or_refuses("".join(printed(table, form)), lambda path: read(path, space, "~"))


def test_a_damaged_report():
    answers_or_refuses(JUNIT, lambda path: read_reports([path], "suite", [CASE]))


@pytest.mark.parametrize("form", ["tsv", "csv", "json"])
def test_any_text_that_is_printed_is_read_back_as_the_same_value(form):
    words = st.lists(st.sampled_from([*PIECES, "a", "A", "+"]), max_size=4).map("".join)

    @fuzz
    @given(st.lists(words.map(lambda word: word.strip()), min_size=1, max_size=4, unique=True))
    def check(values):
        space = engine.compile_model(CaseModel(**model_of({"a": values, "b": ["0"]}, [])))
        rows = [(at, 0) for at in range(len(values))]
        table = [space.names, *shown(space.model, rows, "~")]
        Path("file").write_bytes("".join(printed(table, form)).encode())

        assert [row for _, row in read_suite(Path("file"), space, "~")] == rows

    check()
