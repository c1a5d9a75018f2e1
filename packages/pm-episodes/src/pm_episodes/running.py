"""Playing a whole episode: with a list of actions, with a policy, or again from its record."""

import re
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from pm_core.refusal import invalid
from pm_digest import digest, pointer, sha256
from pm_episodes.adapter import EpisodeRuntimeAdapter
from pm_episodes.agent import FINISH, Agent, Policy
from pm_episodes.contracts.paths import differences
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.policies.isolation import Source, play_isolated
from pm_episodes.session import open_pm_episode
from pm_episodes.trajectory import EpisodeRecord, Run

REFERENCE, NOOP = "reference", "noop"
DEFAULT_TIMEOUT = 600.0
MAX_TIMEOUT = 30 * 86_400.0


def play_actions(
    specification: EpisodeSpecification,
    actions: Iterable[object],
    adapter: EpisodeRuntimeAdapter | None = None,
) -> EpisodeRecord:
    """Take these actions until they or the episode end, and close it."""
    with open_pm_episode(specification, adapter) as session:
        for action in actions:
            if session.reply(action).done:
                break
        return session.close()


def run_episode(
    specification: EpisodeSpecification,
    policy: Policy | str,
    adapter: EpisodeRuntimeAdapter | None = None,
    *,
    trial: int = 1,
    timeout: float = DEFAULT_TIMEOUT,
) -> EpisodeRecord:
    """Play with `reference`, `noop`, `module:function` or a function.

    A named function runs in a child process under the deadline, and its errors are recorded.
    A function that is passed runs here, and its exceptions are the caller's.
    """
    if not isinstance(policy, str):
        with open_pm_episode(specification, adapter) as session:
            Agent(session.briefing(), session.reply, trial).follow(policy)
            return session.close()
    source, error = policy_source(policy), None
    check_timeout(timeout)
    if policy in (REFERENCE, NOOP):
        record = play_actions(specification, _script(specification, policy), adapter)
    else:
        with open_pm_episode(specification, adapter) as session:
            error = play_isolated(session, source, trial, timeout)
            record = session.close()
    run = Run(policy=policy, policy_digest=source.digest, trial=trial, error=error)
    return record.model_copy(update={"run": run})


def _script(specification: EpisodeSpecification, policy: str) -> list[Any]:
    actions = () if policy == NOOP else specification.reference
    if actions is None:
        raise invalid(
            "reference", "the specification has none.", "Add one, or name another policy."
        )
    return [*actions, {"action": FINISH, "input": {}}]


def check_timeout(timeout: float) -> None:
    if not 0 < timeout <= MAX_TIMEOUT:
        raise invalid("timeout", f"must be above 0 and at most {MAX_TIMEOUT:,.0f} seconds.")


def policy_source(policy: str) -> Source:
    """A policy's name with the digest of its module's file, found without importing it."""
    if policy in (REFERENCE, NOOP):
        return Source(policy, None)
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*:\w+(\.\w+)*", policy) or ".py:" in policy:
        problem = "must be reference, noop or module:function."
        raise invalid("policy", problem, "For `play` in agents/mine.py, write agents.mine:play.")
    folders, origin = [str(Path.cwd()), *sys.path], None
    for name in policy.partition(":")[0].split("."):
        found = PathFinder.find_spec(name, folders)
        if found is None:
            return Source(policy, None)
        folders, origin = list(found.submodule_search_locations or ()), found.origin
    readable = origin is not None and Path(origin).is_file()
    return Source(policy, sha256(Path(str(origin)).read_bytes()) if readable else None)


class Divergence(NamedTuple):
    """The first entry in which a replay differs from its record, and where in that entry.

    `sequence` is None if every entry agrees, but the record's summary does not follow from them.
    """

    sequence: int | None
    kind: str
    pointer: str


def replay_episode(
    record: EpisodeRecord, adapter: EpisodeRuntimeAdapter | None = None
) -> Divergence | None:
    """Take a record's actions again. None means that every byte came out the same."""
    again = play_actions(record.specification, (entry.action for entry in record.steps), adapter)
    for sequence, (old, new) in enumerate(zip_longest(record.trajectory, again.trajectory), 1):
        if old is None or new is None:
            return Divergence(sequence, (old or new).kind, "")
        if place := _first_difference(old.document(), new.document()):
            return Divergence(sequence, old.kind, place)
    summary = {"trajectory_digest", "ending", "verdict"}
    place = _first_difference(
        *(r.model_dump(mode="json", include=summary) for r in (record, again))
    )
    return Divergence(None, "summary", place) if place else None


def _first_difference(old: dict[str, Any], new: dict[str, Any]) -> str:
    return "" if digest(old) == digest(new) else pointer(*next(differences(old, new)))
