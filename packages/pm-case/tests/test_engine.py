"""The generator against brute force, and the promises that its suites make."""

import json
import os
import subprocess
import sys
from itertools import product

import pytest

from pm_case import engine
from pm_case.engine import covering, suites
from pm_case.engine.covering import Round
from pm_case.model import CaseModel
from pm_case.survey import cover_of
from pm_core.refusal import Refusal
from support.suites import BruteForce, all_different, frozen, given_rows, numbered, small_models


def space_of(*arguments, **fields):
    return engine.compile_model(CaseModel(**numbered(*arguments, **fields)))


def is_complete(space, rows):
    covered = cover_of(space, rows).count()
    return all(map(space.is_valid, rows)) and covered == engine.count_tuples(space).feasible


@pytest.fixture
def brief(monkeypatch):
    """A short search: what is tested here holds however little it is given."""
    monkeypatch.setattr(suites, "_rounds", lambda *_: [Round(1000, 2), Round(3000, 3)])


@pytest.mark.parametrize(
    ("levels", "strength", "rows"),
    [([3] * 4, 2, 9), ([4] * 5, 2, 16), ([7] * 8, 2, 49), ([9] * 4, 2, 81), ([4] * 6, 3, 64)],
)
def test_orthogonal_array_sizes_are_reached_and_proven(levels, strength, rows):
    space = space_of(levels, strength=strength)
    suite = engine.generate(space)

    assert (len(suite.rows), suite.optimal) == (rows, True)
    assert cover_of(space, suite.rows).count() == engine.count_tuples(space).feasible


@pytest.mark.parametrize(("levels", "most"), [([6] * 4, 42), ([2] * 10, 6)])
def test_uniform_models_with_no_orthogonal_array_are_covered(brief, levels, most):
    space = space_of(levels)
    rows = engine.generate(space).rows

    assert is_complete(space, rows)
    assert len(rows) <= most


def test_the_search_finds_a_size_that_greedy_building_misses():
    assert len(engine.generate(space_of([3] * 6)).rows) == 12


def test_kept_rows_come_first_and_partial_ones_are_completed(brief):
    space = space_of([3, 3, 2, 2], [[(0, 1), (1, 0)]])
    suite = engine.generate(space, fixed=given_rows((1, None, 1, None), (0, 0, 0, 0), (0, 0, 0, 0)))

    assert (suite.rows[0][0], suite.rows[0][2], suite.rows[1]) == (1, 1, (0, 0, 0, 0))
    assert suite.rows.count((0, 0, 0, 0)) == 1
    assert is_complete(space, suite.rows)
    assert engine.generate(space, fixed=given_rows(*suite.rows)).rows == suite.rows


def test_a_weak_group_waives_its_own_combinations(brief):
    space = space_of([3, 3, 3], groups=[{"factors": ["f0", "f1", "f2"], "strength": 1}])

    assert engine.count_tuples(space) == (9, 0)
    assert len(engine.generate(space).rows) == 3


def test_an_interrupt_stops_a_search_at_its_next_report():
    told = []

    def interrupt(percent, rows):
        told.append(percent)
        if percent:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.generate(space_of([3] * 7), progress=interrupt)
    assert 0 < told[-1] < 20


def test_compiled_and_interpreted_searches_give_the_same_suite(monkeypatch):
    space = space_of(
        [4, 3, 3, 3, 2, 2, 2], [[(0, 1), (1, 0)], [(1, 1), (2, 2), (4, 0)]], strength=3
    )
    monkeypatch.setattr(suites, "_rounds", lambda *_: [Round(200_000, 10)])
    monkeypatch.setattr(suites, "SMALL_TUPLES", 10**6)
    interpreted = engine.generate(space, seed=7)
    monkeypatch.setattr(suites, "SMALL_TUPLES", 0)
    monkeypatch.setattr(covering, "_INTERPRETED_TUPLES", 0)

    assert engine.generate(space, seed=7) == interpreted
    assert engine.generate(space, seed=8) != interpreted


