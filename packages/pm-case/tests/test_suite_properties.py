"""Everything that a suite reports, against brute force and an independent model."""

import json
import random
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import assume, given, settings, strategies as st

import pm_case as sdk
from pm_core.tracker.verification import verify_ledger
from support.data import public_data
from support.suites import BruteForce, frozen, model_of


@pytest.mark.parametrize(("name", "size"), [("pm-csv", 5), ("pm-beads", 6), ("pm-ops", 5)])
def test_the_published_matrices_give_their_counts_in_the_fewest_cases(host, name, size):
    matrix = json.loads(public_data("spec-matrices.json").read_text())[name]
    model = model_of(matrix["factors"], matrix["forbidden"], matrix["mandatory"])
    expected, oracle = matrix["expected"], BruteForce(model)
    sdk.create_case_model(host, id="suite", op="birth", model=model)

    plan = sdk.propose_cases(host, id="suite")

    rows = {frozen(case.assignment) for case in plan.cases}
    assert (plan.cartesian_assignments, plan.feasible_assignments, plan.feasible_tuples) == (
        expected["cartesian"],
        expected["feasible"],
        expected["pairs"],
    )
    assert (
        len(sdk.enumerate_feasible_tuples(model | {"strength": 3}).feasible) == expected["triples"]
    )
    assert {*map(frozen, matrix["mandatory"])} <= rows <= oracle.rows
    assert oracle.covered(rows) == oracle.feasible
    assert len(plan.cases) == size


@st.composite
def models(draw):
    levels = draw(st.lists(st.integers(1, 3), min_size=1, max_size=5))
    factors = {f"f{at}": ["N/A", "-1", "C++"][:level] for at, level in enumerate(levels)}
    cells = st.sampled_from([(name, value) for name in factors for value in factors[name]])
    partial = st.lists(cells, min_size=1, max_size=3).map(dict)
    strength = draw(st.integers(1, 3))
    grouped = draw(st.lists(st.sampled_from(list(factors)), unique=True))
    groups = [{"factors": grouped, "strength": strength + 1}] * (len(grouped) > strength)
    negative = draw(st.lists(cells, unique=True, max_size=2))
    forbidden = draw(st.lists(partial, max_size=4))
    return model_of(factors, forbidden, negative=negative, strength=strength, groups=groups)


def everything(host, **query):
    rows, cursor = [], None
    while True:
        page = sdk.case_packet(host, id="suite", limit=7, cursor=cursor, **query)
        assert page.previously_returned == len(rows)
        rows += page.rows
        if not (cursor := page.next_cursor):
            assert page.total == len(rows)
            return rows


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(models(), st.randoms(use_true_random=True))
def test_every_report_agrees_with_brute_force(model, chance):
    oracle, host = BruteForce(model), sdk.create_memory_host("tester")
    assume(oracle.rows)
    sdk.create_case_model(host, id="suite", op="birth", model=model)
    search = {"id": "suite", "effort": "quick", "max_cases": chance.choice([None, 1, 3])}
    plan = sdk.propose_cases(host, **search)
    sdk.select_cases(host, op="plan", proposal=plan.proposal, revision=plan.revision, **search)
    rows = {case.case_id: frozen(case.assignment) for case in plan.cases}
    results = {name: chance.choice(["pass", "pass", "fail", "unresolved"]) for name in rows}
    outcomes = [{"case_id": name, "result": result} for name, result in results.items()]
    sdk.record_case_outcome(host, id="suite", op="run", outcomes=outcomes)
    failing, passing = ([rows[n] for n in rows if results[n] == r] for r in ("fail", "pass"))
    planned, executed = oracle.covered(rows.values()), oracle.covered(failing + passing)

    report = sdk.case_coverage(host, id="suite")

    assert {*rows.values()} <= oracle.rows
    assert plan.complete == (planned == oracle.feasible)
    assert plan.complete or search["max_cases"]
    assert report.population["feasible"] == len(oracle.rows)
    assert report.planned_tuple_coverage == {"covered": len(planned), "total": len(oracle.feasible)}
    assert report.recorded_execution_tuple_coverage["covered"] == len(executed)
    assert {frozen(gap.assignment): gap.reason for gap in report.gaps} == {
        each: "no_comparable_execution" if each in planned else "not_selected"
        for each in oracle.feasible - executed
    }
    assert {frozen(each.assignment) for each in report.excluded} == oracle.excluded
    suspects = {frozen(each.assignment): each.failures for each in report.suspects}
    assert suspects == oracle.suspects(failing, passing)
    assert list(suspects) == sorted(suspects, key=lambda each: (-suspects[each], len(each)))
    assert sdk.case_coverage(host, id="suite", limit=2).suspects == report.suspects[:2]

    listed = [*report.gaps, *report.excluded]
    assert [row.id for row in everything(host)] == [*rows, *(each.tuple_id for each in listed)]
    afresh = sdk.evaluate_case_coverage(sdk.read_case_model(host, "suite").state)
    assert afresh == report.model_copy(update={"owner_id": None, "revision": None})

    for each in chance.sample(listed, min(len(listed), 4)):
        found, cells = (
            sdk.explain_case_tuple(host, id="suite", tuple=each.tuple_id),
            frozen(each.assignment),
        )
        assert (found.tuple.assignment, found.feasible) == (
            each.assignment,
            cells in oracle.feasible,
        )
        if found.feasible:
            assert cells in oracle.covered({frozen(found.witness.assignment)} & oracle.rows)

    parts = {
        "executed": executed,
        "planned": planned - executed,
        "unplanned": oracle.feasible - planned,
        "infeasible": oracle.excluded,
    }
    pairs = sdk.case_factor_pairs(host, id="suite", limit=100).rows
    for name, tuples in parts.items():
        names = (sorted(dict(each)) for each in tuples)
        expected = Counter(p for n in names for p in combinations(n * (1 + (len(n) == 1)), 2))
        assert Counter({(p.first, p.second): getattr(p, name) for p in pairs}) == expected
    chosen = {pairs[-1].first, pairs[-1].second}
    narrowed = everything(host, kinds=["gap", "excluded"], factors=sorted(chosen))
    assert [row.id for row in narrowed] == [t.tuple_id for t in listed if chosen <= {*t.assignment}]

    for point in sdk.case_curve(host, id="suite", limit=5).rows:
        first = list(rows.values())[: point.cases]
        run = [row for row in first if row in failing + passing]
        assert (point.planned, point.executed) == (
            len(oracle.covered(first)),
            len(oracle.covered(run)),
        )


