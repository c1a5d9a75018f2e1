import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from pm_core import Refusal
from pm_digest import sha256
from pm_episodes import (
    define_episode_specification,
    evaluate_policy,
    generate_task,
    load_record,
    load_tasks,
    replay_episode,
    run_episode,
)
from pm_episodes.evaluation.executors import process_pool
from pm_episodes.policies.isolation import close_policy_processes
from pm_episodes.policies.source import policy_source
from pm_episodes.running import run_named
from support.episodes import POLICIES, loopback_cluster


@pytest.fixture(autouse=True)
def policies(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(POLICIES)
    monkeypatch.chdir(tmp_path)
    yield
    close_policy_processes()


@pytest.fixture
def evaluate(specification):
    def run(policy, **options):
        with ThreadPoolExecutor(1) as thread:
            options = {"out": "out", "executor": thread, **options}
            return evaluate_policy({"task": specification}, policy, **options)

    return run


def test_a_crash_a_hang_or_an_exception_costs_only_its_own_episode(evaluate):
    evaluation = evaluate("mine:erratic", trials=8, timeout=2)

    kinds = [trial.error.kind if trial.error else trial.outcome for trial in evaluation.trials]
    assert kinds == [
        *("satisfied", "crash", "satisfied", "timeout"),
        *("satisfied", "exception", "violated", "crash"),
    ]
    summary = evaluation.summary
    assert summary.policy_errors == {"exception": 1, "crash": 2, "timeout": 1}
    assert (summary.success_rate, summary.success_rate_without_errors) == (3 / 8, 3 / 4)
    for trial in evaluation.trials:
        record = load_record(evaluation.file(trial))
        assert record.steps[0].kind == "observation"
        assert replay_episode(record) is None


def test_a_policys_process_is_reused_and_is_not_the_executors(evaluate):
    evaluation = evaluate("mine:sign", trials=3)

    records = [load_record(evaluation.file(trial)) for trial in evaluation.trials]
    [signer] = {int(record.steps[0].action["input"]["text"]) for record in records}
    assert signer != os.getpid()


def test_what_a_hung_policy_started_is_ended_with_it(specification):
    record = run_episode(specification, "mine:spawn", timeout=2)

    pid = int(record.steps[0].action["input"]["text"])
    for _ in range(100):
        if not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
            break
        time.sleep(0.05)
    else:
        pytest.fail("it is still running")


def test_a_policy_plays_alike_here_and_in_a_child(specification):
    functions = {}
    exec(POLICIES, functions)

    here = run_episode(specification, functions["sloppy"])

    there = run_episode(specification, "mine:sloppy")
    assert (there.trajectory_digest, there.run.error) == (here.trajectory_digest, None)


def test_only_what_is_missing_is_played_again(evaluate, tmp_path):
    first = evaluate("mine:solve", trials=3)
    (tmp_path / "out/task.2.json").unlink()
    progress = []

    second = evaluate("mine:solve", trials=3, advance=progress.append)

    assert (second.resumed, progress) == (2, [2, 1])
    assert second.trials == first.trials


def test_results_of_an_edited_policy_are_never_taken_for_its_own(evaluate, tmp_path):
    evaluate("mine:solve")
    (tmp_path / "mine.py").write_text("def solve(agent): pass")

    with pytest.raises(Refusal, match="another version of the policy"):
        evaluate("mine:solve")
    assert evaluate("mine:solve", restart=True).summary.violated == 1


def test_errors_are_played_again_only_on_request(evaluate, tmp_path):
    assert evaluate("mine:needy").summary.satisfied == 0
    (tmp_path / "ready").touch()

    assert evaluate("mine:needy").summary.satisfied == 0
    assert evaluate("mine:needy", retry_errors=True).summary.satisfied == 1


@pytest.mark.parametrize(
    "policy", ["mine", "mine.py:solve", "absent:play", "mine:absent", "mine:os"]
)
def test_a_policy_that_cannot_be_loaded_refuses_and_is_no_result(evaluate, tmp_path, policy):
    with pytest.raises(Refusal) as refused:
        evaluate(policy)

    assert refused.value.details["field"] == "policy"
    assert not list(tmp_path.glob("out/*"))


def test_a_lost_worker_is_the_machines_fault_and_not_the_policys(evaluate):
    with process_pool(1) as pool, pytest.raises(Refusal, match="executor_broken"):
        pool.submit(os._exit, 1)
        evaluate("noop", executor=pool)


def test_a_cluster_that_shares_no_folder_gives_the_same_digests_and_resumes(
    pm, tmp_path, tmp_path_factory, monkeypatch, specification
):
    tasks = {name: generate_task(name) for name in ("triage", "dependencies", "resume")}
    local = evaluate_policy(tasks, "reference", "local", trials=2)
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/task.json").write_text(specification.model_dump_json())

    with loopback_cluster(1) as client:
        remote = evaluate_policy(
            tasks, "reference", "far", trials=2, executor=client.get_executor()
        )
        # From here on the workers have the policy, and this process has the tasks and results.
        (tmp_path / "tasks").rename((caller := tmp_path_factory.mktemp("caller")) / "tasks")
        monkeypatch.chdir(caller)
        options = ("--policy", "mine:erratic", "--trials", 3)
        erratic, again = (
            pm("eval", "tasks", *options, "--scheduler", client.scheduler.address)["data"]
            for _ in "12"
        )
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in family for each in process.net_connections()]

    assert remote.trials == local.trials
    assert (erratic["satisfied"], erratic["policy_errors"]["crash"]) == (2, 1)
    assert again == erratic | {"resumed": 3}
    assert not (tmp_path / "tasks").exists()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_crash_is_seen_at_once_though_a_forked_helper_holds_the_pipe(specification):
    error = run_episode(specification, "mine:abandon", timeout=60).run.error

    assert (error.kind, error.message) == ("crash", "Its process ended with status 3.")