def test_a_small_model_never_loads_the_compiler_and_ignores_the_hash_seed():
    model = CaseModel(**numbered([3, 3, 2, 2, 2], [[(0, 1), (1, 0)]]))
    script = (
        "import sys; from pm_case import engine, model\n"
        "space = engine.compile_model(model.CaseModel.model_validate_json(sys.argv[1]))\n"
        "print([list(row) for row in engine.generate(space).rows])\n"
        "assert not {'numba', 'numpy', 'pysat'} & sys.modules.keys()"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, model.model_dump_json()],
        env=os.environ | {"PYTHONHASHSEED": "5"},
    )

    assert (
        list(map(tuple, json.loads(printed))) == engine.generate(engine.compile_model(model)).rows
    )


def test_the_greatest_strength_lists_every_valid_row():
    space = space_of([15, 15, 10], [[(0, 1), (1, 0)]], strength="max")
    suite = engine.generate(space)

    assert len(set(suite.rows)) == len(suite.rows) == engine.count_rows(space) == 2240
    assert suite.optimal


def test_a_suite_of_millions_of_rows_is_refused():
    with pytest.raises(Refusal, match="1,000,000 cases"):
        engine.generate(space_of([200] * 3, strength=3))


def test_partial_rows_that_fit_together_never_become_the_same_case_twice():
    space = space_of([2, 2], forbidden=[[(0, 0), (1, 1)]])

    suite = engine.generate(space, fixed=given_rows([0, None], [None, 0]))

    assert (suite.rows[0], sorted(suite.rows)) == ((0, 0), [(0, 0), (1, 0), (1, 1)])


def test_a_partial_row_is_kept_when_only_a_negative_value_completes_it():
    space = space_of([2, 2], forbidden=[[(0, 1), (1, 0)]], negative=[(1, 1)])

    assert engine.generate(space, fixed=given_rows([1, None])).rows[0] == (1, 1)


def test_thousands_of_seed_rows_are_kept_and_the_rest_is_added():
    space = space_of([3] * 9)
    seeds = [(0, *rest) for rest in product(range(3), repeat=8)]

    rows = engine.generate(space, "quick", given_rows(*seeds)).rows

    assert rows[: len(seeds)] == seeds
    assert is_complete(space, rows)


@pytest.mark.parametrize("second", [Round(300, 500), Round(6000, 500)], ids=["shrinks", "regrows"])
def test_more_effort_never_gives_a_larger_suite(monkeypatch, second):
    monkeypatch.setattr(suites, "_rounds", lambda *_: [Round(3000, 2), second])
    space = space_of([4, 4, 3, 3, 3, 3], [[(0, 1), (1, 0)]])
    saved = []

    for seed in range(12):
        quick, default = (engine.generate(space, e, seed=seed).rows for e in ("quick", "default"))
        assert is_complete(space, default)
        saved.append(len(quick) - len(default))

    assert min(saved) == 0 < max(saved)


def test_weights_decide_where_coverage_leaves_a_choice(brief):
    model = numbered([6, 6, 2])
    model["factors"][2]["weights"] = {"1": 1000}

    rows = engine.generate(engine.compile_model(CaseModel(**model))).rows

    assert (len(rows), sum(row[2] for row in rows) > 22) == (36, True)


def test_a_row_that_no_repair_can_reach_comes_from_the_solver(brief):
    space = engine.compile_model(CaseModel(**all_different(5, 5)))

    assert is_complete(space, engine.generate(space).rows)


def test_a_suite_is_valid_complete_and_in_order_of_what_each_row_adds(brief):
    for model in small_models(120):
        if (oracle := BruteForce(model)).rows:
            space = engine.compile_model(CaseModel(**model))
            suite = engine.generate(space)
            rows = [frozen(space.assignment(enumerate(row))) for row in suite.rows]

            assert {*rows} <= oracle.rows
            assert oracle.covered(rows) == oracle.feasible
            assert suite.lower_bound <= len(rows)
            for at in range(len(rows)):
                reach = [len(oracle.covered([*rows[:at], row])) for row in rows[at:]]
                assert reach[0] == max(reach)
