"""Whole episodes a second (reset, steps and verdict) in one warm process and in two."""

import json
import time
from functools import cache
from statistics import median

from pm_episodes import generate_task, run_episode
from pm_episodes.evaluation.executors import process_pool

BATCHES, EPISODES, ROUNDS = 16, 25, 9
task = cache(generate_task)


def play(_):
    for _ in range(EPISODES):
        assert run_episode(task("dependencies"), "reference").verdict.outcome == "satisfied"


def spin(_):
    """What this machine gives two processes that share nothing."""
    sum(range(2_000_000))


def rate(pool, work):
    started = time.perf_counter()
    list(pool.map(work, range(BATCHES)))
    return BATCHES * EPISODES / (time.perf_counter() - started)


if __name__ == "__main__":
    with process_pool(1) as one, process_pool(2) as two:
        _, *rounds = [
            [rate(pool, work) for work in (play, spin) for pool in (one, two)]
            for _ in range(ROUNDS + 1)
        ]
    print(json.dumps([median(rates) for rates in zip(*rounds, strict=True)]))
