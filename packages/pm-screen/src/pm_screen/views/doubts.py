"""Doubtful duplicates, side by side. A page of them is settled in one revision of the review."""

import re
from difflib import SequenceMatcher

from pm_core.refusal import invalid
from pm_core.ui import Redirect, Visit, WebPage, link
from pm_screen.operations.duplicates import screening_duplicates
from pm_screen.operations.revise import revise_screening
from pm_screen.views.common import review_page

ROWS = 25


def duplicates(visit: Visit) -> WebPage:
    page = screening_duplicates(visit.host, visit.pick("id", "cursor"), limit=ROWS)
    return review_page(visit.host, visit.text("id"), "duplicates", page=page, marked=marked)


def settle(visit: Visit) -> Redirect:
    pairs = visit.fields.get("pair", ())
    same, different = (
        [pair for pair in pairs if visit.get(f"is {pair}") == answer]
        for answer in ("same", "different")
    )
    if not same and not different:
        raise invalid("pairs", "none has been answered.", "Answer at least one, then save.")
    done = revise_screening(visit.host, visit.pick("id", "op"), same=same, different=different)
    notice = f"Merged {len(same)} and kept {len(different)} apart."
    if done.votes_left:
        notice += f" Votes that no longer hold, and were not carried: {done.votes_left}."
    return Redirect(link("duplicates", id=visit.get("id")), notice)


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    """A text in pieces, each with whether the other text lacks it."""
    ours, theirs = (re.findall(r"\w+|\W", each) for each in (text, other))
    folded = ([piece.casefold() for piece in pieces] for pieces in (ours, theirs))
    edits = SequenceMatcher(None, next(folded), next(folded), autojunk=False).get_opcodes()
    return [("".join(ours[i:j]), edit != "equal") for edit, i, j, _, _ in edits if i < j]
