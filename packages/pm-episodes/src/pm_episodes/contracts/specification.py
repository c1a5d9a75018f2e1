"""The episode specification: a recipe, a task, what may be seen and done, and how it is judged."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pm_core.files import decode, parse_document, read_bytes
from pm_core.model import trimmed
from pm_episodes.agent import FINISH, OBSERVE
from pm_episodes.contracts.document import (
    Contract,
    Contradiction,
    Document,
    JsonObject,
    Label,
    Many,
    Positive,
    define,
    require_distinct,
)
from pm_episodes.contracts.observation import ObservationContract
from pm_episodes.contracts.paths import MAX_PATTERNS, Pattern, covers, overlaps, split
from pm_episodes.contracts.recipe import Recipe
from pm_episodes.contracts.verdict import VerdictContract

MAX_SPECIFICATION_BYTES = 2**26
MAX_ACTION_NAMES = 1000

Mode = Literal["benchmark", "evaluation", "training", "scale_transfer"]


class Limits(Document):
    """`max_tokens_per_observation` also bounds the answer to each action."""

    max_actions: Positive
    max_observations: Positive
    max_tokens_per_observation: Positive


class EpisodeSpecification(Contract):
    """`actions` names those allowed; by default, all that the adapter offers.

    `reference` solves the task. Each of `damaging`, taken after it, must spoil the verdict.
    """

    format: Literal["pm.agent-episode/v1"] = Field("pm.agent-episode/v1", alias="schema")
    mode: Mode
    task: Annotated[str, trimmed(100_000)]
    task_item_ids: Many[Label] = Field(min_length=1)
    actions: Many[Label] | None = Field(None, max_length=MAX_ACTION_NAMES)
    limits: Limits
    observable_fields: Many[Pattern] = Field(max_length=MAX_PATTERNS)
    withheld_fields: Many[Pattern] = Field((), max_length=MAX_PATTERNS)
    observation: ObservationContract
    verdict: VerdictContract
    reference: Many[JsonObject] | None = None
    damaging: Many[JsonObject] = ()
    recipe: Recipe

    def allows(self, name: object) -> bool:
        return self.actions is None or name in self.actions

    @model_validator(mode="after")
    def _shows_only_what_is_observable(self) -> Self:
        observable = [split(field) for field in self.observable_fields]
        for index, field in enumerate(self.withheld_fields):
            for place, other in enumerate(observable):
                if overlaps(split(field), other):
                    problem = f"overlaps observable_fields.{place}, which would show it"
                    raise Contradiction(f"withheld_fields.{index}", problem)
        for place, tier in enumerate(self.observation.tiers):
            for index, field in enumerate(tier.fields):
                if not any(covers(other, split(field)) for other in observable):
                    where = f"observation.tiers.{place}.fields.{index}"
                    raise Contradiction(where, "is not among observable_fields")
        return self

    @model_validator(mode="after")
    def _can_be_played_as_written(self) -> Self:
        for name in ("task_item_ids", "actions", "observable_fields", "withheld_fields"):
            require_distinct(getattr(self, name) or (), name + ".{}")
        if self.damaging and self.reference is None:
            raise Contradiction("damaging", "needs a reference to follow")
        for name in ("reference", "damaging"):
            for index, action in enumerate(getattr(self, name) or ()):
                if action.get("action") in (FINISH, OBSERVE):
                    raise Contradiction(f"{name}.{index}", "must act on the workspace")
                if not self.allows(action.get("action")):
                    raise Contradiction(f"{name}.{index}.action", "is not among actions")
        if len(self.reference or ()) + bool(self.damaging) > self.limits.max_actions:
            problem = "is too few for the reference, with one damaging action if any is given"
            raise Contradiction("limits.max_actions", problem)
        return self


def define_episode_specification(
    value: Mapping[str, Any] | EpisodeSpecification,
) -> EpisodeSpecification:
    """Validate, copy and freeze a specification, or refuse and name the field at fault."""
    return define(EpisodeSpecification, value)


def load_specification(path: str | os.PathLike[str]) -> EpisodeSpecification:
    """Read a specification from a JSON or TOML file."""
    return parse_specification(read_bytes(Path(path), MAX_SPECIFICATION_BYTES), path)


def parse_specification(data: bytes, file: object) -> EpisodeSpecification:
    return define(EpisodeSpecification, parse_document(decode(data, file), file), file)
