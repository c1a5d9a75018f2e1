import pytest

from pm_episodes.contracts.paths import (
    MISSING,
    LazyMapping,
    covers,
    differences,
    lookup,
    matches,
    overlaps,
    plain,
    same,
    select,
    split,
    without,
)

VALUE = {"a": {"x": 1, "y": [10, {"z": None}]}, "b": {"x": 2, "0": "zero"}, "c": "text"}


@pytest.mark.parametrize(
    ("pattern", "path", "covered", "overlapping"),
    [
        ("a", "a.x", True, True),
        ("a.x", "a", False, True),
        ("*.x", "a.x.y", True, True),
        ("a.x", "*.x", False, True),
        ("a.x", "a.xy", False, False),
        ("*.x", "a.y", False, False),
    ],
)
def test_a_pattern_covers_what_is_below_it(pattern, path, covered, overlapping):
    assert covers(split(pattern), split(path)) == covered
    assert overlaps(split(pattern), split(path)) == overlapping


@pytest.mark.parametrize("path", ["c.0", "a.y.2", "a.y.01", "a.y.-1", "a.y.z", "a.x.x", "d"])
def test_only_a_key_or_a_plain_index_names_a_member(path):
    assert lookup(VALUE, split(path)) is MISSING


def test_a_pattern_matches_if_it_names_anything_even_null():
    patterns = ["a.y.*.z", "*.0", "c", "a.y.*.q", "c.*", "d", "x"]

    assert [matches(VALUE, split(each)) for each in patterns] == [True] * 3 + [False] * 4


@pytest.mark.parametrize(
    ("patterns", "selected", "left"),
    [
        (
            ["*.x"],
            {"a": {"x": 1}, "b": {"x": 2}},
            {"a": {"y": VALUE["a"]["y"]}, "b": {"0": "zero"}},
        ),
        (["a.y.0", "b"], {"a": {"y": [10]}, "b": VALUE["b"]}, {"a": {"x": 1, "y": [{"z": None}]}}),
        (["a.y.1", "a.y.0"], {"a": {"y": [10, {"z": None}]}}, VALUE | {"a": {"x": 1, "y": []}}),
        (["c.*"], MISSING, VALUE),
    ],
)
def test_selecting_and_leaving_out_divide_a_value(patterns, selected, left):
    steps = list(map(split, patterns))

    assert select(VALUE, steps) == selected
    assert without(VALUE, steps) == left | {"c": "text"}


def test_a_lazy_mapping_is_an_object_like_any_other():
    lazy = LazyMapping(["inner"], lambda _: LazyMapping(VALUE, VALUE.__getitem__))

    assert "inner" in lazy
    assert type(plain(lazy)["inner"]) is dict
    assert plain(lazy) == {"inner": VALUE}


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ({"k": (1.0, "a"), "n": None}, True),
        ({"k": [True, "a"], "n": None}, False),
        ({"k": [1, "a", 2], "n": None}, False),
        ({"k": [1, "a"], "m": None}, False),
        ({"k": [1, "a"]}, False),
    ],
)
def test_values_are_compared_as_json_throughout(other, is_same):
    value = {"k": [1, "a"], "n": None}

    assert same(value, other) == same(other, value) == is_same


def test_a_difference_is_the_deepest_place_that_both_sides_have():
    before = {"a": {"x": 1, "y": 2}, "b": [1], "c": [1]}
    after = {"a": {"x": 1, "y": 3}, "b": "1", "c": {"0": 1}, "d": {"x": 1}}

    assert list(differences(before, after)) == [("a", "y"), ("b",), ("c",), ("d",)]
