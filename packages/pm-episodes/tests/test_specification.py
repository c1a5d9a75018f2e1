import pytest

from pm_core import Refusal
from pm_episodes import (
    check_specification,
    define_episode_specification,
    load_record,
    open_pm_episode,
    play_actions,
    replay_episode,
)

ALL = {"operator": "all", "predicate_ids": ["canceled"]}


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"id": "  "}, "id"),
        ({"version": 0}, "version"),
        ({"schema": "pm.agent-episode/v2"}, "schema"),
        ({"mode": "play"}, "mode"),
        ({"task": ...}, "task"),
        ({"task_item_ids": []}, "task_item_ids"),
        ({"actions": ["close", "close"]}, "actions.1"),
        ({"actions": ["get"]}, "reference.0.action"),
        ({"reference": [{"action": "finish"}]}, "reference.0"),
        ({"reference": ...}, "damaging"),
        ({"limits.max_actions": 1}, "limits.max_actions"),
        ({"limits.max_observations": 0}, "limits.max_observations"),
        ({"observable_fields": ["reads.list", "items"]}, "withheld_fields.0"),
        ({"observable_fields": ["reads.list", "items.a.original.b"]}, "withheld_fields.0"),
        ({"withheld_fields": ["items..a"]}, "withheld_fields.0"),
        ({"observation.tiers.1.fields": ["reads"]}, "observation.tiers.1.fields.0"),
        ({"observation.tiers.1.fields": ["reads.list"] * 2}, "observation.tiers.1.fields.1"),
        ({"observation.tiers.1.id": "rows"}, "observation.tiers.1.id"),
        ({"observation.tiers.1.max_tokens": 401}, "observation.tiers.1.max_tokens"),
        (
            {"observation.calibration.samples": [1]},
            "observation.calibration.expected_emitted_bytes",
        ),
        (
            {
                "observation.corpus_dependence": {"kind": "independent"},
                "observation.tiers.0.fields": ["items.*.title"],
            },
            "observation.corpus_dependence",
        ),
        ({"verdict.predicates.1.id": "canceled"}, "verdict.predicates.1.id"),
        ({"verdict.predicates.1.id": ...}, "verdict.predicates.1.id"),
        ({"verdict.predicates.1.expected": 1}, "verdict.predicates.1.compare.expected"),
        ({"verdict.predicates.0.path": "items.*"}, "verdict.predicates.0.field_equals.path"),
        ({"verdict.predicates.0.expected": {1}}, "verdict.predicates.0.field_equals.expected"),
        ({"verdict.composition": ALL}, "verdict.composition.predicate_ids"),
        ({"recipe.clock": "2026-01-05T09:00:00"}, "recipe.clock"),
        ({"recipe.clock": "Monday"}, "recipe.clock"),
        ({"recipe.clock": "1970-01-01T00:00:00+05:00"}, "recipe.clock"),
        ({"recipe.clock": "3000-01-01T00:00:00Z"}, "recipe.clock"),
        ({"verdict.predicates.0.expected": 1e16}, "verdict.predicates.0.field_equals.expected"),
    ],
)
def test_a_contradiction_refuses_at_definition_and_names_its_field(edited, changes, field):
    with pytest.raises(Refusal) as refused:
        define_episode_specification(edited(changes))

    assert refused.value.details["field"] == field
    assert refused.value.message.startswith(f"{field}: ")


GHOST = {"action": "update", "input": {"id": "ghost", "fields": {"original": "x"}}}


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"task_item_ids": ["ghost"]}, "task_item_ids.0"),
        ({"actions": ["close", "fly"]}, "actions.1"),
        ({"recipe.operations.1.action": "fly"}, "recipe.operations.1.action"),
        ({"recipe.operations.1.input.id": "login"}, "recipe.operations.1"),
        ({"recipe.operations.1": GHOST}, "recipe.operations.1"),
        ({"withheld_fields": ["items.*.orignal"]}, "withheld_fields.0"),
        ({"withheld_fields": ["items.login.status"]}, "withheld_fields.0"),
        ({"observation.reads.0.command": "close"}, "observation.reads.0.command"),
        ({"observation.reads.0.command": "fly"}, "observation.reads.0.command"),
        ({"observation.reads.0.input": {"limit": 0}}, "observation.reads.0"),
        ({"observation.reads.0.budget_tokens": 9}, "observation.reads.0.budget_tokens"),
        ({"observation.corpus_dependence.maximum": 2}, "observation.corpus_dependence.maximum"),
        (
            {"observation.corpus_dependence.dimension": "things"},
            "observation.corpus_dependence.dimension",
        ),
    ],
)
def test_what_the_workspace_contradicts_refuses_at_opening(edited, changes, field):
    with pytest.raises(Refusal) as refused:
        open_pm_episode(edited(changes))

    assert refused.value.details["field"] == field


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"reference.0.input.id": "ghost"}, "reference.0"),
        ({"reference.0.input.cancel": False}, "reference"),
        ({"damaging.0.input.id": "ghost"}, "damaging.0"),
        ({"verdict.predicates.0": ..., "verdict.predicates.00": ...}, "verdict"),
        ({"limits.max_tokens_per_observation": 5}, "observation.tiers"),
        ({"observation.tiers.0.max_tokens": 50}, "observation.calibration"),
    ],
)
def test_a_task_that_is_not_what_it_claims_fails_its_check(edited, changes, field):
    with pytest.raises(Refusal, match="check_failed") as refused:
        check_specification(define_episode_specification(edited(changes)))

    assert refused.value.details["field"] == field


def test_a_check_names_fields_that_no_observation_held(edited):
    fields = ["reads.list.data.rows", "reads.list.data.rwos"]
    document = edited({"observation.tiers.0.fields": fields})

    assert check_specification(define_episode_specification(document)).unseen_fields == fields[1:]


def test_a_definition_is_a_frozen_copy_that_round_trips(document, specification):
    written = specification.document()
    document["recipe"]["operations"][0]["input"]["title"] = "Changed afterwards"

    assert specification.document() == written
    assert define_episode_specification(written) == specification
    with pytest.raises(ValueError, match="frozen"):
        specification.limits.max_actions = 99


def test_the_deepest_specification_replays_from_its_file_and_a_deeper_one_refuses(edited, tmp_path):
    def nested(levels):
        predicate = {"kind": "field_present", "path": "items"}
        for _ in range(levels):
            predicate = {"id": "deep", "kind": "every", "path": "$.items", "where": predicate}
        return define_episode_specification(edited({"verdict.predicates": [predicate]}))

    play_actions(nested(44), []).save(tmp_path / "run.json")

    assert replay_episode(load_record(tmp_path / "run.json")) is None
    with pytest.raises(Refusal, match="more than 48 deep"):
        nested(45)
