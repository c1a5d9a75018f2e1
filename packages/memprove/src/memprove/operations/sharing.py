"""`memprove sync`: exchanging a Task's records, and nothing captured, through a folder."""

import os
from pathlib import Path

from memprove.problems import Problem
from memprove.quoting import numbers
from memprove.rules import checks
from memprove.store.items import fold, no_index
from memprove.store.visit import Visit
from pm_core.host import Host
from pm_core.result import Result
from pm_core.sync import exchange
from pm_digest import sha256

_BUNDLES_OF = sha256(b"memprove")[:32]
"""Ledgers are begun apart, with no set-up, so all mark their bundles alike."""


class Synced(Result):
    sent: int
    received: int
    new_claims: str
    """The numbers that this ledger gave to the claims that arrived for the Task."""
    waiting: list[str]
    """Bundles that depend on one which has not arrived."""


def sync(host: Host, folder: str | os.PathLike[str], *, task: str | None = None) -> Synced:
    """Take in the folder's Tasks, and give it one of ours: by default the current, if any."""
    shared, known = None, 0
    try:
        visit = Visit(host, task)
    except Problem:
        if task:
            raise
    else:
        with host.read() as view:
            before = visit.open(view).task
        checks.require_intact(before)
        shared, known = before.id, len(before.claims)
    done = exchange(
        host,
        Path(folder),
        index=no_index,
        items=lambda item: item == shared,
        tracker_id=_BUNDLES_OF,
        send=shared is not None,
    )
    with host.read() as view:
        total = len(fold(view, shared).claims) if shared else 0
    return Synced(
        owner_id=shared,
        sent=done.sent,
        received=done.received,
        new_claims=numbers(range(known + 1, total + 1)),
        waiting=list(done.waiting),
    )
