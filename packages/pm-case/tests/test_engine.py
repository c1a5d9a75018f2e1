"""The engine against brute force, and the promises that its suites make."""

import json
import os
import subprocess
import sys
from itertools import combinations, product

import pytest
from hypothesis import given, settings, strategies as st

from pm_case import engine
from pm_case.engine import covering, feasibility, solver, suites
from pm_case.engine.covering import Round
from pm_case.engine.seeding import kept_rows
from pm_case.model import CaseModel
from pm_case.survey import cover_of
from pm_core.refusal import Refusal


def model_of(levels, forbidden=(), negative=(), **fields):
    factors = [
        {
            "factor_id": f"f{f}",
            "values": [str(v) for v in range(level)],
            "negative": [str(v) for at, v in negative if at == f],
        }
        for f, level in enumerate(levels)
    ]
    tuples = [{"assignment": {f"f{f}": str(v) for f, v in each}} for each in forbidden]
    return CaseModel.model_validate({"factors": factors, "forbidden_tuples": tuples, **fields})


def space_of(*arguments, **fields):
    return engine.compile_model(model_of(*arguments, **fields))


def given_rows(*rows):
    """None stands for a cell that is left to the generator."""
    return [tuple((f, v) for f, v in enumerate(row) if v is not None) for row in rows]


def is_complete(space, rows):
    covered = cover_of(space, rows).count()
    return all(map(space.is_valid, rows)) and covered == engine.count_tuples(space).feasible


@pytest.fixture
def brief(monkeypatch):
    """A short search: what is tested here holds however little it is given."""
    monkeypatch.setattr(suites, "_rounds", lambda *_: [Round(1000, 2), Round(3000, 3)])


@st.composite
def small_models(draw):
    levels = draw(st.lists(st.integers(1, 3), min_size=2, max_size=5))
    cells = st.sampled_from([(f, v) for f, level in enumerate(levels) for v in range(level)])
    tuples = st.lists(cells, min_size=2, max_size=3).map(lambda c: sorted(dict(c).items()))
    group = draw(st.sets(st.integers(0, len(levels) - 1), min_size=1))
    return (
        levels,
        draw(st.lists(tuples, max_size=5)),
        draw(st.sets(cells, max_size=2)),
        draw(st.integers(1, min(4, len(levels)))),
        sorted(group),
    )


@pytest.mark.parametrize("listing", [0, 2000], ids=["by SAT", "by listing"])
def test_counts_causes_and_suites_agree_with_brute_force(brief, monkeypatch, listing):
    monkeypatch.setattr(solver, "_LISTING_WORK", listing)

    @settings(derandomize=True, deadline=None, max_examples=80, database=None)
    @given(small_models())
    def check(drawn):
        levels, forbidden, negative, strength, group = drawn
        sets = {*combinations(range(len(levels)), strength), tuple(group)}
        groups = [{"factors": [f"f{f}" for f in group], "strength": "max"}]

        def valid(rules):
            rows = (set(enumerate(row)) for row in product(*map(range, levels)))
            return [r for r in rows if len(r & negative) < 2 and not any(map(r.issuperset, rules))]

        def covered(rows):
            held = ((row, tuple(c for c in sorted(row) if c[0] in s)) for row in rows for s in sets)
            return {cells for row, cells in held if row & negative <= set(cells)}

        rows = valid(forbidden)
        if not rows:
            with pytest.raises(Refusal, match="unsatisfiable_model"):
                space_of(levels, forbidden, negative, strength=strength, groups=groups)
            return
        space = space_of(levels, forbidden, negative, strength=strength, groups=groups)
        feasible = covered(rows)
        every = {t for s in sets for t in product(*([(f, v) for v in range(levels[f])] for f in s))}
        excluded = list(engine.excluded_tuples(space))

        assert engine.count_rows(space) == len(rows)
        assert engine.count_tuples(space) == (len(feasible), len(every - feasible))
        assert set(excluded) == every - feasible
        for cells in excluded[:2] if not negative else ():
            named = [forbidden[int(name.split(".")[1])] for name in engine.excluding(space, cells)]
            assert cells not in covered(valid(named))
            assert all(cells in covered(valid(f)) for f in combinations(forbidden, len(named) - 1))

        suite = engine.generate(space)
        chosen = [set(enumerate(row)) for row in suite.rows]
        assert all(row in rows for row in chosen)
        assert covered(chosen) == feasible
        assert suite.lower_bound <= len(chosen)
        assert cover_of(space, suite.rows[:2]).count() == len(covered(chosen[:2]))
        cells = {(f, v) for f, level in enumerate(levels) for v in range(level)}
        assert set(engine.impossible_values(space)) == cells.difference(*rows)
        for at in range(len(chosen)):
            reach = [len(covered([*chosen[:at], row])) for row in chosen[at:]]
            assert reach[0] == max(reach)

    check()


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


