"""The rules by themselves, on values small enough to check by eye or by brute force."""

import random
from collections import Counter
from itertools import combinations, pairwise, product

import pytest

from pm_case.rules.doubts import doubt_warnings
from pm_case.rules.layout import Layout, case_id
from pm_case.rules.runs import Ran, outcomes_of
from pm_case.rules.standing import Evidence, Standing, compare, status_of
from pm_case.rules.suspects import rank_suspects
from pm_case.rules.tuples import (
    Block,
    Cover,
    TupleSpace,
    by_factor_pair,
    missing,
    places,
    ruled_out,
    size_of,
)
from pm_digest import digest


class Drawn:
    """A random tuple space with some rows, and its tuples listed one by one."""

    def __init__(self, seed):
        chance = random.Random(seed)
        levels = [chance.randint(1, 4) for _ in range(chance.randint(3, 5))]
        factors = range(len(levels))
        self.blocks = [
            Block(factors, chance.randint(1, 3), [(chance.sample(factors, 3), 1)] * (seed % 2)),
            Block(chance.sample(factors, 3), chance.randint(1, 3)),
        ]
        numbers = iter(range(20))
        self.cells = [[next(numbers) for _ in range(level)] for level in levels]
        self.negative = {self.cells[chance.choice(factors)][-1]} if seed % 3 == 0 else set()
        self.space = TupleSpace(levels, self.blocks, self.negative)
        self.rows = [[chance.randrange(level) for level in levels] for _ in range(seed % 9)]
        self.tuples = self.listed(self.blocks)

    def listed(self, blocks):
        return {
            cells
            for block in blocks
            for factors in combinations(sorted(block.factors), block.strength)
            if all(len({*factors} & {*group}) <= most for group, most in block.weak)
            for cells in product(*(self.cells[factor] for factor in factors))
        }

    def held(self, rows, tuples=None):
        sets = [{self.cells[f][value] for f, value in enumerate(row)} for row in rows]
        among = self.tuples if tuples is None else tuples
        return {t for t in among for row in sets if row & self.negative <= {*t} <= row}


DRAWN = [Drawn(seed) for seed in range(40)]


def test_every_tuple_has_one_number_and_nothing_else_has_any():
    for each in DRAWN:
        space, count = each.space, len(each.tuples)
        numbered = [space.cells_at(number) for number in range(count)]
        others = each.listed([Block(range(len(space.levels)), n) for n in (1, 2, 3)]) - each.tuples

        assert (set(numbered), space.cells_at(count)) == (each.tuples, None)
        assert list(map(space.number_of, numbered)) == list(range(count))
        assert all(space.number_of(cells) is None for cells in others)


def test_a_cover_counts_and_lists_what_brute_force_does():
    for each in DRAWN:
        cover, held = Cover(each.space, each.rows), each.held(each.rows)
        counts = [len(each.held(each.rows[:n])) for n in range(len(each.rows) + 1)]
        out = set(sorted(each.tuples - held)[::3])

        def excluded(stem, out=out):
            return sum(1 << cells[-1] for cells in out if cells[:-1] == stem)

        assert cover.count() == len(held)
        assert cover.gains() == [b - a for a, b in pairwise(counts)]
        for row in each.rows[:2]:
            assert {t for t in each.tuples if each.space.covers(row, t)} == each.held([row])
        for among in ((), (1,), (0, 2)):
            over = {t for t in each.tuples if all({*t} & {*each.cells[f]} for f in among)}
            for strips, expected in (
                (list(missing(cover, excluded, among)), over - held - out),
                (list(ruled_out(each.space, excluded, among)), over & out),
            ):
                found = sorted((each.space.number_of(cells), cells) for cells in expected)
                assert size_of(strips) == len(found)
                for skip in (0, 1, 5):
                    assert [(p.number, p.cells) for p in places(strips, skip)] == found[skip:]


def test_tuples_are_counted_under_each_pair_of_their_factors():
    for each in DRAWN:
        cover = Cover(each.space, each.rows)
        factors = ([*map(each.space.factor_of, cells)] for cells in each.held(each.rows))
        pairs = Counter(p for f in factors for p in combinations(f * 2 if len(f) == 1 else f, 2))

        assert (
            by_factor_pair(each.space, lambda fan, c=cover: c.held(fan.factors).values()) == pairs
        )


