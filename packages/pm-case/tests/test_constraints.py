"""What each form of constraint means."""

from itertools import product

import pytest

from pm_case.engine.constraints import Fault, Language, compile_constraints
from pm_case.engine.diagrams import Builder, TooComplex
from pm_case.formats.models import ModelOptions, read_space
from pm_case.model import CaseModel
from support.suites import model_of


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
        ("[a] <= [b] AND [a] >= 1e0", lambda a, b, t: 1 <= a <= b),
        (
            "[a] / 2 = .5 OR 1 / [a] + 1 > 0 AND [b] = +2",
            lambda a, b, t: a == 1 or (a > 0 and b == 2),
        ),
        ("[b] % [a] <> 0", lambda a, b, t: a != 0 and b % a != 0),
        ("IsPositive()", lambda a, b, t: t != "z"),
    ],
)
def test_a_constraint_allows_exactly_the_rows_that_it_means(tmp_path, constraint, meaning):
    path = tmp_path / "model"
    path.write_text(f'a: 0, 1, 2\nb: -1, 1.0, 2\nt: X, y["];, ~z\n{constraint};')
    space = read_space(path, ModelOptions(), len)
    values = [(0, 1, 2), (-1, 1, 2), ("X", 'y["];', "z")]

    for row in product(range(3), repeat=3):
        assert space.is_valid(row) == meaning(*(v[at] for v, at in zip(values, row, strict=True)))


@pytest.mark.parametrize(
    ("expression", "problem", "offset"),
    [
        ("[n] = 1 AND [m] = 1", "names an unknown factor", 12),
        ('[n] = "1"', "text stands where a number is needed; quote text", 6),
        ("[n] = 1 OR [n]", "a number stands where a condition is needed", 11),
        ("IF [n] = 1  ", "ends too soon", 10),
        ("1 = 1 AND ([n] = 1) = 1", "a condition cannot be compared", 11),
        ("[n] = 1 OR -2 * [n]", "a number stands where a condition is needed", 11),
        ("[n] = = 1", "is not part of a constraint", 6),
        ("[n] = 1e99 * 1e99 * 1e99 * 1000", "more than 300 digits", 0),
    ],
)
def test_a_fault_is_placed(expression, problem, offset):
    language = Language(CaseModel(**model_of({"n": ["1", "2"]}, [])))

    with pytest.raises(Fault, match=problem) as caught:
        language.compile("", expression)
    assert caught.value.offset == offset


def test_a_name_in_its_own_letter_case_wins():
    language = Language(CaseModel(**model_of({"Os": ["1"], "OS": ["1"], "cpu": ["1"]}, [])))

    assert [*map(language.place, (" Os ", "OS", " CPU ", "gpu"))] == [0, 1, 2, None]


def test_a_diagram_is_given_up_at_the_step_past_its_allowance():
    def summed(work):
        builder = Builder(work)
        return builder.combine(int.__add__, builder.lookup(0, [5, 6]), builder.lookup(1, [7, 8]))

    assert summed(7)
    with pytest.raises(TooComplex, match="more than 6 steps"):
        summed(6)


def language_of(factors, **more):
    return Language(CaseModel(**model_of(factors, [], **more)))


def test_polarity_is_that_of_the_named_factor_alone():
    factors = {"a (old)": ["1", "2"], "b": ["1", "2"]}
    language = language_of(factors, negative=[("a (old)", "2"), ("b", "2")])

    rule = language.compile("", r"IsNegative(a (old\))")

    assert [row for row in product(range(2), repeat=2) if rule.allows(row)] == [(1, 0), (1, 1)]


@pytest.mark.parametrize(("sensitive", "allowed"), [(False, [True, True]), (True, [True, False])])
def test_letter_case_counts_only_on_request(sensitive, allowed):
    rule = language_of({"t": ["x", "X"]}, case_sensitive=sensitive).compile("", '[t] = "x"')

    assert [rule.allows([0]), rule.allows([1])] == allowed


@pytest.mark.parametrize(
    ("test", "mismatched"),
    [
        ('[t] = "z"', True),
        ("[n] <> 3", True),
        ('[t] IN {"z", "x"}', True),
        ('[t] NOT LIKE "z*" AND [t] LIKE "x"', True),
        ('[t] IN {"x", "y"}', False),
        ('[t] LIKE "*"', False),
        ("[n] < 0", False),
    ],
)
def test_a_test_for_a_value_that_never_occurs_is_noticed(test, mismatched):
    language = language_of({"n": ["1", "2"], "t": ["x", "y"]})

    assert language.compile("", test).mismatched is mismatched


def test_a_constraint_at_its_limits_is_read_and_one_past_them_is_not():
    language = language_of({f"f{n}": ["1", "2"] for n in range(301)})
    terms = [f"[f{n}] = 1" for n in range(301)]

    assert len(language.compile("", " OR ".join(terms[1:]).ljust(100_000)).factors) == 300
    for text, limit in ((" OR ".join(terms), "300 factors"), (terms[0].ljust(100_001), "100,000")):
        with pytest.raises(Fault, match=limit):
            language.compile("", text)


def test_a_fault_in_a_model_names_its_constraint_and_its_character(refused):
    constraints = [{"expression": each} for each in ('[os] = "mac"', "[os] = [cpu]")]

    refusal = refused(compile_constraints, CaseModel(**model_of(constraints=constraints)))

    assert refusal.message == "constraints.1: names an unknown factor (at character 8)."
