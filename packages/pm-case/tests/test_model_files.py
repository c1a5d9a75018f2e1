import csv
import json
import random
from itertools import combinations, product
from pathlib import Path

import pytest

from pm_case import engine
from pm_case.formats.models import read_model_file
from pm_core import Refusal
from pm_core.cli.main import run
from support.data import CORPUS, public_data

BROWSERS = CORPUS / "models/browsers.pict"


@pytest.fixture
def pm_case(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments, exit=0, **files):
        for name, text in files.items():
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        status = run(["case", *map(str, arguments)])
        printed = capfd.readouterr()
        assert status == exit, printed
        return printed

    return call


def table(printed):
    return [line.split("\t") for line in printed.out.splitlines()]


@pytest.mark.parametrize(
    ("constraint", "meaning"),
    [
        ('[a] = 1 OR [b] = 1 AND [t] = "x"', lambda a, b, t: a == 1 or (b == 1 and t == "X")),
        ("if[A]>0 then\n[b]<0 else not [b] in {-1, 2}", lambda a, b, t: b < 0 if a else b == 1),
        ("[a] + [b] * 2 >= 3", lambda a, b, t: a + b * 2 >= 3),
        ("([a] - 1) * -[b] = 1", lambda a, b, t: (a - 1) * -b == 1),
        ("[b] / [a] < 1", lambda a, b, t: a != 0 and b / a < 1),
        ("[a] % 2 = 0.1 + 0.2 - 0.3", lambda a, b, t: a % 2 == 0),
        ('[a] <> [b] AND NOT NOT [t] > "x"', lambda a, b, t: a != b and t != "X"),
        ('[t] LIKE "?[\\"]*"', lambda a, b, t: t == 'y["];'),
        ('[t] NOT IN {"y[\\"];", "x"}', lambda a, b, t: t == "z"),
        ('[t] NOT LIKE "x*"', lambda a, b, t: t != "X"),
        ("IF IsNegative(t) THEN [a] = 0", lambda a, b, t: t != "z" or a == 0),
        ("IsPositive()", lambda a, b, t: t != "z"),
    ],
)
def test_a_constraint_allows_exactly_the_rows_that_it_means(tmp_path, constraint, meaning):
    path = tmp_path / "model"
    path.write_text(f'a: 0, 1, 2\nb: -1, 1.0, 2\nt: X, y["];, ~z\n{constraint};')
    space = engine.compile_model(read_model_file(path))
    values = [(0, 1, 2), (-1, 1, 2), ("X", 'y["];', "z")]

    for row in product(range(3), repeat=3):
        assert space.is_valid(row) == meaning(*(v[at] for v, at in zip(values, row, strict=True)))


@pytest.mark.parametrize(
    ("rest", "line", "column"),
    [
        ("lonely", 3, 7),
        ("A: again", 3, 1),
        ("{ a, b } @ 0", 3, 1),
        ("{ a, b", 3, 1),
        ("[a] = 1;\n# Note\nIF [a] = 1\n  THEN [b] = 2;", 6, 14),
        ("[a] = 1;\nc: 1, 2", 4, 1),
        ("[a] + [b] = 1;", 3, 7),
        ('[a] LIKE "1";', 3, 1),
        ("([a] = 1) = 1;", 3, 2),
        ("[a] = __import__;", 3, 7),
        ("IF [a] = 1", 3, 11),
        ("[a];", 3, 1),
    ],
)
def test_a_malformed_model_refuses_with_its_line_and_column(pm_case, rest, line, column):
    printed = pm_case("generate", "m", "--json", exit=2, m=f"a: 1, 2\nb: x, y\n{rest}")
    details = json.loads(printed.err)["refusal"]["details"]
    assert (printed.out, details) == ("", {"file": "m", "line": line, "column": column})


def test_no_damage_to_a_model_ends_in_a_traceback(tmp_path):
    rng, path, accepted = random.Random(0), tmp_path / "model", 0
    pieces = [*'[]{}()"\\;:,|~<>@#\n*-0 ', "IF ", "NOT ", "IsNegative(", "9" * 60, "é"]
    for _ in range(600):
        text = [*BROWSERS.read_text(), *"{ OS, Cache } @ 2"]
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(3)] = rng.choices(pieces, k=rng.randrange(3))
        path.write_text("".join(text[: rng.choice([-17, None])]), encoding="utf-8")
        try:
            accepted += bool(engine.compile_model(read_model_file(path, warn=len)))
        except Refusal as refusal:
            assert refusal.exit_code == 2
    assert 50 < accepted < 550


