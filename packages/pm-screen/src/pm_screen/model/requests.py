"""What the requests and results of every screening operation share."""

from typing import Annotated, ClassVar

from pydantic import Field

from pm_core.model import Argument, Name, OpKey, Request
from pm_core.result import Receipted, Result, SourceCompleteness
from pm_core.text import Privacy

SCOPE = "frozen_submitted_population"


class ScreeningRequest(Request):
    privacy: ClassVar[Privacy | None] = "personal"

    id: Annotated[Name, Argument()] = Field(description="The screening's id.")


class Birth(Request):
    """A request that begins a review."""

    privacy: ClassVar[Privacy | None] = "personal"

    id: Name = Field(description="The new screening's id.")
    op: OpKey


class ScreeningResult(Result):
    scope: ClassVar[str] = SCOPE

    owner_id: str
    revision: str
    first_of_several: bool = Field(False, exclude=True, repr=False)

    @property
    def name(self) -> str:
        """What to call the screening in a command, where a review's name means its latest."""
        return f"{self.owner_id}:1" if self.first_of_several else self.owner_id


class Written(Receipted):
    scope: ClassVar[str] = SCOPE


def completeness(declared: bool) -> SourceCompleteness:
    return "declared_complete" if declared else "declared_partial"
