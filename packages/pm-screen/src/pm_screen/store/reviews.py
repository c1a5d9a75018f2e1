"""Finding a review's screenings.

A *review* is a line of screenings under one name: `review`, then `review:2`, `review:3`. The
name means the latest, and `review:1` means the first.
"""

from collections.abc import Iterator
from itertools import count

from pm_core.ledger import View
from pm_core.refusal import NotFound, invalid
from pm_core.tracker.owned import load_owned
from pm_digest import digest
from pm_screen.model.stored import Stage
from pm_screen.store.screening import PACKAGE, Screening


def successor_ids(review: str) -> Iterator[str]:
    """A name too long to take a number is shortened, and kept apart from others by its digest."""
    stem = review if len(review) <= 90 else f"{review[:77]}-{digest(review)[:12]}"
    return (f"{stem}:{number}" for number in count(2))


def generations(view: View, review: str) -> list[Screening]:
    """A review's screenings, oldest first. A write that calls this is guarded against a new one."""
    first, later, names = load_owned(view, review, PACKAGE), [], successor_ids(review)
    while item := view.find(next(names)):
        if item.fields.get("review") == review and item.fields.get("package") == PACKAGE:
            later.append(Screening(view, item))
    return [Screening(view, first, first_of_several=bool(later)), *later]


def open_screening(view: View, name: str, field: str = "id") -> Screening:
    """The screening that a name means."""
    if view.find(name):
        return generations(view, name)[-1]
    if name.endswith(":1") and view.find(name[:-2]):
        return generations(view, name[:-2])[0]
    raise NotFound(
        "not_found",
        f"{field}: no screening has that id.",
        "`pm list --all --type Screening` lists them.",
        {"field": field},
    )


def history_of(screening: Screening) -> list[Screening]:
    """The screenings of its review up to and including this one."""
    line = generations(screening.view, screening.review)
    return line[: [each.id for each in line].index(screening.id) + 1]


def all_at(screening: Screening, stage: Stage) -> Iterator[Screening]:
    """Those of them at a stage, the latest first."""
    return (each for each in reversed(history_of(screening)) if each.head["stage"] == stage)


def latest(screening: Screening, stage: Stage) -> Screening | None:
    return next(all_at(screening, stage), None)


def at_stage(screening: Screening, stage: Stage) -> Screening:
    """The latest at a stage, or a refusal. Every review begins at titles and abstracts."""
    if found := latest(screening, stage):
        return found
    remedy = f"Run `pm screen advance {screening.review} --op KEY` first."
    raise invalid("stage", "the review has not reached it.", remedy)