def test_suspects_are_ranked_by_failures_then_by_size_however_few_are_asked_for():
    for each in DRAWN:
        failing, passing = each.rows[::2], each.rows[1::2]
        smaller = [b._replace(strength=n + 1) for b in each.blocks for n in range(b.strength)]
        tuples = each.listed(smaller)
        tuples -= each.held(passing, tuples)
        expected = Counter(cells for row in failing for cells in each.held([row], tuples))

        ranked, total = rank_suspects(each.space, failing, passing, 1000)

        assert (dict(ranked), total) == (expected, len(expected))
        assert ranked == sorted(ranked, key=lambda s: (-s.failures, len(s.cells)))
        for most in (0, 1, 3):
            assert rank_suspects(each.space, failing, passing, most) == (ranked[:most], total)


def test_at_the_greatest_strength_suspects_are_not_sought_in_every_subset():
    space = TupleSpace([2] + [1] * 59, [Block(range(60), 60)])

    ranked, total = rank_suspects(space, [[1] + [0] * 59], [[0] * 60], 1)

    assert (ranked, total) == ([((1,), 1)], 1 + 59 + 1)


@pytest.mark.parametrize(
    ("results", "status"),
    [
        ("", "unobserved"),
        ("unresolved", "unresolved"),
        ("pass unresolved", "pass"),
        ("fail unresolved", "fail"),
        ("pass fail", "conflict"),
    ],
)
def test_a_pass_never_cancels_a_failure(results, status):
    assert status_of(results.split()) == status


LAYOUT = {
    "names": ["a", "b", "c"],
    "values": [["0", "1"], ["x", "y"], ["on"]],
    "blocks": [[[0, 1, 2], 2]],
    "negative": [],
}
ROWS = {"0x": [0, 0, 0], "0y": [0, 1, 0], "1x": [1, 0, 0]}


def standing(*executions, selected=3, oracle="first"):
    """A suite that excludes a = 1 with b = y. An execution is `CASE RESULT [ORACLE]`."""
    parts = {
        "layout": {"": LAYOUT},
        "census": {"": {"feasible_tuples": 7, "excluded_tuples": 1}},
        "excluded": {"0": [[[1], [3]]]},
        "case": ROWS,
        "plan": {"": {"case_ids": [*ROWS][:selected], "gains": [3, 2, 2][:selected]}},
    }
    if not selected:
        del parts["plan"]
    words = ([*each.split(), "first"] for each in executions)
    return Standing(
        {"model_digest": "model", "subject_digest": "subject", "oracle_digest": oracle},
        lambda kind, keys: {
            key: value for key, value in parts.get(kind, {}).items() if key in keys
        },
        Counter(Evidence(by, case, result) for case, result, by, *_ in words),
    )


PASSING = ("0x pass", "0y pass", "1x pass")


@pytest.mark.parametrize(
    ("suite", "passed"),
    [
        (standing(*PASSING), True),
        (standing(*PASSING, "0x unresolved", "0x pass other"), True),
        (standing(*PASSING, "0x fail"), False),
        (standing(*PASSING, "0x fail other"), False),
        (standing(*PASSING, oracle="other"), False),
        (standing(*PASSING[:2]), False),
        (standing(*PASSING[:2], selected=2), False),
        (standing(selected=0, oracle=None), False),
    ],
)
def test_a_suite_passes_only_with_no_gap_and_no_failure_anywhere(suite, passed):
    assert suite.passed is passed


def test_evidence_counts_only_for_selected_cases_under_the_first_oracle():
    others = ["0x pass other"] * 2 + ["0y fail other"]
    suite = standing("0y pass", "0y fail", "0x unresolved", "1x pass", *others, selected=2)

    assert suite.statuses == {"0x": "unresolved", "0y": "conflict"}
    assert (suite.executed, suite.failing, suite.dropped) == (["0y"], ["0y"], ["1x"])
    assert [*map(suite.counting, ("pass", "fail", "unresolved"))] == [1, 1, 1]
    assert [*map(standing(*PASSING).counting, ("pass", "fail"))] == [3, 0]
    assert (suite.other_oracles, suite.observed) == ({"other": 3}, ["0x", "0y", "1x"])
    assert (suite.planned_tuples, suite.executed_tuples, suite.gap_count) == (5, 3, 4)
    assert (suite.model_digest, suite.subject_digest) == ("model", "subject")