def test_value_forms_and_separators(pm_case):
    model = "A; a1/a2 (5); !bad; a1\r\nB:<a>\r\n{ A; B; a }\r\n{ A; nobody }\r\n[nobody] = 1;"
    options = ("--value-separator", ";", "--alias-separator", "/", "--negative-prefix", "!")

    printed = pm_case("generate", "m", *options, m=model.encode("utf-16"))

    header, *rows = table(printed)
    assert (header, len(rows)) == (["A", "B"], 3)
    assert sorted(row[0] for row in rows) == ["!bad", "a1", "a2"]
    assert [line[:18] for line in printed.err.splitlines()] == [
        f"warning: m, line {n}" for n in (1, 4, 5)
    ]


def test_letter_case_counts_only_on_request(pm_case):
    model = 'A: x, X, y\n[A] = "x";'
    assert sorted(table(pm_case("generate", "m", m=model))[1:]) == [["X"], ["x"]]
    strict = pm_case("generate", "m", "--case-sensitive")
    assert (table(strict)[1:], strict.err.count("no case can give")) == ([["x"]], 2)


def test_an_unsatisfiable_model_names_the_lines_at_fault(pm_case):
    model = "a: 1, 2\nb: 1, 2\n[a] = 1;\n[b] = 1;\n[a] = 2;"
    assert "meet line 3 and line 5" in pm_case("generate", "m", exit=2, m=model).err


@pytest.mark.parametrize("form", ["tsv", "csv", "json", "github-matrix"])
def test_what_generate_prints_measures_as_complete(pm_case, form):
    values = ["=1+1", "-1", '"q"', "a,b", "a\tb", "N/A", "", "日本語"]
    factors = [{"factor_id": name, "values": values} for name in ("-x", "y")]
    suite = pm_case("generate", "m", "--format", form, m=json.dumps({"factors": factors})).out

    measured = json.loads(pm_case("measure", "m", "s", "--json", s=suite).out)["data"]

    assert (measured["cases"], measured["complete"]) == (64, True)
    assert form != "csv" or ("'=1+1" in suite and "'-1" not in suite)


def test_markdown_keeps_values_as_text(pm_case):
    printed = pm_case(
        "generate", "m", "--format", "markdown", "--alias-separator", "/", m="A: a|<b"
    )
    assert printed.out == "| A |\n| --- |\n| a\\|\\<b |\n"


def test_a_suite_is_measured_as_people_save_it(pm_case):
    suite = "Our tests\r\n\r\nnote;b;A\r\nx;1;YES\r\n;;\r\ny;2;no\r\nz;2;yes\r\n"
    model = 'A: yes, no\nB: 1, 2\nIF [A] = "yes" THEN [B] = 1;'

    data = json.loads(pm_case("measure", "m", "s", "--json", m=model, s=suite).out)["data"]

    assert (data["covered_tuples"], data["feasible_tuples"], data["invalid_lines"]) == (2, 3, [7])
    assert data["gaps"] == [{"A": "no", "B": "1"}]
    assert "line 2" in pm_case("measure", "m", "s", exit=2, s="A,B\nyes,3").out
    for unusable in ("x,y\n1,2", "A,a\n1,2", '{"include": 1}'):
        assert "invalid_input" in pm_case("measure", "m", "s", exit=2, s=unusable).out


def test_seed_rows_come_first_and_bad_ones_are_named(pm_case):
    seeds = "OS\tBrowser\tColour\nLinux\tEdge\tred\nLinux\tSafari\nWindows\tLynx\n"

    printed = pm_case("generate", BROWSERS, "--seed-rows", "s", "--max-cases", "4", s=seeds)

    _, first, second, *rest = table(printed)
    assert (first[:2], second[0], len(rest)) == (["Linux", "Edge"], "Windows", 2)
    for warning in ("1 of its columns", "line 3: the row breaks", "line 4: an unknown", "4 cases"):
        assert warning in printed.err


