import pytest

from pm_core import Refusal
from pm_episodes import (
    define_observation_contract,
    describe_observation_cost,
    serve_declared_observation,
)
from pm_episodes.contracts.paths import LazyMapping

STATE = {"item": {"id": "a", "body": "é" * 100, "answer": 42}, "a.b": [{"x": 1, "y": 2}, {"x": 3}]}


def contract(*tiers, budget=300):
    return define_observation_contract(
        {
            "id": "view",
            "version": 2,
            "reads": [
                {"command": "get", "budget_tokens": budget},
                {"command": "list", "budget_tokens": 1},
            ],
            "calibration": {
                "samples": [100, 112],
                "expected_emitted_bytes": 101,
                "tolerance_bytes": 5,
            },
            "corpus_dependence": {"kind": "bounded", "dimension": "item", "maximum": 9},
            "tiers": [
                {"id": f"t{n}", "max_tokens": most, "fields": fields}
                for n, (most, fields) in enumerate(tiers)
            ],
        }
    )


LADDER = ((100, ["item.id", "item.body"]), (10, ["item.id"]))


def test_the_cost_is_known_without_a_read():
    assert describe_observation_cost(contract(*LADDER)).document() == {
        "contract_id": "view",
        "contract_version": 2,
        "guaranteed_ceiling_tokens": 301,
        "expected_emitted_bytes": 101,
        "expected_tokens": 26,
        "tolerance_bytes": 5,
        "calibration_basis": "emitted_bytes",
        "corpus_dependence": {"kind": "bounded", "dimension": "item", "maximum": 9},
    }


@pytest.mark.parametrize(
    ("budget", "tier", "size"), [(None, "t0", 229), (58, "t0", 229), (57, "t1", 19), (5, "t1", 19)]
)
def test_the_first_tier_whose_bytes_fit_is_served(budget, tier, size):
    served = serve_declared_observation(contract(*LADDER), STATE, budget)

    receipt = served.receipt
    assert (receipt.served_tier, receipt.emitted_bytes) == (tier, size)
    assert receipt.estimated_tokens == {229: 58, 19: 5}[size]
    assert receipt.degraded == (tier == "t1")
    assert "answer" not in served.payload["item"]


def test_no_payload_is_larger_than_the_guaranteed_ceiling():
    served = serve_declared_observation(contract(*LADDER, budget=20), STATE, 1000)

    assert served.receipt.attempted_tiers == ["t0", "t1"]


def test_a_refusal_carries_no_payload():
    refused = serve_declared_observation(contract(*LADDER), STATE, 1).document()

    assert refused.pop("receipt").items() >= {"served_tier": None, "emitted_bytes": None}.items()
    assert refused == {"status": "refused", "reason": "no_declared_tier_fits_budget"}


@pytest.mark.parametrize(
    ("fields", "payload"),
    [
        (["a\\.b.*.x"], {"a.b": [{"x": 1}, {"x": 3}]}),
        (["a\\.b.1", "item.id.deeper"], {"a.b": [{"x": 3}]}),
        (["nowhere"], {}),
    ],
)
def test_paths_reach_into_lists_and_dotted_names(fields, payload):
    assert serve_declared_observation(contract((99, fields)), STATE).payload == payload


def test_a_payload_is_a_copy():
    serve_declared_observation(contract((99, ["a\\.b"])), STATE).payload["a.b"].clear()

    assert len(STATE["a.b"]) == 2


@pytest.mark.parametrize("budget", [0, -1, True, "9", 2**53])
def test_a_budget_is_a_positive_number(budget):
    with pytest.raises(Refusal, match="budget_tokens"):
        serve_declared_observation(contract(*LADDER), STATE, budget)


def test_only_what_a_served_tier_names_is_read_and_only_once():
    asked = []
    state = LazyMapping(["item", "costly"], lambda name: asked.append(name) or STATE[name])

    serve_declared_observation(contract((9, ["item.body", "absent"]), (9, ["item.id"])), state)

    assert (asked, len(state)) == (["item"], 2)
