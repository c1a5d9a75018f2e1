"""The queue of pairs that may be duplicates."""

from pm_core.host import Host
from pm_core.ledger import Mark
from pm_core.model import Frozen
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.text import shorten
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.model.stored import Member
from pm_screen.store.reviews import at_stage, open_screening
from pm_screen.store.screening import DOUBT, Screening


class DuplicatesRequest(PageRequest, ScreeningRequest):
    pass


class Pair(Frozen):
    pair: str
    rule: str
    first: str
    first_citation: str
    second: str
    second_citation: str


class DoubtPage(Page, ScreeningResult):
    rows: list[Pair]


@operation
def screening_duplicates(host: Host, request: DuplicatesRequest) -> DoubtPage:
    """Show the pairs that may be duplicates. Each counts as two candidates until it is settled.

    Settle any number at once with `pm screen revise ID --same PAIR --different PAIR`.

    Example: pm screen duplicates review
    """
    with host.read() as view:
        screening = at_stage(open_screening(view, request.id), "title_abstract")
        pager = Pager(request, screening.id)
        after = pager.after.subject if pager.after else ""
        parts = list(view.parts(screening.item, DOUBT, after=after, limit=request.limit))
        return DoubtPage(
            **screening.owner(),
            **pager.page(view.count_parts(screening.item, DOUBT), [Mark(0, p.key) for p in parts]),
            rows=[_pair(screening, part.key, part.value) for part in parts],
        )


def _pair(screening: Screening, name: str, doubt: dict[str, list[str] | str]) -> Pair:
    first, second = (screening.candidate(candidate) for candidate in doubt["candidates"])
    return Pair(
        pair=name,
        rule=str(doubt["rule"]),
        first=first.canonical_candidate_id,
        first_citation=_citation(first),
        second=second.canonical_candidate_id,
        second_citation=_citation(second),
    )


def _citation(member: Member) -> str:
    record = member.record
    facts = (record.get(name) for name in ("year", "journal", "volume", "issue", "pages", "doi"))
    details = ", ".join(map(str, filter(None, [*record.get("authors", [])[:2], *facts])))
    return f"{shorten(member.title, 300)} [{shorten(details, 240)}]"
