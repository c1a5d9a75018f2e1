import pytest

from pm_digest import digest
from pm_episodes import RecordedState, define_verdict_contract, evaluate_verdict

BEFORE = {
    "a": {"n": 1, "tags": ["x"], "gone": {"deep": 1}},
    "b": {"n": 5, "tags": []},
    "c/d": {"n": True, "none": None},
}
AFTER = {
    "a": {"n": 2, "tags": ["x", "y"], "new": {"k": 1}},
    "b": {"n": 5, "tags": []},
    "c/d": {"n": True, "none": None},
}
CHANGED = ["a.n", "a.tags", "a.gone", "a.new"]


def judge(*predicates, withheld=(), state=AFTER, initial=BEFORE, **more):
    named = [{"id": f"p{n}", **predicate} for n, predicate in enumerate(predicates)]
    contract = define_verdict_contract({"id": "v", "version": 1, "predicates": named, **more})
    assert define_verdict_contract(contract.document()).document() == contract.document()
    start = initial and RecordedState("s0", initial)
    return evaluate_verdict(contract, RecordedState("s1", state), initial=start, withheld=withheld)


def equals(path, expected):
    return {"kind": "field_equals", "path": path, "expected": expected}


def compare(path, operator, **operand):
    return {"kind": "compare", "path": path, "operator": operator, **operand}


def unchanged(*allowed, path=""):
    return {"kind": "unchanged", "path": path, "except": allowed}


YES, NO, BIG = equals("a.n", 2), equals("a.n", 3), compare("n", "ge", expected=2)


@pytest.mark.parametrize(
    ("predicate", "holds"),
    [
        (equals("a.n", 2.0), True),
        (equals("c/d.n", 1), False),
        (equals("c/d.none", None), True),
        (equals("c/d.other", None), False),
        (equals("a.tags.1", "y"), True),
        (equals("a.tags.2", "y"), False),
        ({"kind": "field_present", "path": "c/d.none"}, True),
        ({"kind": "field_absent", "path": "c/d.none"}, False),
        ({"kind": "field_absent", "path": "a.gone"}, True),
        (compare("a.n", "lt", other="b.n"), True),
        (compare("a.n", "le", expected=2), True),
        (compare("a.n", "gt", expected=2), False),
        (compare("a.n", "gt", expected=1.5), True),
        (compare("a.n", "lt", expected="3"), False),
        (compare("c/d.n", "lt", expected=3), False),
        (compare("a.tags.0", "lt", expected="y"), True),
        (compare("c/d.none", "eq", expected=None), True),
        (compare("a.n", "ne", expected=1), True),
        (compare("a.typo", "ne", expected=1), False),
        (compare("a.typo", "eq", other="b.typo"), False),
        (compare("a.tags", "contains", expected="y"), True),
        (compare("a", "contains", expected="tags"), True),
        (compare("a.n", "contains", expected="2"), False),
        (compare("a.tags.0", "in", expected="xyz"), True),
        ({"kind": "count", "path": "a.tags", "expected": 2}, True),
        ({"kind": "count", "path": "", "where": BIG, "expected": 2}, True),
        ({"kind": "count", "path": "a.typo", "expected": 0}, False),
        ({"kind": "every", "path": "", "where": BIG}, False),
        ({"kind": "every", "path": "b.tags", "where": NO}, True),
        ({"kind": "every", "path": "b.typo", "where": YES}, False),
        ({"kind": "some", "path": "", "where": compare("n", "gt", other="$.a.n")}, True),
        ({"kind": "some", "path": "a.tags", "where": equals("", "z")}, False),
        ({"kind": "count", "path": "", "where": unchanged(), "expected": 2}, True),
        ({"kind": "all", "predicates": [YES, {"kind": "any", "predicates": [NO, YES]}]}, True),
        ({"kind": "all", "predicates": [YES, NO]}, False),
        ({"kind": "not", "predicates": [NO, NO]}, True),
        ({"kind": "not", "predicates": [NO, YES]}, False),
        (unchanged(*CHANGED), True),
        (unchanged("*.n", "a.tags.1", "a.gone.deep", "a.new.k"), True),
        *((unchanged(*CHANGED[:n], *CHANGED[n + 1 :]), False) for n in range(4)),
        (unchanged(path="b"), True),
        (unchanged(path="typo"), False),
    ],
)
def test_a_predicate_holds_exactly_when_it_should(predicate, holds):
    assert judge(predicate).outcome == ("satisfied" if holds else "violated")


