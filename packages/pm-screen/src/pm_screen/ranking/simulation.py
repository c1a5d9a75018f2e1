"""Replaying a finished review, to measure how much reading the ranking would have saved."""

import random
import time
from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from pm_core.refusal import invalid
from pm_core.result import Result
from pm_screen.ranking import fresh_for, require_extra
from pm_screen.records import Record
from pm_screen.records.fields import column_name
from pm_screen.records.votes import DECISIONS

if TYPE_CHECKING:
    from pm_screen.ranking.learner import Learner


class Simulation(Result):
    """The two starting records are left out of every figure but the first two."""

    scope: ClassVar[str] = "submitted_file"

    records: int
    relevant: int
    seed: int
    starting_records: list[str]
    read_for_95: int = Field(description="Records read when 95% of the relevant were found.")
    wss95: float = Field(description="The share of reading saved at 95% recall, less 0.05.")
    loss: float = Field(description="0 if all the relevant come first, 1 if they come last.")
    seconds: float


def simulate(records: Sequence[Record], label_column: str, seed: int) -> Simulation:
    """Shuffle the records, start from the first relevant and irrelevant ones, and read on."""
    require_extra()
    from pm_screen.ranking.learner import Learner

    started = time.perf_counter()
    shuffled = list(records)
    random.Random(seed).shuffle(shuffled)
    truth = _labels(shuffled, column_name(label_column))
    known = [truth.index(True), truth.index(False)]
    ranks = replay(Learner([(r.title, r.abstract) for r in shuffled]), truth, known)
    read, wss95, loss = measure(ranks, len(truth) - len(known))
    return Simulation(
        records=len(truth),
        relevant=sum(truth),
        seed=seed,
        starting_records=[shuffled[position].id for position in known],
        read_for_95=read,
        wss95=round(wss95, 4),
        loss=round(loss, 4),
        seconds=round(time.perf_counter() - started, 3),
    )


def replay(learner: "Learner", truth: Sequence[bool], known: Sequence[int]) -> list[int]:
    """How many records had been read at each relevant one, learning again as `next` does."""
    labels = [label if position in known else None for position, label in enumerate(truth)]
    left = sum(truth) - labels.count(True)
    ranks: list[int] = []
    read = 0
    while len(ranks) < left:
        for position in learner.order(labels)[: fresh_for(read + len(known))]:
            labels[position] = truth[position]
            read += 1
            if truth[position]:
                ranks.append(read)
    return ranks


def measure(ranks: Sequence[int], total: int) -> tuple[int, float, float]:
    """The reading needed for 95% recall, WSS@95, and the normalised area above the recall curve."""
    found = len(ranks)
    read = ranks[ceil(found * 95 / 100) - 1]
    return (
        read,
        0.95 - read / total,
        (sum(ranks) - found * (found + 1) / 2) / (found * (total - found)),
    )


def _labels(records: Sequence[Record], column: str) -> list[bool]:
    remedy = "Name a column that holds 1 or 0 (or include or exclude) for every record."
    decisions = [DECISIONS.get(record.extra.get(column, "").lower()) for record in records]
    if unlabelled := len(decisions) - decisions.count("include") - decisions.count("exclude"):
        raise invalid(
            "label_column",
            f"gives no label for {unlabelled:,} of the {len(records):,} records.",
            remedy,
        )
    if min(decisions.count("include"), decisions.count("exclude")) < 2:
        raise invalid("label_column", "needs two relevant and two irrelevant records.", remedy)
    return [decision == "include" for decision in decisions]
