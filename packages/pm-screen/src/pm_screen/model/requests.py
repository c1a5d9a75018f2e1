"""What the requests and results of every screening operation share."""

from typing import ClassVar

from pm_core.model import Request
from pm_core.result import Result
from pm_core.text import Privacy
from pm_screen.store.screening import ReviewId

SCOPE = "frozen_submitted_population"


class ScreeningRequest(Request):
    privacy: ClassVar[Privacy | None] = "personal"

    id: ReviewId


class ScreeningResult(Result):
    scope: ClassVar[str] = SCOPE

    owner_id: str
    revision: str
