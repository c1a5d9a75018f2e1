"""Which rows and tuples a model allows, and why not the others, against brute force."""

from itertools import combinations

import pytest

from pm_case import engine
from pm_case.engine import feasibility, solver
from pm_case.engine.seeding import kept_rows
from pm_case.model import CaseModel
from pm_case.survey import cover_of
from pm_core.refusal import Refusal
from support.suites import BruteForce, all_different, frozen, given_rows, numbered, small_models

MODELS = [(model, BruteForce(model)) for model in small_models(80)]


def space_of(*arguments, **fields):
    return engine.compile_model(CaseModel(**numbered(*arguments, **fields)))


@pytest.fixture(params=[0, 2000], ids=["by SAT", "by listing"])
def solved(request, monkeypatch):
    """Each satisfiable model's space, with what brute force says of it."""
    monkeypatch.setattr(solver, "_LISTING_WORK", request.param)
    return ((engine.compile_model(CaseModel(**m)), oracle) for m, oracle in MODELS if oracle.rows)


def test_rows_and_tuples_are_counted_exactly(solved):
    for space, oracle in solved:
        excluded = [frozen(space.assignment(cells)) for cells in engine.excluded_tuples(space)]
        cells = {
            (name, v) for name, each in zip(space.names, space.values, strict=True) for v in each
        }
        impossible = [(space.names[f], str(v)) for f, v in engine.impossible_values(space)]

        assert engine.count_rows(space) == len(oracle.rows)
        assert engine.count_tuples(space) == (len(oracle.feasible), len(oracle.excluded))
        assert (set(excluded), len(excluded)) == (oracle.excluded, len(oracle.excluded))
        assert set(impossible) == cells.difference(*oracle.rows)
        assert cover_of(space, (space.row(dict(r)) for r in oracle.rows)).count() == len(
            oracle.feasible
        )


def test_a_witness_is_the_first_valid_row_that_tests_a_tuple(solved):
    for space, oracle in solved:
        for each in sorted(oracle.feasible, key=sorted)[::5]:
            rows = (row for row in oracle.rows if row & oracle.negative <= each <= row)
            first = min(space.row(dict(row)) for row in rows)

            assert engine.witness(space, space.cells(dict(each))) == first
            assert space.is_valid(first)


def test_the_constraints_that_are_named_exclude_a_tuple_and_no_fewer_do(solved):
    for space, oracle in solved:
        free = BruteForce(space.model.model_dump() | {"forbidden_tuples": []}).rows
        for each in () if oracle.negative else sorted(oracle.excluded, key=sorted)[::3]:
            names = engine.excluding(space, space.cells(dict(each)))
            named = [
                oracle.forbidden[int(name.removeprefix("forbidden_tuples."))] for name in names
            ]
            holding = [row for row in free if each <= row]

            assert all(any(rule <= row for rule in named) for row in holding)
            for fewer in combinations(oracle.forbidden, len(named) - 1):
                assert not all(any(rule <= row for rule in fewer) for row in holding)


def test_a_model_that_no_row_meets_is_refused(refused):
    unmet = [CaseModel(**model) for model, oracle in MODELS if not oracle.rows]

    assert {refused(engine.compile_model, model).code for model in unmet} == {"unsatisfiable_model"}


def test_too_many_tuples_are_refused_before_any_work():
    with pytest.raises(Refusal, match="50,000,000 tuples"):
        space_of([10] * 100, strength=6)


@pytest.mark.parametrize(
    ("seeds", "kept"),
    [
        ([[0, None, None], [1, None, None], [None, 1, None]], [[0, 1, None], [1, None, None]]),
        ([[0, None, None], [0, 1, 1], [None] * 3], [[0, 1, 1]]),
        ([[0, 1, 1], [None, 0, None], [None, None, 0]], [[0, 1, 1], [None, 0, 0]]),
        ([[0, 1, None], [None, 0, 1], [None, 1, 1]], [[0, 1, 1], [None, 0, 1]]),
        ([[1, None, None], [None, 0, None]], [[1, None, None], [None, 0, None]]),
        ([[0, None, None], [None, None, 2]], [[0, None, None], [None, None, 2]]),
    ],
    ids=["first fit", "held", "after a whole row", "overlap", "forbidden", "negative"],
)
def test_partial_rows_share_a_case_only_where_it_would_test_both(seeds, kept):
    space = space_of([2, 2, 3], forbidden=[[(0, 1), (1, 0)]], negative=[(2, 2)])

    assert kept_rows(space, given_rows(*seeds)) == given_rows(*kept)


def test_constraints_that_the_solver_cannot_decide_are_refused(monkeypatch):
    monkeypatch.setattr(solver, "MAX_CONFLICTS", 20)
    monkeypatch.setattr(solver, "_CONFLICTS_AT_ONCE", 10)

    with pytest.raises(Refusal, match=r"model_limit: .* 20 dead ends"):
        engine.compile_model(CaseModel(**all_different(8, 7)))


