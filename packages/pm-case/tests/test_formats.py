import csv
import json
from itertools import combinations, product
from pathlib import Path

import pytest

from pm_case.formats.models import read_model_file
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
    assert (table(strict)[1:], "values: A = X; A = y." in strict.err) == ([["x"]], True)


def test_an_unsatisfiable_model_names_the_lines_at_fault(pm_case):
    model = "a: 1, 2\nb: 1, 2\n[a] = 1;\n[b] = 1;\n[a] = 2;"
    assert "meet line 3 and line 5" in pm_case("generate", "m", exit=2, m=model).err


@pytest.mark.parametrize("form", ["tsv", "csv", "json", "github-matrix"])
def test_what_generate_prints_measures_as_complete(pm_case, form):
    values = ["=1+1", "-1", '"q"', "a,b", "a\t\n\x1b\u202eb", "N/A", "", "日本語"]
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
    models = [read_model_file(folder / name, warn=len) for name in names]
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
    assert "cases: 1" in pm_case("measure", "m", "s", s="A;B\ncaf\u00e9;3,10").out
    assert "line 2" in pm_case("measure", "m", "s", exit=2, s="A;B\ncaf\u00e9;1,000").out


def test_a_sub_model_of_every_factor_still_covers_every_pair(pm_case):
    model = "a: 1, 2, 3\nb: 1, 2\nc: 1, 2\nd: 1, 2\n{ a, b, c, d } @ 2"
    rows = table(pm_case("generate", "m", m=model))[1:]
    pairs = {pair for row in rows for pair in combinations(enumerate(row), 2)}
    assert len(pairs) == 3 * 6 + 3 * 4


AWKWARD = "a\tb\nc\x1b[0m\x9b\u202e\u2028d"


@pytest.mark.parametrize(
    ("form", "printed"),
    [
        ("tsv", "x\na<U+0009>b<U+000A>c<U+001B>[0m<U+009B><U+202E><U+2028>d\n"),
        ("csv", 'x\n"a\tb\nc<U+001B>[0m<U+009B><U+202E>\u2028d"\n'),
        ("json", '[{"x":"a\\tb\\nc\\u001b[0m\\u009b\\u202e\\u2028d"}]\n'),
    ],
)
def test_no_value_can_end_a_cell_or_steer_a_terminal(pm_case, form, printed):
    model = json.dumps({"factors": [{"factor_id": "x", "values": [AWKWARD]}]})

    answer = pm_case("generate", "m", "--format", form, m=model)

    assert answer.out == printed
    assert ("`--format json` gives them exactly" in answer.err) == (form != "json")
    assert pm_case("generate", "m", "--format", "markdown").out.replace("\n", "").isprintable()


def test_tsv_is_bare_as_picts_is_and_reads_back(pm_case):
    suite = pm_case("generate", "m", m='A: "on, "off"\nB: -O2').out

    assert sorted(suite.splitlines()) == ['"off"\t-O2', '"on\t-O2', "A\tB"]
    assert "complete: true" in pm_case("measure", "m", "s", s=suite).out


MISSPELT = "A: 1, 2\nB: x, y\n" + 'IF [AA] = 1 THEN [B] = "x";\n' * 12
SKIPPED = "m, lines 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 and 2 more: the constraint names an unknown"


def test_a_skipped_constraint_is_in_every_answer_that_reads_the_file(pm_case, host):
    create = ("create", "--op", "birth", "--model", "m", "--json", "--id")

    assert SKIPPED in pm_case("generate", "m", m=MISSPELT, s="A,B").err.splitlines()[-1]
    for command in (("measure", "m", "s", "--json"), (*create, "suite")):
        assert SKIPPED in json.loads(pm_case(*command).out)["warnings"][0]
    least = json.loads(pm_case(*create, "other", "--budget", 50, exit=2).out)["refusal"]["details"]
    assert SKIPPED in pm_case(*create, "other", "--budget", least["minimum_usable_budget"]).err
    with pytest.warns(UserWarning, match=SKIPPED):
        read_model_file("m")


@pytest.mark.parametrize(
    "model",
    [
        TOML + 'values = ["y"]\n[[constraints]]\nexpression = \'[c] = "y"\'',
        JSON + '"values": ["y"]}], "constraints": [{"expression": "IsNegative(c)"}]}',
        JSON + '"values": ["y"]}], "groups": [{"factors": ["a", "c"], "strength": 2}]}',
    ],
)
def test_json_and_toml_refuse_an_unknown_factor(pm_case, model):
    printed = pm_case("generate", "m", exit=2, m=model)
    assert "invalid_constraint" in printed.err
    assert "names an unknown factor" in printed.err


