"""A recipe builds a workspace, and its clock and seed govern every step taken there."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import shake_256
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pm_episodes.contracts.document import Document, JsonObject, Label, Many

MAX_OPERATIONS = 1_000_000
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


def _instant(value: Any) -> Any:
    """A time as UTC text. One without a zone would mean different things on different machines."""
    problem = "must be a time from 1970 to 2999 with its zone, such as 2026-01-05T09:00:00Z"
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError(problem) from None
    if time.tzinfo is None or not _EARLIEST <= time < _LATEST:
        raise ValueError(problem)
    return time.astimezone(UTC).isoformat().replace("+00:00", "Z")


class RecipeOperation(Document):
    action: Label
    input: JsonObject = {}
    author: Annotated[str, Field(pattern=r"^[\w.-]{1,96}$")] = "setup"


class Recipe(Document):
    format: Literal["https://schema.unbrained.dev/pm/workspace-recipe/v1"] = Field(
        "https://schema.unbrained.dev/pm/workspace-recipe/v1", alias="schema"
    )
    seed: Label
    clock: Annotated[str, BeforeValidator(_instant)]
    tick_ms: int = Field(1000, ge=0, le=86_400_000, alias="tickMs")
    operations: Many[RecipeOperation] = Field(max_length=MAX_OPERATIONS)


@dataclass
class Sources:
    """The clock and the id source of one episode. Give `now` and `ids` to its `Host`."""

    seed: str
    start: datetime
    tick: timedelta
    reads: int = 0
    draws: int = 0

    @classmethod
    def of(cls, recipe: Recipe) -> "Sources":
        tick = timedelta(milliseconds=recipe.tick_ms)
        return cls(recipe.seed, datetime.fromisoformat(recipe.clock), tick)

    def now(self) -> datetime:
        """Read number n, counting from zero, is `clock + n * tickMs`."""
        self.reads += 1
        return self.start + (self.reads - 1) * self.tick

    def ids(self, digits: int) -> str:
        self.draws += 1
        return shake_256(f"{self.seed}\0{self.draws}".encode()).hexdigest(digits // 2)