def test_where_the_smallest_conflict_is_too_far_to_seek_no_named_constraint_is_spare(monkeypatch):
    monkeypatch.setattr(solver, "_HITTING_ROUNDS", 0)
    forbidden = [[(0, 0), (1, 0)], [(1, 1), (2, 0)], [(0, 0), (1, 1)], [(1, 1), (2, 1)]]
    space = space_of([2, 2, 2], forbidden)

    named = {int(name[-1]) for name in engine.excluding(space, ((0, 0),))}

    assert named in ({0, 2}, {0, 1, 3})
    assert engine.excluding(space, ((0, 1),)) == []


def test_rows_too_tangled_to_count_are_unknown_and_not_guessed(monkeypatch):
    monkeypatch.setattr(feasibility, "_COUNTING_WORK", 50)

    assert engine.count_rows(engine.compile_model(CaseModel(**all_different(4, 4)))) is None


@pytest.mark.parametrize(
    ("forbidden", "cells", "causes"),
    [
        ([], ((0, 1), (1, 1)), ["negative_values"]),
        ([[(0, 1), (1, 0)]], ((0, 1), (2, 0)), ["forbidden_tuples.0", "negative_values"]),
        ([[(0, 1), (2, 0)]], ((0, 1), (2, 0)), ["forbidden_tuples.0"]),
    ],
)
def test_the_rule_of_negative_values_is_blamed_only_if_it_is_needed(forbidden, cells, causes):
    space = space_of([2, 2, 2], forbidden, negative=[(0, 1), (1, 1)])

    assert engine.excluding(space, cells) == causes


def test_a_kept_row_that_breaks_a_constraint_is_refused():
    with pytest.raises(Refusal, match=r"breaks forbidden_tuples\.0"):
        kept_rows(space_of([2, 2], [[(0, 1), (1, 0)]]), given_rows((1, 0)))


def test_a_row_with_two_negative_values_is_not_valid():
    space = space_of([2, 2], negative=[(0, 1), (1, 1)])

    assert [*map(space.is_valid, [(0, 0), (0, 1), (1, 1)])] == [True, True, False]


def test_of_two_separate_causes_the_smaller_is_named():
    space = space_of([2] * 4, [[(0, 0), (1, 0)], [(0, 0), (1, 1)], [(2, 0), (3, 0)]])

    assert engine.excluding(space, ((0, 0), (2, 0), (3, 0))) == ["forbidden_tuples.2"]


def test_an_unsatisfiable_model_names_each_constraint_by_its_line_or_else_its_field(refused):
    rules = [("[f0] = 0", "line 7"), ("[f1] = 0", None), ("[f0] = 1", "Since line 9")]
    constraints = [{"expression": text, "rationale": why} for text, why in rules]

    refusal = refused(space_of, [2, 2], constraints=constraints)

    assert refusal.message == "No case can meet line 7 and constraints.2."
    assert refusal.details == {"constraints": ["constraints.0", "constraints.2"]}


def test_mandatory_cases_must_be_valid_and_are_kept_first(refused):
    model = {"forbidden": [[(0, 1), (1, 0)]], "mandatory_cases": [{"f0": "1", "f1": "1"}]}

    assert kept_rows(space_of([2, 2], **model), given_rows((0, 0))) == given_rows((1, 1), (0, 0))
    model["mandatory_cases"].append({"f0": "1", "f1": "0"})
    refusal = refused(space_of, [2, 2], **model)
    assert refusal.message == "mandatory_cases.1: breaks forbidden_tuples.0."


def test_partial_rows_that_differ_in_a_factor_never_share_a_case():
    seeds = given_rows([None, 0, None], [None, 1, None], [None, 2, None], [0, 3, None])

    assert kept_rows(space_of([2, 4, 2]), seeds) == seeds


@pytest.mark.parametrize(
    ("levels", "more", "counted"),
    [
        ([3, 3, 2], {}, 21),
        ([3, 3, 2], {"groups": [{"factors": ["f0", "f1", "f2"], "strength": "max"}]}, 21 + 18),
        ([1, 1, 1], {}, 3 * 4),
    ],
)
def test_the_limit_on_tuples_is_exact(monkeypatch, refused, levels, more, counted):
    monkeypatch.setattr("pm_case.engine.space.MAX_TUPLES", counted)
    space_of(levels, **more)
    monkeypatch.setattr("pm_case.engine.space.MAX_TUPLES", counted - 1)

    refusal = refused(space_of, levels, **more)

    assert (refusal.code, refusal.details["limit"]) == ("model_limit", counted - 1)
