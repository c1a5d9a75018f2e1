import random
import sys
from statistics import mean

import pytest
from hypothesis import example, given, settings, strategies as st
from scipy.stats import hypergeom

from pm_core.refusal import Refusal, Unavailable
from pm_screen.ranking import rank, stopping_test
from pm_screen.ranking.simulation import measure, simulate
from pm_screen.records import Record
from pm_screen.records.files import read_files
from support.data import public_data


def review(size=200, relevant=20):
    """Records of filler words. The first few also speak of the subject."""
    pick = random.Random(0).choices
    filler, subject = [f"w{n}" for n in range(300)], ["reminder", "attendance", "clinic", "sms"]
    return [
        Record(
            str(n),
            " ".join(pick(filler, k=5)),
            " ".join(pick(filler, k=30) + pick(subject, k=6 * (n < relevant))),
            extra={"label": str(int(n < relevant))},
        )
        for n in range(size)
    ]


@pytest.mark.parametrize("last", [None, False])
def test_records_like_the_included_come_first(last):
    texts = [(record.title, record.abstract) for record in review()][::-1]

    order = rank(texts, [last, *[None] * 196, True, True, True])

    assert sorted(order) == list(range(last is False, 197))
    assert len([position for position in order[:17] if position >= 180]) >= 14


@pytest.mark.parametrize("bare_is_relevant", [True, False])
def test_whether_records_without_an_abstract_are_wanted_is_learned(bare_is_relevant):
    texts = [(f"t{n}", " ".join(f"w{n}{w}" for w in "abcde" * (n % 2))) for n in range(8)]
    labels = [bare_is_relevant, not bare_is_relevant] * 2 + [None] * 4

    assert set(rank(texts, labels)[:2]) == ({4, 6} if bare_is_relevant else {5, 7})


def test_unspaced_scripts_are_learned_from():
    texts = [
        ("短信提醒与门诊就诊率", ""),
        ("果园土壤湿度传感器", ""),
        ("土壤湿度的测量", ""),
        ("牙科门诊的短信提醒", ""),
    ]

    assert rank(texts, [True, False, None, None]) == [3, 2]


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        ([], []),
        ([("A b", "")] * 3, [None, False, None]),
        ([("", "")] * 50, [True] + [None] * 49),
        ([("same few words " * 20, "")] * 50, [True] + [None] * 49),
    ],
)
def test_with_nothing_to_learn_every_unread_record_is_still_offered(texts, labels):
    assert sorted(rank(texts, labels)) == [n for n, label in enumerate(labels) if label is None]


def test_ranking_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)

    with pytest.raises(Unavailable, match=r"pip install .*numpy.*scipy"):
        rank([], [])


def test_too_many_records_to_rank_are_refused():
    with pytest.raises(Refusal, match="200,000"):
        rank([("", "")] * 200_001, [None] * 200_001)


def test_the_measures_run_from_perfect_to_worst():
    assert measure(range(1, 21), 100) == (19, pytest.approx(0.76), 0)
    assert measure(range(81, 101), 100) == (99, pytest.approx(-0.04), 1)


def test_a_simulation_repeats_for_its_seed_and_gains_nothing_from_row_order():
    first, second = (simulate(review(), "Label", 1) for _ in range(2))
    blank = [record._replace(title="x", abstract="") for record in review()]

    assert first.model_dump(exclude={"seconds"}) == second.model_dump(exclude={"seconds"})
    assert first.wss95 > 0.7
    assert simulate(blank, "label", 1).wss95 < 0.3


@pytest.mark.parametrize(
    ("records", "column", "cause"),
    [(review(), "absent", "no label for 200"), (review(relevant=1), "label", "two relevant")],
)
def test_a_simulation_needs_labels_of_both_kinds(records, column, cause):
    with pytest.raises(Refusal, match=cause):
        simulate(records, column, 0)


def test_a_public_review_is_mostly_left_unread():
    records = read_files([public_data("labelled/kitchenham2010.csv")]).records

    assert mean(simulate(records, "label", seed).wss95 for seed in range(2)) > 0.5


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.booleans(), max_size=60), st.integers(0, 200), st.integers(0, 60))
@example([True] * 45 + [False, True], 30, 40)
@example([True], 3, 1)
def test_the_stopping_test_is_the_least_tail_over_every_stretch(early, quiet, unread):
    labels = early + [False] * (quiet + 1)
    found = sum(labels)
    sizes = range(1, len(labels) + 1)
    hits = [sum(labels[-n:]) for n in sizes]
    missed = found * 20 // 19 + 1 - found
    tails = hypergeom.cdf(hits, [n + unread for n in sizes], [k + missed for k in hits], sizes)

    p, may_stop = stopping_test(labels, unread)

    assert p == pytest.approx(0 if missed > unread else min(tails), abs=1e-9)
    assert may_stop == (p < 0.05)


def test_nothing_read_is_no_reason_to_stop():
    assert stopping_test([], 1000) == (1, False)


def test_stopping_needs_a_chance_below_the_level():
    p = stopping_test([True, False], 5).p

    assert not stopping_test([True, False], 5, level=p).may_stop
