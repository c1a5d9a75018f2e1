import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings, strategies as st
from jsonschema import Draft202012Validator

from pm_core import Refusal
from pm_digest import digest
from pm_episodes import (
    EpisodeOver,
    define_episode_specification,
    load_record,
    load_specification,
    open_pm_episode,
    play_actions,
    replay_episode,
    run_episode,
)
from pm_episodes.agent import MAX_ACTION_BYTES
from support.data import CORPUS


def act(name, **request):
    return {"action": name, "input": request}


NOTE = act("comment", id="signin", text="Same as login")
CANCEL = act("close", id="signin", reason="Repeats login", cancel=True)


@pytest.mark.parametrize("mode", ["benchmark", "evaluation", "training", "scale_transfer"])
def test_every_mode_runs_the_same_loop(edited, mode):
    session = open_pm_episode(edited({"mode": mode}))

    rows = session.observe().payload["reads"]["list"]["data"]["rows"]
    session.step(CANCEL)
    record = session.close()

    assert [row["id"] for row in rows] == ["login", "export", "signin"]
    assert record.verdict.outcome == "satisfied"
    kinds = ["reset", "observation", "action", "verdict", "close"]
    assert [(e.sequence, e.kind) for e in record.trajectory] == list(enumerate(kinds, 1))
    assert record.trajectory_digest == digest([entry.document() for entry in record.trajectory])


def test_a_briefing_has_the_task_and_valid_tools_and_no_answers(specification):
    briefing = open_pm_episode(specification).briefing()

    tools = {tool["name"]: tool for tool in briefing["tools"]}
    assert list(tools) == [*specification.actions, "observe", "finish"]
    for tool in tools.values():
        Draft202012Validator.check_schema(tool["input_schema"])
    Draft202012Validator(tools["close"]["input_schema"]).validate(CANCEL["input"])
    assert briefing["task"] == specification.task
    assert "signin" not in json.dumps(briefing)


def test_the_recipes_clock_governs_steps_and_only_writes_move_it(specification):
    session = open_pm_episode(specification)
    session.step(act("comment", id="ghost", text="Refused"))
    session.observe()
    session.step(act("close", id="export", reason="Done"))

    item = session.step(act("get", id="export")).output["data"]["item"]

    assert item["created_at"] == "2026-01-05T09:00:01.000000Z"
    assert item["updated_at"] == "2026-01-05T09:00:03.000000Z"


def nested(depth):
    return [nested(depth - 1)] if depth else []