@pytest.mark.parametrize(("before", "after"), [(1, True), ([], {}), ({"k": 1}, [1]), (None, 0)])
def test_a_change_of_kind_is_a_change(before, after):
    assert judge(unchanged(), state={"v": after}, initial={"v": before}).outcome == "violated"


def test_nothing_is_unchanged_without_a_state_to_compare_with():
    assert judge(unchanged("*"), initial=None).outcome == "violated"


def test_a_verdict_holds_pointers_and_digests_and_no_values_or_reward():
    verdict = judge(equals("c/d.n", True), NO).document()

    assert verdict["predicates"][0] == {
        "id": "p0",
        "outcome": "satisfied",
        "evidence_pointer": "s1#/c~1d/n",
        "evidence_digest": digest(True),
    }
    assert (verdict["outcome"], verdict["score"]) == ("violated", 0.5)
    assert (verdict["policy"], verdict["reason"]) == ("verdict_only_no_reward", None)


def test_any_needs_one_predicate():
    composition = {"operator": "any", "predicate_ids": ["p1", "p0"]}

    assert judge(NO, YES, composition=composition).outcome == "satisfied"


def test_a_contract_without_predicates_does_not_apply():
    verdict = judge()

    assert (verdict.outcome, verdict.score) == ("not_applicable", None)
    assert verdict.reason == "no_predicates_declared"


def test_a_missing_value_has_the_digest_of_no_value():
    [row] = judge(equals("typo", 1)).predicates

    assert row.evidence_digest not in {digest(value) for value in (None, "", "undefined")}


def test_evidence_points_at_the_first_change_that_was_not_allowed():
    assert judge(unchanged("a.gone", "a.n")).predicates[0].evidence_pointer == "s1#/a/new"


def test_evidence_is_the_same_whatever_is_withheld():
    predicates = [NO, equals("a", {}), {"kind": "all", "predicates": [NO]}, unchanged()]
    worlds = [AFTER | {"a": AFTER["a"] | {"n": n}} for n in (1, 7)]

    one, other = (judge(*predicates, withheld=["*.n"], state=world) for world in worlds)

    assert one == other
    assert one.predicates[0].evidence_digest is None


def test_quantifiers_from_the_root_do_not_multiply_their_cost():
    predicate = equals("", 0)
    for _ in range(20):  # 100^20 tests, if each were asked again for every member
        predicate = {"kind": "every", "path": "$.many", "where": predicate}

    assert judge(predicate, state={"many": [0] * 100}).outcome == "satisfied"
    assert judge(predicate, state={"many": [0] * 99 + [1]}).outcome == "violated"


def test_two_predicates_on_one_collection_each_have_their_own_answer():
    counts = [{"kind": "count", "path": "a.tags", "expected": n} for n in (2, 3)]

    assert [row.outcome for row in judge(*counts).predicates] == ["satisfied", "violated"]


def test_the_evidence_of_a_group_is_that_of_its_members_at_the_place_they_share():
    [row] = judge(
        {"kind": "all", "predicates": [equals(f"a.tags.{n}", "x") for n in "01"]}
    ).predicates

    assert row.evidence_pointer == "s1#/a/tags"
    assert row.evidence_digest == digest([digest("x"), digest("y")])


def test_the_evidence_of_no_change_is_the_digest_of_the_places_that_changed():
    [row] = judge(unchanged("a.gone", "a.new", "a.tags")).predicates

    assert row.evidence_digest == digest([["a", "n"]])


def test_the_evidence_of_an_object_is_all_of_it_that_is_not_withheld():
    [row] = judge(equals("b", {}), withheld=["*.n"]).predicates

    assert row.evidence_digest == digest({"tags": []})
