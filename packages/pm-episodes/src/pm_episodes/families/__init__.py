"""Seeded task families. Each task comes with its reference solution and with damaging actions."""

from pm_core.plugins import resolve
from pm_core.refusal import invalid
from pm_episodes.contracts.specification import EpisodeSpecification
from pm_episodes.families.workshop import Workshop

FAMILIES = {
    name: f"{__name__}.{name}:compose"
    for name in ("triage", "dependencies", "resume", "screening", "coverage")
}


def generate_task(family: str, seed: int = 0, index: int = 0) -> EpisodeSpecification:
    """Task number `index` of a seed. It does not depend on how many others are made."""
    if family not in FAMILIES:
        raise invalid("family", f"must be one of {', '.join(FAMILIES)}.")
    if not 0 <= seed < 2**64:
        raise invalid("seed", "must be a whole number from 0 to 2^64 - 1.")
    workshop = Workshop(f"{family}-{seed}-{index:04}")
    return workshop.specification(resolve(FAMILIES[family])(workshop))