@pytest.mark.parametrize(
    ("action", "code"),
    [
        (None, "malformed_action"),
        ("close it", "malformed_action"),
        ('"{}"', "malformed_action"),
        (b"{}", "malformed_action"),
        ({1: 2}, "malformed_action"),
        (act("get", id=float("nan")), "malformed_action"),
        (act("get", id=1e16), "malformed_action"),
        (act("get", id="\ud800"), "malformed_action"),
        (act("get", id=nested(300)), "malformed_action"),
        (act("get", id=nested(59)), "malformed_action"),
        (act("get", id=nested(58)), "invalid_input"),
        (act("comment", id="login", text="x" * MAX_ACTION_BYTES), "malformed_action"),
        ({"action": "get", "id": "login"}, "malformed_action"),
        ({"action": "get", "input": "login"}, "malformed_action"),
        ({"action": ["get"]}, "malformed_action"),
        (act("reopen", id="login"), "forbidden_action"),
        (act("close", id="login"), "invalid_input"),
        (act("observe", everything=True), "invalid_input"),
        (act("get", id="ghost"), "not_found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_action_is_recorded_counts_and_changes_nothing(specification, tmp_path, action, code):
    session, untouched = open_pm_episode(specification), open_pm_episode(specification)

    reply = session.step(action)

    assert (reply.ok, reply.output["refusal"]["code"], session.actions) == (False, code, 1)
    assert session.step(NOTE) == untouched.step(NOTE)
    session.close().save(tmp_path / "run.json")
    record = load_record(tmp_path / "run.json")
    assert record.steps[0].output == reply.output
    assert replay_episode(record) is None


def test_without_a_list_of_actions_only_the_trackers_are_offered(edited):
    session = open_pm_episode(edited({"actions": ...}))

    assert session.step(act("claim", id="login")).ok
    assert session.step(act("screen_next")).output["refusal"]["code"] == "forbidden_action"


def test_an_action_past_the_limit_is_not_taken_and_ends_the_episode(edited):
    session = open_pm_episode(edited({"limits.max_actions": 2}))
    session.step(NOTE), session.step(None)

    with pytest.raises(Refusal, match="limit_exceeded"):
        session.step(CANCEL)
    with pytest.raises(Refusal, match="episode_closed"):
        session.observe()

    record = session.close()
    assert (record.ending, record.verdict.outcome) == ("truncated", "violated")
    assert replay_episode(record) is None


def test_finishing_is_free(edited):
    record = play_actions(
        define_episode_specification(edited({"limits.max_actions": 2})),
        [NOTE, CANCEL, act("finish"), NOTE],
    )

    assert (record.ending, record.verdict.outcome, len(record.steps)) == (
        "finished",
        "satisfied",
        3,
    )


def test_observations_run_out_even_when_they_are_refused(specification):
    session = open_pm_episode(specification)

    served = [session.observe(budget).receipt.served_tier for budget in (1, 30, 10**6)]

    assert served == [None, "ids", "rows"]
    with pytest.raises(Refusal, match="max_observations"):
        session.observe()
    assert replay_episode(session.close()) is None


def test_a_policy_that_only_observes_still_runs_out(specification):
    def stare(agent):
        while True:
            agent.observe()

    record = run_episode(specification, stare)

    assert (record.ending, len(record.steps)) == ("truncated", 3 + 8 + 1)
    assert replay_episode(record) is None


def test_the_answer_to_an_action_is_within_the_observation_limit(edited):
    session = open_pm_episode(edited({"recipe.operations.0.input.body": "long " * 9000}))

    output = session.step(act("get", id="login")).output

    assert len(json.dumps(output, separators=(",", ":"), ensure_ascii=False).encode()) <= 4 * 800
    assert output["data"]["item"]["title"].startswith("Login")


def test_the_verdict_cannot_be_had_before_closing(specification):
    session = open_pm_episode(specification)
    session.step(CANCEL)

    assert session.step(act("finish")).output == {"finished": True}
    with pytest.raises(Refusal, match="episode_open"):
        session.score()
    assert session.close().verdict is session.score() is session.close().verdict


def test_a_fork_continues_as_its_origin_would_and_leaves_it_alone(specification):
    origin = open_pm_episode(specification)
    origin.step(NOTE)
    solved, spoiled = origin.fork(), origin.fork()

    solved.step(CANCEL), spoiled.step(specification.damaging[0])

    digests = [session.close().trajectory_digest for session in (origin, solved, spoiled)]
    scripts = [[NOTE], [NOTE, CANCEL], [NOTE, specification.damaging[0]]]
    assert digests == [play_actions(specification, s).trajectory_digest for s in scripts]
    assert len(set(digests)) == 3


def test_concurrent_sessions_share_nothing(specification):
    def play(number):
        return play_actions(specification, [NOTE] * (number % 4) + [CANCEL]).trajectory_digest

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(play, range(32))) == [play(n) for n in range(4)] * 8


def test_what_a_policy_does_to_its_objects_changes_no_record(specification):
    def meddle(agent):
        action = act("get", id="login")
        agent.step(action).output.clear()
        action.clear()
        agent.tools[0]["input_schema"].clear()

    record = run_episode(specification, meddle)

    assert record.steps == play_actions(specification, [act("get", id="login")]).steps
    assert open_pm_episode(specification).briefing()["tools"][0]["input_schema"]


def test_a_policy_may_be_async_and_pass_on_the_text_that_a_model_wrote(specification):
    async def play(agent):
        assert not agent.call("close", "{not json").ok
        assert agent.call("close", json.dumps(CANCEL["input"])).ok
        agent.finish()
        with pytest.raises(EpisodeOver):
            agent.finish()

    assert run_episode(specification, play).verdict.outcome == "satisfied"


def test_a_tier_can_show_recorded_state_as_it_changes(edited):
    fields = ["items.*.status", "items.signin.field:comments"]
    document = edited(
        {
            "actions": ...,
            "observable_fields": fields,
            "observation.tiers": [{"id": "all", "max_tokens": 99, "fields": fields}],
        }
    )
    session = open_pm_episode(document)
    session.step(act("create", id="new", title="New", status="draft"))
    session.step(act("update", id="signin", fields={"comments": "mine"}))

    items = session.observe().payload["items"]

    assert items["new"] == {"status": "draft"}
    assert items["signin"] == {"status": "open", "field:comments": "mine"}


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["login", "", "é😀"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
REQUESTS = st.dictionaries(st.sampled_from(["id", "text", "reason", "words", "limit", "op"]), JSON)
NAMES = st.sampled_from(["get", "comment", "close", "search", "list", "observe", "finish", "x"])
SAMPLE = load_specification(CORPUS / "episodes/close-the-duplicate.toml")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(JSON | st.fixed_dictionaries({"action": NAMES, "input": REQUESTS}), max_size=10))
def test_whatever_an_agent_sends_replays_from_its_file(tmp_path_factory, actions):
    path = tmp_path_factory.getbasetemp() / "any.json"
    record = play_actions(SAMPLE, actions)
    path.write_bytes(record.encoded())

    assert replay_episode(load_record(path)) is None
    assert b"action_failed" not in record.encoded()


def test_an_answer_over_the_limit_advises_no_option_that_an_agent_lacks(edited):
    small = {"limits.max_tokens_per_observation": 50, "observation.tiers.0": ...}
    session = open_pm_episode(edited(small))

    refusal = session.step(act("get", id="signin")).output["refusal"]

    assert refusal["code"] == "output_budget"
    assert "--budget" not in refusal["remedy"]


def test_a_declared_read_that_comes_to_be_refused_shows_its_refusal(edited, specification):
    cursor = open_pm_episode(specification).step(act("list", limit=1)).output["next_cursor"]
    changes = {"observation.reads.0.input": {"limit": 1, "cursor": cursor}}
    session = open_pm_episode(edited(changes | {"observation.tiers.0.fields": ["reads.list"]}))

    session.step(CANCEL)

    assert "`cursor`" in session.observe().payload["reads"]["list"]["refusal"]["remedy"]
