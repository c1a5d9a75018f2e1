import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from pm_core import Refusal
from pm_episodes import evaluate_policy, generate_task, load_record, replay_episode, run_episode
from pm_episodes.evaluation.executors import process_pool
from pm_episodes.evaluation.metrics import Trial, summarise
from pm_episodes.policies.isolation import close_policy_processes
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


def test_pass_k_is_the_chance_that_k_trials_all_succeed():
    outcomes = {"a": "ssss", "b": "ssvv", "c": "nnnn"}
    names = {"s": "satisfied", "v": "violated", "n": "not_applicable"}
    trials = [
        Trial(task, n, names[letter], "finished", None, n, 10, "")
        for task, letters in outcomes.items()
        for n, letter in enumerate(letters)
    ]

    summary = summarise(trials)

    assert summary.pass_k == {"1": 0.75, "2": round((1 + 1 / 6) / 2, 6), "3": 0.5, "4": 0.5}
    assert (summary.success_rate, summary.mean_steps, summary.tasks) == (0.75, 1.5, 3)


def test_processes_and_a_cluster_on_loopback_give_the_same_digests(pm, tmp_path, specification):
    tasks = {name: generate_task(name) for name in ("triage", "dependencies", "resume")}
    local = evaluate_policy(tasks, "reference", "local", trials=2)
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/task.json").write_text(specification.model_dump_json())

    with loopback_cluster(1) as client:
        remote = evaluate_policy(
            tasks, "reference", "far", trials=2, executor=client.get_executor()
        )
        options = ("--policy", "mine:erratic", "--trials", 3)
        erratic = pm("eval", "tasks", *options, "--scheduler", client.scheduler.address)["data"]
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in family for each in process.net_connections()]

    assert remote.trials == local.trials
    assert (erratic["satisfied"], erratic["policy_errors"]["crash"]) == (2, 1)
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
