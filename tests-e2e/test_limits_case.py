"""One step past each limit of pm-case, the installed command refuses quickly and names it."""

import json
from itertools import combinations

import pytest

from support.limits import refuses, sparse_file
from support.suites import model_of


def pict(factors, values, *rest):
    listed = ", ".join(map(str, range(values)))
    return "\n".join([*(f"f{n}: {listed}" for n in range(factors)), *rest])


def stated(factor=(), **more):
    return json.dumps(
        {"factors": [{"factor_id": "a", "values": ["1", "2"], **dict(factor)}], **more}
    )


def with_expression(text, **more):
    return stated(constraints=[{"expression": text, **more}])


REFERENCE = {
    "item_id": "a",
    "item_hash": "b" * 64,
    "field_pointer": "/a",
    "content_digest": "c" * 64,
}
ALL_DIFFER = [f"[f{a}] <> [f{b}];" for a, b in combinations(range(13), 2)]
ANY_OF_301 = " OR ".join(f"[f{n}] = 1" for n in range(301))
MODELS = {
    "factors": (lambda: pict(1001, 1), "invalid_input", "1,000 parameters"),
    "values": (lambda: pict(1, 1001), "invalid_input", "1,000 values"),
    "name": (lambda: stated({"factor_id": "x" * 257}), "invalid_input", "256"),
    "value": (lambda: stated({"values": ["x" * 1025]}), "invalid_input", "1024"),
    "label": (lambda: stated({"label": "x" * 257}), "invalid_input", "256"),
    "rationale": (lambda: with_expression("1 = 1", rationale="x" * 513), "invalid_input", "512"),
    "key": (lambda: stated(model_key="x" * 97), "invalid_input", "96"),
    "weight": (lambda: stated({"weights": {"1": 1_000_001}}), "invalid_input", "1000000"),
    "strength": (lambda: stated(strength=7), "invalid_input", "6 or"),
    "groups": (lambda: pict(1, 2, *["{ f0 }"] * 1001), "invalid_input", "1000"),
    "tuples": (lambda: pict(11, 954), "model_limit", "50,000,000"),
    "cases": (lambda: pict(3, 101, "{ f0, f1, f2 } @ 3"), "model_limit", "1,000,000"),
    "constraints": (
        lambda: stated(constraints=[{"expression": "1=1"}] * 100_001),
        "invalid_input",
        "100000",
    ),
    "forbidden": (
        lambda: stated(forbidden_tuples=[{"assignment": {}}] * 100_001),
        "invalid_input",
        "100000",
    ),
    "mandatory": (lambda: stated(mandatory_cases=[{}] * 100_001), "invalid_input", "100000"),
    "expression": (lambda: pict(1, 2, "(" * 100_000 + "[f0]"), "invalid_input", "100,000"),
    "scope": (lambda: pict(301, 2, ANY_OF_301), "invalid_input", "300 factors"),
    "digits": (
        lambda: with_expression("[a] = 1e99 * 1e99 * 1e99 * 1e3"),
        "invalid_constraint",
        "300 digits",
    ),
    "steps": (lambda: pict(3, 1000, "[f0] + [f1] = [f2];"), "invalid_input", "3,000,000"),
    "dead ends": (lambda: pict(13, 12, *ALL_DIFFER), "model_limit", "300,000"),
}


@pytest.mark.parametrize("limit", MODELS)
def test_a_model_past_a_limit(shell, limit):
    user, (text, code, naming) = shell("pm-case"), MODELS[limit]
    (user.folder / "model").write_text(text())

    refuses(user, "pm", "case", "generate", "model", code=code, naming=naming)


@pytest.mark.parametrize(
    ("command", "size"),
    [
        ("generate large", 2**25),
        ("generate model --seed-rows large", 2**28),
        ("measure model large", 2**28),
    ],
)
def test_a_file_past_its_size(shell, command, size):
    user = shell("pm-case")
    (user.folder / "model").write_text(stated())
    sparse_file(user.folder / "large", size + 1)

    refuses(user, "pm", "case", *command.split(), code="invalid_input", naming=f"{size:,} bytes")


@pytest.mark.parametrize(
    ("command", "rows"),
    [("generate model --seed-rows rows", 100_000), ("measure model rows", 1_000_000)],
)
def test_a_file_past_its_rows(shell, command, rows):
    user = shell("pm-case")
    (user.folder / "model").write_text(stated())
    (user.folder / "rows").write_text("a\n" + "1\n" * (rows + 1))

    refuses(user, "pm", "case", *command.split(), code="invalid_input", naming=f"{rows:,} rows")


def test_a_header_past_the_first_lines(shell):
    user = shell("pm-case")
    (user.folder / "model").write_text(stated())
    (user.folder / "rows").write_text("Notes\n" * 50 + "a\n1\n")

    refuses(user, "pm", "case", "measure", "model", "rows", code="invalid_input", naming="50 lines")


def test_a_write_past_a_limit(shell):
    user = shell("pm-case")
    user.pm("init")
    create = ("case", "create", "--op", "birth", "--input", json.dumps({"model": model_of()}))
    user.pm(*create, "suite")
    record = ("pm", "case", "record", "suite", "--op", "run")
    outcome = ("--case", "c" * 64, "--result", "fail", "--reason", "x" * 513)
    sparse_file(user.folder / "large.xml", 2**28 + 1)

    refuses(user, "pm", *create, "b", "--title", "x" * 257, code="invalid_input", naming="256")
    refuses(user, "pm", *create, "b", *["--related=a"] * 1001, code="invalid_input", naming="1000")
    refuses(user, *record, *outcome, code="invalid_outcome", naming="512")
    for more, naming in (({"source_refs": [REFERENCE] * 17}, "16"), ({"recorder": "x" * 97}, "96")):
        text = json.dumps({"outcome": {"case_id": "c" * 64, "result": "pass", **more}})
        refuses(user, *record, "--input", text, code="invalid_outcome", naming=naming)
    coverage = ("pm", "case", "coverage", "suite", "--limit", "100001")
    refuses(user, *coverage, code="invalid_input", naming="100000")
    refuses(user, *record, "--junit", "large.xml", code="invalid_input", naming=f"{2**28:,} bytes")
