"""Policies in child processes that are reused, so a crash or a hang costs only its own episode."""

import atexit
import os
import threading
from collections import defaultdict

from pm_core.refusal import Conflict
from pm_episodes.policies.process import PolicyProcess
from pm_episodes.policies.source import Source, policy_source
from pm_episodes.session import EpisodeSession
from pm_episodes.trajectory import PolicyError

_idle: defaultdict[Source, list[PolicyProcess]] = defaultdict(list)
_turn = threading.Lock()


def play_isolated(
    session: EpisodeSession, policy: Source, trial: int, timeout: float
) -> PolicyError | None:
    """Let a policy play in an idle child process, or in a new one."""
    process = _borrow(policy) or _start(policy, timeout)
    error = process.play(session, trial, timeout)
    with _turn:
        _idle[policy].append(process)
    return error


def _borrow(policy: Source) -> PolicyProcess | None:
    """Those of other policies are ended, so that a long-lived worker does not collect them."""
    with _turn:
        for other in _idle.keys() - {policy}:
            for process in _idle.pop(other):
                process.close()
        while _idle[policy]:
            if (process := _idle[policy].pop()).usable:
                return process
            process.close()
    return None


def _start(policy: Source, timeout: float) -> PolicyProcess:
    if policy_source(policy.name) != policy:
        raise Conflict(
            "evaluation_conflict",
            "policy: its file was edited during the evaluation, or differs between workers.",
            "Put it back and repeat the command, or add --restart to evaluate the new one.",
            {"field": "policy"},
        )
    return PolicyProcess(policy.name, timeout)


@atexit.register
def close_policy_processes() -> None:
    with _turn:
        while _idle:
            for process in _idle.popitem()[1]:
                process.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # they stay the parent's