class Expected:
    """What a suite should hold after the writes that were acknowledged."""

    def __init__(self, revision):
        self.revision, self.cases, self.outcomes, self.keys = revision, {}, [], {}

    def refusal(self, request):
        if request["op"] in self.keys:
            return None if self.keys[request["op"]][0] == request else "operation_conflict"
        if request["revision"] != self.revision:
            return "revision_conflict"
        if "outcome" not in request:
            return "model_limit" if request["max_cases"] < len(self.observed()) else None
        if request["outcome"]["case_id"] not in self.cases:
            return "unknown_case"
        used = any(request["outcome"]["execution_id"] == o["execution_id"] for o in self.outcomes)
        return "operation_conflict" if used else None

    def observed(self):
        return {outcome["case_id"] for outcome in self.outcomes}

    def having(self, result):
        scope = [
            o for o in self.outcomes if o["oracle_digest"] == self.outcomes[0]["oracle_digest"]
        ]
        return {outcome["case_id"] for outcome in scope if outcome["result"] == result}


def random_request(chance, expected, revisions):
    if expected.keys and chance.random() < 0.15:
        return chance.choice(list(expected.keys.values()))[0]
    revision = expected.revision if chance.random() < 0.85 else chance.choice(revisions)
    request = {"op": f"key-{chance.randrange(40)}", "revision": revision}
    if chance.random() < (0.15 if expected.cases else 0.8):
        return request | {"max_cases": chance.randint(1, 8), "effort": "quick"}
    outcome = {
        "execution_id": f"run-{chance.randrange(30)}",
        "case_id": chance.choice([*expected.cases, "e" * 64]),
        "oracle_digest": chance.choice("aaab") * 64,
        "result": chance.choice(["pass", "fail", "unresolved"]),
    }
    return request | {"outcome": outcome}


def test_500_operation_sequences_agree_with_an_independent_model(host):
    model, seen = model_of(), Counter()
    oracle = BruteForce(model)
    for seed in range(500):
        chance, name = random.Random(seed), f"suite-{seed}"
        revisions = [sdk.create_case_model(host, id=name, op="birth", model=model).revision]
        expected = Expected(revisions[0])
        for _ in range(10):
            request = random_request(chance, expected, revisions)
            write = sdk.record_case_outcome if "outcome" in request else sdk.select_cases
            try:
                done = write(host, id=name, **request)
            except sdk.CaseRefusal as refusal:
                assert refusal.code == expected.refusal(request), seed
                seen[refusal.code] += 1
                continue
            assert expected.refusal(request) is None, seed
            assert done.replayed == (request["op"] in expected.keys)
            if done.replayed:
                first = expected.keys[request["op"]][1]
                assert (done.result_digest, done.revision) == (first, expected.revision)
                seen["replayed"] += 1
                continue
            expected.keys[request["op"]] = request, done.result_digest
            revisions.append(done.revision)
            expected.revision = done.revision
            if "outcome" in request:
                expected.outcomes.append(request["outcome"])
            else:
                rows = sdk.case_packet(host, id=name, kinds=["case"]).rows
                expected.cases = {row.id: frozen(row.assignment) for row in rows}
                assert expected.observed() <= expected.cases.keys()

        report = sdk.case_coverage(host, id=name)
        passed, failed, unresolved = map(expected.having, ("pass", "fail", "unresolved"))
        executed = oracle.covered([expected.cases[each] for each in passed | failed])
        assert (report.revision, report.conflict_count) == (expected.revision, len(passed & failed))
        assert report.recorded_execution_tuple_coverage["covered"] == len(executed)
        assert report.case_counts == {
            "pass": len(passed),
            "fail": len(failed),
            "unresolved": len(unresolved),
            "unobserved": len(expected.cases.keys() - passed - failed),
        }
        assert [(r.execution_id, r.comparable) for r in sdk.case_outcomes(host, id=name).rows] == [
            (o["execution_id"], o["oracle_digest"] == report.oracle_digest)
            for o in expected.outcomes
        ]
    assert len(seen) == 5 and min(seen.values()) > 5, seen
    assert verify_ledger(host).items == 500