def test_an_exception_names_the_policys_own_line_and_is_short_and_masked(specification):
    record = run_episode(specification, "mine:shout")

    assert record.steps[0].output["refusal"]["code"] == "malformed_action"
    assert record.run.error.message.startswith("ValueError (mine.py, line ")
    assert "[credential]" in record.run.error.message
    assert len(record.run.error.message) < 600


def test_an_agent_that_was_kept_cannot_act_in_a_later_episode(evaluate):
    evaluation = evaluate("mine:straggle", trials=2)

    assert [(trial.steps, trial.error) for trial in evaluation.trials] == [(0, None)] * 2


def test_running_out_inside_a_task_group_is_no_error(specification):
    record = run_episode(specification, "mine:gather")

    assert (record.ending, record.run.error) == ("truncated", None)


def test_what_a_policy_has_not_flushed_is_kept_when_its_process_is_done(specification, tmp_path):
    run_episode(specification, "mine:diarise")

    close_policy_processes()

    assert (tmp_path / "diary").read_text() == "not flushed"


def test_one_evaluation_never_mixes_two_versions_of_a_policy(specification, tmp_path):
    source = policy_source("mine:erratic")
    run_named(specification, source, 1, 60)
    (tmp_path / "mine.py").write_text("def erratic(agent): pass")

    assert run_named(specification, source, 1, 60).verdict.outcome == "satisfied"
    assert run_named(specification, source, 2, 60).run.error.kind == "crash"
    with pytest.raises(Refusal, match="edited during"):
        run_named(specification, source, 3, 60)


def test_a_policy_in_a_package_is_known_by_its_own_file(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/one.py").write_bytes(b"play = print")

    assert policy_source("agents.one:play").digest == sha256(b"play = print")
    assert policy_source("agents:play").digest is None


def test_a_restart_leaves_no_later_trial_of_the_earlier_run(evaluate, tmp_path):
    evaluate("noop", trials=3)
    (tmp_path / "out/other.1.json").touch()

    evaluate("noop", restart=True)

    assert sorted(os.listdir("out")) == ["other.1.json", "task.1.json"]


def test_a_task_that_changed_only_from_one_to_true_is_another_task(edited):
    with ThreadPoolExecutor(1) as thread, pytest.raises(Refusal, match="version of the task"):
        for expected in (1, True):
            task = define_episode_specification(edited({"verdict.predicates.0.expected": expected}))
            evaluate_policy({"task": task}, "noop", "out", executor=thread)


def test_the_remedy_for_a_damaged_saved_episode_works(evaluate, tmp_path):
    first, saved = evaluate("noop", trials=2), tmp_path / "out/task.2.json"
    saved.write_bytes(saved.read_bytes()[:99])

    with pytest.raises(Refusal, match=r"task\.2\.json.*Remove that file"):
        evaluate("noop", trials=2)
    saved.unlink()

    assert evaluate("noop", trials=2).trials == first.trials


def test_every_task_is_checked_before_any_is_played(specification, tmp_path):
    (tmp_path / "z.json").write_text("{}")
    tasks = {"a": specification, "z": Path("z.json")}

    with ThreadPoolExecutor(1) as thread, pytest.raises(Refusal, match=r"z\.json: id"):
        evaluate_policy(tasks, "noop", "out", executor=thread)

    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("names", [[], [""], ["../a"]])
def test_a_task_is_never_saved_outside_its_folder(specification, names):
    with pytest.raises(Refusal, match="tasks"):
        evaluate_policy(dict.fromkeys(names, specification), "noop", "out")


def test_a_folders_tasks_are_its_json_and_toml_files(specification, tmp_path):
    for name in ("b.JSON", "a.json", ".hidden.json"):
        (tmp_path / name).write_text(specification.model_dump_json())

    assert list(load_tasks(tmp_path).items()) == [("a", specification), ("b", specification)]