@pytest.mark.parametrize("option", [("--strength", "7"), ("--value-separator", "ab")])
def test_a_bad_option_refuses(pm_case, option):
    assert "invalid_input" in pm_case("generate", BROWSERS, *option, exit=2).err


def test_the_cases_from_bug_reports(pm_case):
    cases = public_data("cases/case")

    def rows(name, *options):
        return table(pm_case("generate", cases / name, *options))[1:]

    assert "line 4" in pm_case("generate", cases / "misplaced_constraint.pict", exit=2).err
    assert len(rows("precedence.pict", "--strength", "max")) == 5
    assert sorted(rows("non_ascii.pict")) == sorted(
        map(list, product(["klein", "groß"], ["日本語", "English", "العربية"]))
    )
    for mode, *others in rows("wide_if_else.pict", "--effort", "quick"):
        assert all((other == "-1") == (mode == "other") for other in others)
    for c, a0, a1, b0, b1, l0, l1, _ in rows("strength_one.pict", "--strength", "1"):
        assert ("1" in (a0, a1) and "1" in (b0, b1)) if c == "H" else "1" in (l0, l1)


def test_every_model_that_pict_accepts_is_accepted():
    folder = public_data("pict")
    with (folder / "expected.tsv").open() as listing:
        names = [
            r["file"] for r in csv.DictReader(listing, delimiter="\t") if r["pict"] == "accepted"
        ]
    models = [engine.compile_model(read_model_file(folder / name, warn=len)) for name in names]
    assert len(models) == 171


TOML = '[[factors]]\nfactor_id = "a"\nvalues = ["x=1"]\n\n[[factors]]\nfactor_id = "b"\n'
JSON = '{"factors": [\n{"factor_id": "a", "values": ["x"]},\n{"factor_id": "b",\n'


@pytest.mark.parametrize(
    ("model", "line", "column"),
    [
        (TOML + "  values = [1, 2]", 7, 3),
        (TOML, 6, 1),
        (TOML + 'values = ["y", "y"]', 7, 1),
        (TOML + 'values = ["y"]\n[[constraints]]\nexpression = "[a] ="', 9, 1),
        (TOML + 'values = ["y"]\n[[forbidden_tuples]]\nassignment = { a = "z" }', 9, 1),
        ("strength = 9\n" + TOML + 'values = ["y"]', 1, 1),
        (JSON + '"values": ["y"], "colour": null}]}', 4, 19),
        (JSON + '"values": []}]}', 4, 2),
    ],
)
def test_a_wrong_field_in_json_or_toml_refuses_with_its_place(pm_case, model, line, column):
    assert f"m, line {line}, column {column}: " in pm_case("generate", "m", exit=2, m=model).err


@pytest.mark.parametrize(
    ("factors", "values", "remedy"), [(1001, 1, "Split it"), (1, 1001, "Merge values")]
)
def test_one_past_a_limit_refuses_with_a_way_out(pm_case, factors, values, remedy):
    model = "".join(f"f{f}: {','.join(map(str, range(values)))}\n" for f in range(factors))
    assert remedy in pm_case("generate", "m", exit=2, m=model).err


def test_a_value_is_known_however_its_accents_or_its_zero_were_saved(pm_case):
    model = "A: caf\u00e9\nB: 1, 2.0, 3.10"
    suite = "A,B\ncafe\u0301,1.0\nCAF\u00c9,2\n"

    data = json.loads(pm_case("measure", "m", "s", "--json", m=model, s=suite).out)["data"]

    assert data["gaps"] == [{"A": "caf\u00e9", "B": "3.10"}]
    assert "line 4" in pm_case("measure", "m", "s", exit=2, s=suite + "caf\u00e9,3.1").out


def test_a_sub_model_of_every_factor_still_covers_every_pair(pm_case):
    model = "a: 1, 2, 3\nb: 1, 2\nc: 1, 2\nd: 1, 2\n{ a, b, c, d } @ 2"
    rows = table(pm_case("generate", "m", m=model))[1:]
    pairs = {pair for row in rows for pair in combinations(enumerate(row), 2)}
    assert len(pairs) == 3 * 6 + 3 * 4
