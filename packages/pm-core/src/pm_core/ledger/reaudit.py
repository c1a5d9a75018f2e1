"""Auditing a long history again, at the cost of hashing what was audited before.

A `Mark` is kept outside the ledger, and is worth as much as the place where it is kept.
"""

import hashlib
import marshal
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from pm_core.ledger.audit import ITEM_ROW, Replay
from pm_core.ledger.provider import MAX_CHANGES
from pm_core.ledger.view import View


class Mark(NamedTuple):
    """A sound item: its latest event's number, a digest of its stored rows, and its own row."""

    seq: int
    rows: str
    item: Sequence[Any]


def mark_sound(view: View, item_id: str) -> Mark:
    """Mark an item that has passed its audit in this very view."""
    ((seq,),) = view.session.rows("SELECT max(seq) FROM events WHERE item = ?", (item_id,))
    return Mark(seq, _rows(view, item_id, seq), view.session.rows(ITEM_ROW, (item_id,))[0])


def sound_since(view: View, item_id: str, mark: Mark) -> bool:
    """Whether the item is as marked, but for a chain of sound events that only add parts.

    False is no finding: after a merge, an overwrite or an erasure, only a full audit can tell.
    """
    heads, count, created_at, updated_at, *rest = mark.item
    replay = Replay(view, item_id, known=heads.split())
    if _rows(view, item_id, mark.seq) != mark.rows or any(replay.after(mark.seq)) or replay.blanks:
        return False
    for _, event in replay.events:
        if " ".join(event.parents) != heads or event.erasures:
            return False
        heads, count, updated_at = event.digest, count + 1, max(updated_at, event.at)
    added = view.session.rows(
        "SELECT kind, key, change FROM parts WHERE item = ? AND change >= ?",
        (item_id, (mark.seq + 1) * MAX_CHANGES),
    )
    return (
        view.session.rows(ITEM_ROW, (item_id,)) == [(heads, count, created_at, updated_at, *rest)]
        and {(kind, key): change for kind, key, change in added} == replay.pointers
        and len(added) == sum(event.changes for _, event in replay.events)
    )


def _rows(view: View, item_id: str, seq: int) -> str:
    hashed = hashlib.sha256()
    for sql, bounds in (
        (
            "SELECT seq, digest, key_scope, op, opening, header FROM events"
            " WHERE item = ? AND seq <= ? ORDER BY seq",
            (seq,),
        ),
        (
            "SELECT c.id, c.kind, c.key, c.commitment, c.salt, c.data FROM events e JOIN changes c"
            f" ON c.id >= e.seq * {MAX_CHANGES} AND c.id < (e.seq + 1) * {MAX_CHANGES}"
            " WHERE e.item = ? AND e.seq <= ? ORDER BY e.seq, c.id",
            (seq,),
        ),
        (
            "SELECT kind, key, change FROM parts WHERE item = ? AND change < ? ORDER BY kind, key",
            ((seq + 1) * MAX_CHANGES,),
        ),
        ("SELECT kind, key, change FROM disputes WHERE item = ? ORDER BY 1, 2, 3", ()),
    ):
        rows = view.session.stream(sql, (item_id, *bounds))
        while some := list(islice(rows, 256)):
            # Version 2 has no back-references, so equal rows give equal bytes.
            hashed.update(marshal.dumps(some, 2))
        hashed.update(b"\0")
    return hashed.hexdigest()
