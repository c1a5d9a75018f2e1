"""The envelope around every answer, its two spellings, and fitting it to a budget.

A token is four bytes of the final UTF-8 output, rounded up. A result is cut until it fits as
both TOON and JSON, so that the two always hold the same rows.
"""

from bisect import bisect_left
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast

import orjson
import toons

from pm_core.refusal import Refusal, invalid
from pm_core.result import Committed, Result
from pm_core.text import inert_json

if TYPE_CHECKING:
    from pm_core.host import Host

SCHEMA_VERSION = 1
DEFAULT_BUDGET = 1600
CEILING_BYTES = 32 * 1024
MAX_BUDGET = CEILING_BYTES // 4

Form = Literal["toon", "json"]
LIFTED = frozenset({*Result.model_fields, "next_cursor"})
"""The fields of a result that stand in the envelope, and not under `data`."""

_MOST_FRAME_BYTES = 1024
_MOST_GROWTH = len("<U+007F>")
"""The most bytes that an envelope spends on one byte of a flat result without floats."""

R = TypeVar("R", bound=Result)
C = TypeVar("C", bound=Committed)


def tokens(size: int) -> int:
    return -(-size // 4)


class Envelope(NamedTuple):
    """A result or a refusal, ready for transport."""

    body: Result | Refusal

    @property
    def exit_code(self) -> int:
        return self.body.exit_code if isinstance(self.body, Refusal) else 0

    def document(self, form: Form = "json") -> dict[str, Any]:
        """The envelope as a JSON value, with the token estimate of that spelling."""
        return _measured(self._unmeasured(), form)[0]

    def render(self, form: Form = "toon") -> str:
        return _spell(self.document(form), form).decode()

    def estimate(self) -> int:
        """The tokens of the longer spelling."""
        document = self._unmeasured()
        return max(_measured(document, "json")[1], _measured(document, "toon")[1])

    def _unmeasured(self) -> dict[str, Any]:
        body = self.body
        members = _refusal_members(body) if isinstance(body, Refusal) else _result_members(body)
        document = {"schema_version": SCHEMA_VERSION, **members}
        if not _plainly_safe(document):
            document = cast("dict[str, Any]", inert_json(document))
        return document


def _plainly_safe(document: dict[str, Any]) -> bool:
    try:
        text = orjson.dumps(document).decode()
    except orjson.JSONEncodeError:
        return False
    return text.isprintable() and not any(map(text.__contains__, ("\\u", "\\r", "\\b", "\\f")))


def _result_members(result: Result) -> dict[str, Any]:
    returned, omitted = result.extent()
    return {
        "ok": True,
        "owner_id": result.owner_id,
        "revision": result.revision,
        "scope": result.scope,
        "data": result.model_dump(mode="json", by_alias=True, exclude=set(LIFTED)),
        "source_completeness": result.source_completeness,
        "output_complete": not omitted and not result.shortened,
        "returned": returned,
        "omitted": omitted,
        "next_cursor": getattr(result, "next_cursor", None),
        "warnings": result.warnings,
    }


def _refusal_members(refusal: Refusal) -> dict[str, Any]:
    return {
        "ok": False,
        "exit_code": refusal.exit_code,
        "owner_id": None,
        "revision": None,
        "scope": Result.scope,
        "refusal": {
            "code": refusal.code,
            "message": refusal.message,
            "remedy": refusal.remedy,
            "retryable": refusal.retryable,
            "details": refusal.details,
        },
        "source_completeness": "not_evaluated",
        "output_complete": True,
        "returned": 0,
        "omitted": 0,
        "next_cursor": None,
        "warnings": [],
    }


def _spell(document: dict[str, Any], form: Form) -> bytes:
    return (orjson.dumps(document) if form == "json" else toons.dumps(document).encode()) + b"\n"


def _measured(document: dict[str, Any], form: Form) -> tuple[dict[str, Any], int]:
    """Add the receipt, whose estimate counts its own digits."""
    receipt = {"estimate": 0, "hard_ceiling_bytes": CEILING_BYTES}
    document = {**document, "receipt": receipt}
    size, estimate = len(_spell(document, form)) - 1, 0
    while estimate != (needed := tokens(size + len(str(estimate)))):
        estimate = needed
    receipt["estimate"] = estimate
    return document, estimate


def check_budget(budget: object) -> int:
    """A budget in tokens. One above the ceiling means the ceiling."""
    if type(budget) is not int or budget < 1:
        raise invalid("budget", f"must be a whole number of tokens, from 1 to {MAX_BUDGET}.")
    return min(budget, MAX_BUDGET)


def fit(result: R, budget: int, *, note: str = "") -> R:
    """Cut a result by as few steps as make its envelope fit, or refuse with what would."""
    result, needed = closest_fit(result, budget)
    if needed <= budget:
        return result
    usable = needed <= MAX_BUDGET
    raise Refusal(
        "output_budget",
        f"The smallest complete answer does not fit the budget.{note}",
        f"Repeat the command with --budget {needed}." if usable else "Ask for less at a time.",
        {"minimum_usable_budget": needed if usable else None, "required_estimated_tokens": needed},
    )


def closest_fit(result: R, budget: int) -> tuple[R, int]:
    """The fullest cut of a result that fits, or else the smallest; and its tokens."""

    @cache
    def after(steps: int) -> tuple[R, int]:
        cut = result.cut(steps) if steps else result
        return cut, Envelope(cut).estimate()

    if after(0)[1] <= budget:
        return after(0)
    last = result.cuts()
    first = bisect_left(range(last + 1), True, 1, key=lambda steps: after(steps)[1] <= budget)
    # A cut may add a warning, so the whole result can be smaller than any cut of it.
    return after(first) if first <= last else min(after(0), after(last), key=itemgetter(1))


def fit_receipt(answer: C, budget: int) -> C:
    """As `fit`, before a write commits. A small, flat answer fits without being measured."""
    spelled = answer.model_dump_json().encode()
    flat = spelled.count(b"{") + spelled.count(b"[") <= 2  # the answer itself, and its warnings
    most = _MOST_FRAME_BYTES + _MOST_GROWTH * len(spelled)
    if flat and tokens(most) <= budget:
        return answer
    return fit(answer, budget, note=" Nothing was written.")


def envelope(body: Result | Refusal) -> Envelope:
    return Envelope(body)


def fit_envelope(host: "Host", unfitted: Envelope, budget: int | None = None) -> Envelope:
    """Fit an envelope to a budget (the host's by default). What cannot fit becomes a refusal."""
    if isinstance(unfitted.body, Refusal):
        return unfitted
    try:
        return Envelope(fit(unfitted.body, check_budget(host.budget if budget is None else budget)))
    except Refusal as refusal:
        return Envelope(refusal)
