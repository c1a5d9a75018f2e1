"""Playing an episode again from its record, and finding the first byte that differs."""

from itertools import zip_longest
from typing import Any, NamedTuple

from pm_digest import digest, pointer
from pm_episodes.adapter import EpisodeRuntimeAdapter
from pm_episodes.contracts.paths import differences
from pm_episodes.running import play_actions
from pm_episodes.trajectory import EpisodeRecord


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