def test_a_gap_says_whether_a_selected_case_would_close_it():
    def gaps(suite, among=()):
        found = [place.cells for place in places(suite.gaps(among))]
        names = ("".join(suite.layout.named(cells).values()) for cells in found)
        return dict(zip(names, suite.gap_reasons(found), strict=True))

    unrun, unplanned = "no_comparable_execution", "not_selected"
    suite = standing("0x fail", selected=2)

    assert gaps(suite) == {"0y": unrun, "1x": unplanned, "1on": unplanned, "yon": unrun}
    assert [*gaps(suite, [2])] == ["1on", "yon"]
    assert gaps(standing(*PASSING[:2])) == {"1x": unrun, "1on": unrun}
    assert (gaps(standing(*PASSING)), len(gaps(standing(selected=0)))) == ({}, 7)
    assert [place.cells for place in places(suite.exclusions())] == [(1, 3)]
    assert size_of(suite.exclusions([2])) == 0


def test_only_cases_that_both_suites_executed_are_compared():
    before = standing("0x pass", "0y fail", "0y pass", "1x fail")

    assert compare(before, standing("0x fail", "0y pass", "1x fail")) == (3, ["0x"], ["0y"], ["1x"])
    assert compare(standing("0x pass"), standing("0x pass", "0y fail")) == (1, [], [], [])


def test_ids_are_digests_of_the_model_and_the_values(refused):
    layout = Layout(LAYOUT, "model")
    whole = digest({"model_digest": "model", "assignment": {"b": "y", "c": "on"}})
    cells = layout.cells({"c": "on", "b": "y"}, "field")

    assert case_id("model", {"c": "on", "b": "y"}) == whole
    assert layout.id_of(cells) == whole[:56] + "00000007"
    assert layout.find(layout.id_of(cells)) == cells == (3, 4)
    assert [layout.find(whole[:56] + n) for n in ("00000006", "0000000a")] == [None, None]
    assert layout.id_of((3,)) is None
    for unknown in ({"d": "0"}, {"a": "2"}):
        assert refused(layout.cells, unknown, "field").details == {"field": "field"}


@pytest.mark.parametrize(
    ("tests", "result", "reason"),
    [
        ({"z": "fail", "a": "pass", "y": "fail"}, "fail", "2 of 3 tests failed: y"),
        ({"to someone@example.org": "fail"}, "fail", "1 of 1 tests failed"),
        ({"x" * 600: "fail"}, "fail", f"1 of 1 tests failed: {'x' * 200}… (+400 characters)"),
        ({"a": "unresolved", "b": "pass"}, "pass", "1 of 2 tests passed"),
        ({"a": "unresolved"}, "unresolved", "0 of 1 tests passed"),
    ],
)
def test_a_run_gives_one_outcome_for_a_case(tests, result, reason):
    ran = [Ran(name, "case", verdict) for name, verdict in tests.items()]

    assert outcomes_of(ran) == [{"case_id": "case", "result": result, "reason": reason}]


def test_doubts_are_named_and_the_rest_are_counted():
    census = {"impossible": [{"a": "1"}], "impossible_values": 3}
    mismatched = {"mismatched": ["line 2", "line 5"], "mismatched_constraints": 2}

    impossible, misspelt = doubt_warnings(census | mismatched)

    assert impossible.endswith(": a = 1; and 2 more.")
    assert misspelt.endswith("? line 2; line 5.")
    assert doubt_warnings({"impossible": []}) == []


def test_a_tuples_number_is_the_hexadecimal_end_of_its_id():
    layout = Layout(LAYOUT | {"values": [[*"abcde"]] * 3, "negative": [4]}, "model")

    found = layout.id_of((9, 14))

    assert (found[-8:], layout.find(found), layout.space.negative) == ("0000004a", (9, 14), {4})


@pytest.mark.parametrize(("excluded", "gaps"), [([], "01xy"), ([[[], [1]]], "0xy")])
def test_at_strength_one_gaps_and_exclusions_are_single_values(excluded, gaps):
    parts = {
        "layout": LAYOUT | {"blocks": [[[0, 1], 1]]},
        "census": {"feasible_tuples": len(gaps), "excluded_tuples": len(excluded)},
        "excluded": excluded,
    }
    fields = {"model_digest": "model", "subject_digest": "subject"}
    suite = Standing(fields, lambda kind, _: {"": parts.get(kind)}, Counter())

    found = [place.cells for place in places(suite.gaps())]

    assert "".join(value for cells in found for value in suite.layout.named(cells).values()) == gaps
    assert set(suite.gap_reasons(found)) == {"not_selected"}
