"""Checking a specification against its own workspace: its cost, and that its task is a real one."""

from statistics import fmean
from typing import Any

from pm_core.refusal import Refusal
from pm_episodes.contracts.document import Document
from pm_episodes.contracts.observation import (
    Calibration,
    ObservationCost,
    Served,
    describe_observation_cost,
)
from pm_episodes.contracts.paths import matches, split
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.contracts.verdict import Outcome
from pm_episodes.running import play_actions
from pm_episodes.session import EpisodeSession, open_pm_episode


class Checked(Document):
    """`measured` is this workspace's calibration; the outcomes are those of the three checks."""

    cost: ObservationCost
    measured: Calibration
    reference: Outcome | None
    noop: Outcome
    damaging: list[Outcome]
    unseen_fields: list[str]


def calibration_of(samples: list[int]) -> Calibration:
    expected = round(fmean(samples))
    spread = max(abs(sample - expected) for sample in samples)
    return Calibration(
        samples=tuple(samples),
        expected_emitted_bytes=expected,
        tolerance_bytes=max(spread, expected // 10),
    )


def sample_observations(specification: EpisodeSpecification) -> list[Served]:
    """The observation at reset and, if there is a reference, after it."""
    with open_pm_episode(specification) as session:
        samples = [_sample(session)]
        for index, action in enumerate(specification.reference or ()):
            if not (reply := session.step(action)).ok:
                refusal = reply.output["refusal"]
                problem = f"is refused ({refusal['code']}). {refusal['message']}"
                raise _failed(f"reference.{index}", problem, "Correct that action.")
        return [*samples, _sample(session)] if specification.reference else samples


def _sample(session: EpisodeSession) -> Served:
    with session.fork() as branch:
        if isinstance(observation := branch.observe(), Served):
            return observation
    remedy = "Raise their max_tokens, the reads' budgets or the limit, or add a smaller tier."
    raise _failed("observation.tiers", "none fits this workspace.", remedy)


def check_specification(specification: EpisodeSpecification) -> Checked:
    """Build the workspace, measure its observations and run the three checks, or refuse."""
    contract = specification.observation
    samples = sample_observations(specification)
    measured = calibration_of([sample.receipt.emitted_bytes or 0 for sample in samples])
    reference, noop, damaging = _three_checks(specification)
    if not contract.calibration.admits(measured.samples):
        problem = f"observations here average {measured.expected_emitted_bytes} bytes, outside it."
        remedy = "Replace it with the calibration in these details."
        raise _failed("observation.calibration", problem, remedy, calibration=measured.document())
    served = {sample.receipt.served_tier for sample in samples}
    fields = {field for tier in contract.tiers if tier.id in served for field in tier.fields}
    unseen = [f for f in sorted(fields) if not any(matches(s.payload, split(f)) for s in samples)]
    return Checked(
        cost=describe_observation_cost(contract),
        measured=measured,
        reference=reference,
        noop=noop,
        damaging=damaging,
        unseen_fields=unseen,
    )


def _three_checks(spec: EpisodeSpecification) -> tuple[Outcome | None, Outcome, list[Outcome]]:
    """The reference satisfies. Doing nothing violates, as does the reference with damage."""
    noop = play_actions(spec, ()).verdict.outcome
    if spec.reference is None:
        return None, noop, []
    with open_pm_episode(spec) as session:
        for action in spec.reference:
            session.step(action)
        damaged = [_outcome_after(session, action) for action in spec.damaging]
    solved = session.score()
    if solved.outcome == "violated":
        failing = ", ".join(row.id for row in solved.predicates if row.outcome == "violated")
        raise _failed("reference", f"violates {failing[:400]}.", "Correct it or those predicates.")
    if noop == "satisfied" and spec.reference:
        raise _failed("verdict", "is satisfied by doing nothing.", "Add what the task must change.")
    for index, outcome in enumerate(damaged):
        if outcome != "violated":
            remedy = "Add an `unchanged` predicate, and see that the action is not refused."
            raise _failed(f"damaging.{index}", "does not spoil the verdict.", remedy)
    return solved.outcome, noop, damaged


def _outcome_after(session: EpisodeSession, action: Any) -> Outcome:
    with session.fork() as branch:
        branch.step(action)
    return branch.score().outcome


def _failed(field: str, problem: str, remedy: str, **details: Any) -> Refusal:
    return Refusal("check_failed", f"{field}: {problem}", remedy, {"field": field, **details})
