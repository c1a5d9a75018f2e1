"""What workers run: all that costs time in an evaluation.

Files reach a worker as bytes, so it needs no disk. It is given a path only to name in a refusal,
or to save in if it is on the caller's machine.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson

from pm_core.files import write_file
from pm_core.refusal import Conflict, Refusal
from pm_episodes.contracts.specification import (
    EpisodeSpecification,
    define_episode_specification,
    parse_specification,
)
from pm_episodes.evaluation.executors import UNINTERRUPTED
from pm_episodes.evaluation.metrics import Trial
from pm_episodes.policies.source import Source
from pm_episodes.running import run_named
from pm_episodes.tracker.world import KEPT
from pm_episodes.trajectory import parse_record


class Episode(NamedTuple):
    """One trial of one task, and the file in which it is saved."""

    task: str
    number: int
    specification: bytes
    policy: Source
    file: str


def encoded(specification: EpisodeSpecification) -> bytes:
    return orjson.dumps(specification.document())


def define_task(job: tuple[str, str, bytes]) -> tuple[str, bytes]:
    """Validate a task's file, given with its name and its path."""
    task, file, data = job
    return task, encoded(parse_specification(data, file))


def recall(job: tuple[Episode, bytes]) -> Trial:
    """The result in an episode's saved file, if that is of the same task and policy."""
    episode, data = job
    try:
        record = parse_record(data, episode.file)
    except Refusal as refusal:
        remedy = "Remove that file, and its episode is played again."
        raise Refusal(refusal.code, refusal.message, remedy, refusal.details) from None
    played = record.run and Source(record.run.policy, record.run.policy_digest)
    if played != episode.policy or encoded(record.specification) != episode.specification:
        changed = "task" if played == episode.policy else "policy"
        raise Conflict(
            "evaluation_conflict",
            f"{episode.file}: was saved for another version of the {changed}.",
            "Choose another --out, or add --restart to replace what is saved.",
            {"file": episode.file},
        )
    return Trial.of(episode.task, episode.number, record)


def play(episode: Episode, timeout: float) -> tuple[Trial, bytes]:
    """An episode's result, and the bytes of its file."""
    try:
        specification = _defined(episode.specification)
        record = run_named(specification, episode.policy, episode.number, timeout)
    except Refusal as refusal:
        if refusal.details.get("field") == "policy":
            raise
        message = f"{episode.task}: {refusal.message}"
        raise type(refusal)(refusal.code, message, refusal.remedy, refusal.details) from None
    return Trial.of(episode.task, episode.number, record), record.encoded()


def play_and_save(episode: Episode, timeout: float, caller_folder: Path) -> Trial:
    trial, data = play(episode, timeout)
    with UNINTERRUPTED:
        write_file(caller_folder / episode.file, data)
    return trial


@lru_cache(maxsize=KEPT)
def _defined(specification: bytes) -> EpisodeSpecification:
    """One object for all of a task's trials, so that its workspace is built once."""
    return define_episode_specification(orjson.loads(specification))
