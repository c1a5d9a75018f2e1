"""What a set of trials adds up to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import comb
from statistics import fmean
from typing import Literal, NamedTuple, Self

from pm_episodes.contracts.document import Document
from pm_episodes.trajectory import Ending, EpisodeRecord, PolicyError


class Trial(NamedTuple):
    """One episode of an evaluation. If the policy failed, that is its outcome."""

    task: str
    number: int
    outcome: Literal["satisfied", "violated", "not_applicable", "error"]
    ending: Ending
    error: PolicyError | None
    steps: int
    tokens: int
    trajectory_digest: str

    @classmethod
    def of(cls, task: str, number: int, record: EpisodeRecord) -> Self:
        error = record.run.error if record.run else None
        outcome = "error" if error else record.verdict.outcome
        steps, digest = len(record.steps), record.trajectory_digest
        return cls(task, number, outcome, record.ending, error, steps, record.tokens, digest)


class Summary(Document):
    """An error is never a success. `not_applicable` episodes are left out of every rate."""

    tasks: int
    episodes: int
    satisfied: int
    violated: int
    not_applicable: int
    truncated: int
    policy_errors: dict[str, int]
    success_rate: float | None
    success_rate_without_errors: float | None
    pass_k: dict[str, float]
    mean_steps: float
    mean_tokens: float


def pass_hat_k(successes: int, trials: int, k: int) -> float:
    """The chance that k of a task's trials, drawn without replacement, all succeeded."""
    return comb(successes, k) / comb(trials, k)


def successes(trials: Sequence[Trial]) -> dict[str, list[bool]]:
    """Whether each trial succeeded, for each task that has predicates to be judged by."""
    unjudged = {trial.task for trial in trials if trial.outcome == "not_applicable"}
    tasks: defaultdict[str, list[bool]] = defaultdict(list)
    for trial in trials:
        if trial.task not in unjudged:
            tasks[trial.task].append(trial.outcome == "satisfied")
    return tasks


def summarise(trials: Sequence[Trial]) -> Summary:
    outcomes = Counter(trial.outcome for trial in trials)
    errors = Counter(trial.error.kind for trial in trials if trial.error)
    tasks = successes(trials)
    most = min(map(len, tasks.values()), default=0)
    # Every k up to 8, and after that powers of two and the last, so the table stays short.
    ks = [k for k in range(1, most + 1) if k <= 8 or k == most or k.bit_count() == 1]
    won, judged = outcomes["satisfied"], outcomes["satisfied"] + outcomes["violated"]
    return Summary(
        tasks=len({trial.task for trial in trials}),
        episodes=len(trials),
        satisfied=won,
        violated=outcomes["violated"],
        not_applicable=outcomes["not_applicable"],
        truncated=sum(trial.ending == "truncated" for trial in trials),
        policy_errors={kind: errors[kind] for kind in ("exception", "crash", "timeout")},
        success_rate=_rate(won, sum(map(len, tasks.values()))),
        success_rate_without_errors=_rate(won, judged),
        pass_k={
            str(k): round(fmean(pass_hat_k(sum(t), len(t), k) for t in tasks.values()), 6)
            for k in ks
        },
        mean_steps=round(fmean(trial.steps for trial in trials), 2),
        mean_tokens=round(fmean(trial.tokens for trial in trials), 2),
    )


def _rate(part: int, whole: int) -> float | None:
    return round(part / whole, 6) if whole else None
