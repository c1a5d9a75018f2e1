"""Many episodes on any executor. Each is saved as it ends, so an interrupted run can resume."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import orjson

from pm_core.files import write_file
from pm_core.refusal import Conflict, Refusal, Unavailable, invalid, invalid_file
from pm_episodes.contracts.specification import (
    EpisodeSpecification,
    define_episode_specification,
    load_specification,
)
from pm_episodes.evaluation.executors import process_pool
from pm_episodes.evaluation.metrics import Summary, Trial, summarise
from pm_episodes.policies.isolation import Source
from pm_episodes.running import DEFAULT_TIMEOUT, check_timeout, policy_source, run_episode
from pm_episodes.tracker.world import KEPT
from pm_episodes.trajectory import load_record

MAX_TRIALS = 10_000
_IN_FLIGHT = 4096


class Evaluation(NamedTuple):
    """`resumed` of the `trials` were read from `out`, where an earlier run had saved them."""

    summary: Summary
    trials: list[Trial]
    resumed: int
    out: Path

    def file(self, trial: Trial) -> Path:
        return _file(self.out, trial.task, trial.number)


class _Job(NamedTuple):
    task: str
    number: int
    specification: bytes
    policy: str
    timeout: float


def load_tasks(folder: str | os.PathLike[str]) -> dict[str, EpisodeSpecification]:
    """Every `.json` and `.toml` specification in a folder, by its file's name."""
    path = Path(folder)
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    tasks = {}
    for file in files:
        if file == path or (file.suffix.lower() in (".json", ".toml") and file.name[0] != "."):
            if file.stem in tasks:
                raise invalid_file(file, "has the name of another task.", "Rename one of them.")
            tasks[file.stem] = load_specification(file)
    if not tasks:
        raise invalid_file(path, "holds no specification.", "Run `pm episode generate` first.")
    return tasks


def evaluate_policy(
    tasks: Mapping[str, EpisodeSpecification],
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

    Episodes that are already saved are kept, unless `restart`, or `retry_errors` and the policy
    had failed. The executor only schedules: it never runs the policy's own code.
    """
    source, folder = policy_source(policy), Path(out)
    check_timeout(timeout)
    if not 1 <= trials <= MAX_TRIALS:
        raise invalid("trials", f"must be from 1 to {MAX_TRIALS:,}.")
    if not tasks or any(not name or Path(name).name != name for name in tasks):
        raise invalid("tasks", "must be one or more, each named as a file could be.")
    done: list[Trial] = []
    jobs: list[_Job] = []
    for task, specification in tasks.items():
        encoded = orjson.dumps(specification.document())
        for number in range(1, trials + 1):
            saved = None if restart else _saved(folder, task, number, specification, source)
            if saved and not (retry_errors and saved.error):
                done.append(saved)
            else:
                jobs.append(_Job(task, number, encoded, policy, timeout))
    resumed = len(done)
    advance(resumed)
    folder.mkdir(parents=True, exist_ok=True)
    for job in jobs if restart else ():  # so that old and new are never mixed by a later resume
        _file(folder, job.task, job.number).unlink(missing_ok=True)
    with process_pool() if executor is None else nullcontext(executor) as scheduler:
        for trial, record in _as_completed(scheduler, jobs):
            write_file(_file(folder, trial.task, trial.number), record)
            done.append(trial)
            advance(1)
    done.sort(key=lambda trial: (trial.task, trial.number))
    return Evaluation(summarise(done), done, resumed, folder)


def _file(out: Path, task: str, number: int) -> Path:
    return out / f"{task}.{number}.json"


def _saved(
    out: Path, task: str, number: int, specification: EpisodeSpecification, policy: Source
) -> Trial | None:
    if not (path := _file(out, task, number)).exists():
        return None
    record = load_record(path)
    played = record.run and Source(record.run.policy, record.run.policy_digest)
    if played != policy or record.specification.document() != specification.document():
        changed = "task" if played == policy else "policy"
        raise Conflict(
            "evaluation_conflict",
            f"{path}: was saved for another version of the {changed}.",
            "Choose another --out, or add --restart to replace what is saved.",
            {"file": str(path)},
        )
    return Trial.of(task, number, record)


def _as_completed(executor: Executor, jobs: Sequence[_Job]) -> Iterator[tuple[Trial, bytes]]:
    finished: SimpleQueue[Future[tuple[Trial, bytes]]] = SimpleQueue()
    pending: set[Future[tuple[Trial, bytes]]] = set()
    waiting = list(reversed(jobs))
    try:
        while waiting or pending:
            if waiting and len(pending) < _IN_FLIGHT and finished.empty():
                future = executor.submit(_play, waiting.pop())
                pending.add(future)
                future.add_done_callback(finished.put)
            else:
                pending.remove(future := finished.get())
                yield future.result()
    except BrokenExecutor as error:
        raise Unavailable(
            "executor_broken",
            "A worker of the executor ended unexpectedly.",
            "Repeat the command; it resumes from the episodes that were saved.",
            retryable=True,
        ) from error
    finally:
        for future in pending:
            future.cancel()


def _play(job: _Job) -> tuple[Trial, bytes]:
    """What a worker runs."""
    try:
        specification = _defined(job.specification)
        record = run_episode(specification, job.policy, trial=job.number, timeout=job.timeout)
    except Refusal as refusal:
        if refusal.details.get("field") == "policy":
            raise
        message = f"{job.task}: {refusal.message}"
        raise type(refusal)(refusal.code, message, refusal.remedy, refusal.details) from None
    return Trial.of(job.task, job.number, record), record.encoded()


@lru_cache(maxsize=KEPT)
def _defined(encoded: bytes) -> EpisodeSpecification:
    """One object for all of a task's trials, so that its workspace is built once."""
    return define_episode_specification(orjson.loads(encoded))