@pytest.mark.parametrize(("test", "warned"), [('[B] = "z"', True), ('[B] = "x"', False)])
def test_a_test_for_a_value_that_never_occurs_is_pointed_out(pm_case, host, test, warned):
    model = f"A: 1, 2\nB: x, y\nIF {test} THEN [A] > 0;"
    warning = "is it misspelt? line 3."

    assert (warning in pm_case("generate", "m", m=model).err) == warned
    assert (warning in pm_case("create", "s", "--op", "k", "--model", "m").out) == warned
    assert (warning in pm_case("coverage", "s").out) == warned


@pytest.mark.parametrize(
    ("model", "header", "warning"),
    [
        ("A @ 3: 1, 2", "A", "own order is ignored"),
        ("A: 1, 2,", "A", "one value is empty"),
        ("A: C#, 2 # two", "A", "needs a line of its own"),
        (": 1, 2", "(unnamed)", "has no name"),
        ("A: 1, 2\nB: <A>, <A>", "A\tB", "line 2: a repeated value"),
    ],
)
def test_picts_odd_parameters_are_read_with_a_warning(pm_case, model, header, warning):
    printed = pm_case("generate", "m", m=model)
    assert (printed.out.splitlines()[0], warning in printed.err) == (header, True)


@pytest.mark.parametrize(
    ("model", "problem"),
    [
        ("# nothing", "starts with parameters"),
        (f"A: {'x' * 1025}", "at most 1024 characters"),
        ("A: 1\n[A] = 1" + " " * 100_000 + "+ 0", "more than 100,000 characters"),
        ("A: 1\n[A] = 1e99 * 1e99 * 1e99 * 1000", "more than 300 digits"),
        ("A: 1\n" + "[" * 90_000, "line 2"),
        (
            "".join(f"f{n}: 1, 2\n" for n in range(301))
            + " OR ".join(f"[f{n}] = 1" for n in range(301)),
            "more than 300 factors",
        ),
    ],
    ids=range(6),
)
def test_a_model_past_a_limit_is_told_which(pm_case, model, problem):
    assert problem in pm_case("generate", "m", exit=2, m=model).err


def test_rows_and_constraints_past_their_number_are_refused(pm_case, monkeypatch):
    for module in ("suites", "pict"):
        monkeypatch.setattr(f"pm_case.formats.{module}.MAX_ENTRIES", 2)
    seeded = ("generate", "m", "--seed-rows", "s")

    pm_case(*seeded, m="A: 1, 2\n[A] > 0;\n[A] < 3;\n", s="A\n1\n\n2\n")

    assert "line 4: is past the limit of 2 rows" in pm_case(*seeded, exit=2, s="A\n1\n2\n1").err
    assert "at most 2 constraints" in pm_case(*seeded, exit=2, m="A: 1\n" + "[A] > 0;" * 3).err


def test_a_json_suite_may_hold_numbers_and_gaps_and_is_counted_in_cases(pm_case):
    suite = json.dumps([{"a": 1, "B": True, "note": [1]}, {"A": 2.5, "B": None}])
    files = {"m": "A: 1, 2.5\nB: true, false", "s": suite}

    assert "case 2 has no known value for B" in pm_case("measure", "m", "s", exit=2, **files).out
    first, second = table(pm_case("generate", "m", "--seed-rows", "s"))[1:3]
    assert (first, second[0]) == (["1", "true"], "2.5")


def test_a_table_with_a_vast_cell_is_refused_but_a_wide_header_is_read(pm_case):
    names = [f"{n}{'x' * 200}" for n in range(700)]
    model = "".join(f"{name}: 1\n" for name in names)
    suite = ",".join(names) + "\n" + ",".join("1" * 700) + "\n"
    measure = ("measure", "m", "s", "--strength", "1")

    assert "complete: true" in pm_case(*measure, m=model, s=suite).out
    assert "is not a table" in pm_case(*measure, exit=2, s=suite + "x" * 200_000).out


def test_measures_gaps_give_way_to_the_budget(pm_case):
    answer = json.loads(pm_case("measure", BROWSERS, "s", "--json", "--budget", 250, s="OS").out)

    assert 0 < len(answer["data"]["gaps"]) < 50
    assert answer["returned"] + answer["omitted"] == answer["data"]["feasible_tuples"]


def test_a_search_shows_its_progress_on_a_terminal_and_clears_it(pm_case, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("pm_case.cli.progress._QUIET_SECONDS", 0)

    *_, last, blank, end = pm_case("generate", BROWSERS).err.split("\r")

    assert (last.startswith("Searching: "), blank.isspace(), end) == (True, True, "")


def test_yaml_is_not_taken_for_picts_language(pm_case):
    files = {"m.yml": "factors:\n  - factor_id: a\n    values: [x, y]\n"}
    assert "is YAML" in pm_case("generate", "m.yml", exit=2, **files).err
