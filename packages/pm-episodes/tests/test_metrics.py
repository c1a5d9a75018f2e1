from pm_episodes import play_actions
from pm_episodes.evaluation.metrics import Trial, summarise
from pm_episodes.trajectory import PolicyError, Run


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


def test_a_summary_counts_each_kind_of_episode_apart():
    crash = PolicyError(kind="crash", message="")
    rows = [
        *(("a", "satisfied", "finished", None), ("a", "violated", "truncated", None)),
        *(("a", "error", "stopped", crash), ("b", "not_applicable", "finished", None)),
        *(("b", "error", "stopped", crash), ("b", "not_applicable", "finished", None)),
    ]
    trials = [Trial(task, n, *rest, n // 4, n // 5, "") for n, (task, *rest) in enumerate(rows)]

    assert summarise(trials).document() == {
        "tasks": 2,
        "episodes": 6,
        "satisfied": 1,
        "violated": 1,
        "not_applicable": 2,
        "truncated": 1,
        "policy_errors": {"exception": 0, "crash": 2, "timeout": 0},
        "success_rate": 0.333333,
        "success_rate_without_errors": 0.5,
        "pass_k": {"1": 0.333333, "2": 0, "3": 0},
        "mean_steps": 0.33,
        "mean_tokens": 0.17,
    }
    unjudged = summarise(trials[3:])
    assert (unjudged.success_rate, unjudged.pass_k) == (None, {})


def test_pass_k_is_given_for_a_short_list_of_k():
    trials = [Trial("a", n, "satisfied", "finished", None, 1, 1, "") for n in range(35)]

    assert list(map(int, summarise(trials).pass_k)) == [*range(1, 9), 16, 32, 35]


def test_a_trial_is_its_records_verdict_unless_the_policy_failed(specification):
    record = play_actions(specification, [{"action": "finish"}])
    crash = PolicyError(kind="crash", message="")
    crashed = record.model_copy(update={"run": Run(policy="mine:play", error=crash)})

    trial = Trial.of("task", 2, record)

    assert trial == ("task", 2, "violated", "finished", None, 1, 5, record.trajectory_digest)
    assert Trial.of("task", 2, crashed) == trial._replace(outcome="error", error=crash)