def test_a_kept_row_that_breaks_a_constraint_is_refused():
    with pytest.raises(Refusal, match=r"breaks forbidden_tuples\.0"):
        engine.generate(space_of([2, 2], [[(0, 1), (1, 0)]]), fixed=given_rows((1, 0)))


def test_a_weak_group_waives_its_own_combinations(brief):
    space = space_of([3, 3, 3], groups=[{"factors": ["f0", "f1", "f2"], "strength": 1}])

    assert engine.count_tuples(space) == (9, 0)
    assert len(engine.generate(space).rows) == 3


def test_too_many_tuples_are_refused_before_any_work():
    with pytest.raises(Refusal, match="50,000,000 tuples"):
        space_of([10] * 100, strength=6)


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
    model = model_of([3, 3, 2, 2, 2], [[(0, 1), (1, 0)]])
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


def test_a_row_that_no_repair_can_reach_comes_from_the_solver(brief):
    # Changing the first factor needs both others to change together, and each rule sees only one.
    rules = [
        "[f1] = [f2]",
        *(f"[f0] = 0 OR [f{n}] <> {v}" for n in (1, 2) for v in range(n - 1, 8, 2)),
    ]
    space = space_of([2, 9, 9], strength=1, constraints=[{"expression": each} for each in rules])

    rows = engine.generate(space).rows

    assert (1, 8, 8) in rows
    assert is_complete(space, rows)


def test_weights_decide_where_coverage_leaves_a_choice(brief):
    model = model_of([6, 6, 2]).model_dump()
    model["factors"][2]["weights"] = {"1": 1000}

    rows = engine.generate(engine.compile_model(CaseModel(**model))).rows

    assert (len(rows), sum(row[2] for row in rows) > 22) == (36, True)


def all_different(factors, values):
    pairs = combinations(range(factors), 2)
    return model_of(
        [values] * factors, constraints=[{"expression": f"[f{a}] <> [f{b}]"} for a, b in pairs]
    )


def test_constraints_that_the_solver_cannot_decide_are_refused(monkeypatch):
    monkeypatch.setattr(solver, "MAX_CONFLICTS", 20)
    monkeypatch.setattr(solver, "_CONFLICTS_AT_ONCE", 10)

    with pytest.raises(Refusal, match=r"model_limit: .* 20 dead ends"):
        engine.compile_model(all_different(8, 7))


def test_where_the_smallest_conflict_is_too_far_to_seek_no_named_constraint_is_spare(monkeypatch):
    monkeypatch.setattr(solver, "_HITTING_ROUNDS", 0)
    forbidden = [[(0, 0), (1, 0)], [(1, 1), (2, 0)], [(0, 0), (1, 1)], [(1, 1), (2, 1)]]
    space = space_of([2, 2, 2], forbidden)

    named = {int(name[-1]) for name in engine.excluding(space, ((0, 0),))}

    assert named in ({0, 2}, {0, 1, 3})
    assert engine.excluding(space, ((0, 1),)) == []


def test_rows_too_tangled_to_count_are_unknown_and_not_guessed(monkeypatch):
    monkeypatch.setattr(feasibility, "_COUNTING_WORK", 50)

    assert engine.count_rows(engine.compile_model(all_different(4, 4))) is None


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
