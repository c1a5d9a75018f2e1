import json
import warnings

import pytest
from gymnasium.utils.env_checker import check_env

from pm_core import Refusal
from pm_episodes import define_episode_specification, generate_task, play_actions
from pm_episodes.gym import PmEpisodeEnv
from pm_episodes.tracker.world import KEPT, build_world


def reward(verdict):
    return 10 * verdict.score


def test_gymnasiums_own_check_passes_without_a_warning():
    env = PmEpisodeEnv([generate_task("triage", 0, index) for index in range(3)], reward)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env, skip_render_check=True)


def test_the_callers_reward_comes_once_at_the_end(specification):
    env = PmEpisodeEnv(specification, reward)
    first, info = env.reset(seed=1)
    note = {"action": "comment", "input": {"id": "signin", "text": "Déjà vu 😀" * 999}}
    actions = [note, {"action": "get", "input": {"id": "signin"}}, *specification.reference]
    texts = [json.dumps(action, ensure_ascii=False) for action in [*actions, {"action": "finish"}]]

    steps = [env.step(text) for text in texts]

    assert json.loads(first)["task"] == specification.task
    assert info["tools"][-1]["name"] == "finish"
    assert all(text in env.action_space for text in texts)
    assert all(step[0] in env.observation_space for step in steps)
    assert [step[1:4] for step in steps] == [(0, False, False)] * 3 + [(10, True, False)]
    assert steps[-1][4]["trajectory_digest"] == play_actions(specification, texts).trajectory_digest


def test_running_out_of_actions_truncates(specification):
    env = PmEpisodeEnv([generate_task("triage"), specification], reward)
    env.reset(options={"index": 1})

    endings = [env.step("?")[2:4] for _ in range(9)]

    assert endings == [(False, False)] * 8 + [(False, True)]
    with pytest.raises(Refusal, match="reset"):
        env.step("?")


def test_a_task_is_built_once_however_many_there_are(document):
    tasks = [define_episode_specification(document) for _ in range(KEPT + 1)]
    env, before = PmEpisodeEnv(tasks, reward), build_world.cache_info().misses

    for index in [*range(len(tasks))] * 2:
        env.reset(options={"index": index})
        assert env.step(tasks[index].reference[0])[4]["ok"]

    assert build_world.cache_info().misses - before == len(tasks)


def test_an_environment_needs_tasks_and_an_index_among_them(specification):
    with pytest.raises(Refusal, match="one or more"):
        PmEpisodeEnv([], reward)
    with pytest.raises(Refusal, match="from 0 to 0"):
        PmEpisodeEnv(specification, reward).reset(options={"index": 1})
