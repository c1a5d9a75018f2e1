"""Playing a whole episode, with a list of actions or with a policy."""

from collections.abc import Iterable
from typing import Any

from pm_core.refusal import invalid
from pm_episodes.adapter import EpisodeRuntimeAdapter
from pm_episodes.agent import FINISH, Agent, Policy
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.policies.isolation import play_isolated
from pm_episodes.policies.source import NOOP, REFERENCE, Source, policy_source
from pm_episodes.session import open_pm_episode
from pm_episodes.trajectory import EpisodeRecord, Run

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
    if isinstance(policy, str):
        check_timeout(timeout)
        return run_named(specification, policy_source(policy), trial, timeout, adapter)
    with open_pm_episode(specification, adapter) as session:
        Agent(session.briefing(), session.reply, trial).follow(policy)
        return session.close()


def run_named(
    specification: EpisodeSpecification,
    policy: Source,
    trial: int,
    timeout: float,
    adapter: EpisodeRuntimeAdapter | None = None,
) -> EpisodeRecord:
    """Play with one version of a named policy, and record who played."""
    error = None
    if policy.name in (REFERENCE, NOOP):
        record = play_actions(specification, _script(specification, policy.name), adapter)
    else:
        with open_pm_episode(specification, adapter) as session:
            error = play_isolated(session, policy, trial, timeout)
            record = session.close()
    run = Run(policy=policy.name, policy_digest=policy.digest, trial=trial, error=error)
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
