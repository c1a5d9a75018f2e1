"""Many episodes on any executor. Each is saved as it ends, so an interrupted run can resume.

This process only hands out work and adds up results. Every task and every saved episode is
checked before the first episode is played.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pm_core.files import read_bytes, write_file
from pm_core.refusal import invalid
from pm_episodes.contracts.specification import MAX_SPECIFICATION_BYTES, EpisodeSpecification
from pm_episodes.evaluation import work
from pm_episodes.evaluation.executors import process_pool, shares_disk, spread
from pm_episodes.evaluation.metrics import Summary, Trial, summarise
from pm_episodes.evaluation.work import Episode
from pm_episodes.folders import make_folder
from pm_episodes.policies.source import check_policy_name, policy_source
from pm_episodes.running import DEFAULT_TIMEOUT, check_timeout

MAX_TRIALS = 10_000
MAX_EPISODES = 1_000_000
_BATCH = 16
"""How many files a worker checks at a time. One alone costs less than sending it does."""

Tasks = Mapping[str, EpisodeSpecification | Path]


class Evaluation(NamedTuple):
    """`resumed` of the `trials` were read from `out`, where an earlier run had saved them."""

    summary: Summary
    trials: list[Trial]
    resumed: int
    out: Path

    def file(self, trial: Trial) -> Path:
        return _file(self.out, trial.task, trial.number)


def evaluate_policy(
    tasks: Tasks,
    policy: str,
    out: str | os.PathLike[str],
    *,
    trials: int = 1,
    executor: Executor | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    restart: bool = False,
    retry_errors: bool = False,
    advance: Callable[[int], object] = lambda _: None,
) -> Evaluation:
    """Play each task `trials` times, and save each episode as `out/<task>.<trial>.json`.

    A task is a specification or the `Path` of one. Episodes that are already saved are kept,
    unless `restart`, or `retry_errors` and the policy had failed. The executor only schedules:
    it never runs the policy's own code.
    """
    _check(tasks, policy, trials, timeout)
    folder = Path(out)
    with process_pool() if executor is None else nullcontext(executor) as workers:
        specifications = _define(workers, tasks)
        [source] = spread(workers, policy_source, [policy])  # only a worker need have its file
        episodes = [
            Episode(task, number, specifications[task], source, str(_file(folder, task, number)))
            for task in tasks
            for number in range(1, trials + 1)
        ]
        make_folder(folder)
        if restart:
            _remove_saved(folder, tasks)
        done = [trial for trial in _recall(workers, episodes) if not (retry_errors and trial.error)]
        kept = {(trial.task, trial.number) for trial in done}
        advance(len(kept))
        missing = (each for each in episodes if (each.task, each.number) not in kept)
        for trial in _play(workers, missing, timeout, folder):
            done.append(trial)
            advance(1)
    done.sort(key=lambda trial: (trial.task, trial.number))
    return Evaluation(summarise(done), done, len(kept), folder)


def _check(tasks: Tasks, policy: str, trials: int, timeout: float) -> None:
    check_policy_name(policy)
    check_timeout(timeout)
    names = tasks.keys() if isinstance(tasks, Mapping) else ()
    if not names or any(not name or Path(name).name != name for name in names):
        raise invalid("tasks", "must map one or more names, each fit for a file, to tasks.")
    if not 1 <= trials <= MAX_TRIALS:
        raise invalid("trials", f"must be from 1 to {MAX_TRIALS:,}.")
    if len(tasks) * trials > MAX_EPISODES:
        problem = f"with these tasks, that is over {MAX_EPISODES:,} episodes."
        raise invalid("trials", problem, "Ask for fewer, or divide the tasks among folders.")


def _file(out: Path, task: str, number: int) -> Path:
    return out / f"{task}.{number}.json"


def _define(workers: Executor, tasks: Tasks) -> dict[str, bytes]:
    files = (
        (name, str(task), read_bytes(task, MAX_SPECIFICATION_BYTES))
        for name, task in tasks.items()
        if isinstance(task, Path)
    )
    given = {name: work.encoded(task) for name, task in tasks.items() if not isinstance(task, Path)}
    return given | dict(spread(workers, work.define_task, files, _BATCH))


def _remove_saved(folder: Path, tasks: Tasks) -> None:
    """Later trials go too, or a later resume could mix them with the new ones."""
    for file in folder.iterdir():
        if (named := re.fullmatch(r"(.+)\.[0-9]+\.json", file.name)) and named[1] in tasks:
            file.unlink()


def _recall(workers: Executor, episodes: Iterable[Episode]) -> Iterator[Trial]:
    saved = ((each, read_bytes(Path(each.file))) for each in episodes if os.path.exists(each.file))
    return spread(workers, work.recall, saved, _BATCH)


def _play(
    workers: Executor, episodes: Iterable[Episode], timeout: float, folder: Path
) -> Iterator[Trial]:
    if shares_disk(workers):
        play = partial(work.play_and_save, timeout=timeout, caller_folder=Path.cwd())
        yield from spread(workers, play, episodes)
        return
    for trial, data in spread(workers, partial(work.play, timeout=timeout), episodes):
        write_file(_file(folder, trial.task, trial.number), data)
        yield trial
