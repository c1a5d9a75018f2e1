"""The PRISMA 2020 counts of a review, taken from its latest screening at each stage."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self, TypeVar

from pydantic import Field

from pm_core.host import Host
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_screen.model.protocol import Prose
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.prisma.flow import METHODS, Column, Flow, count_column, summed
from pm_screen.rules import tags
from pm_screen.store.reviews import at_stage, generations, latest, open_screening
from pm_screen.store.screening import DOUBT, Screening


class PrismaRequest(ScreeningRequest):
    label: dict[str, Prose] = Field({}, description="NAME=LABEL for a file or a criterion.")
    studies: int | None = Field(None, ge=0, description="If several reports are of one study.")


C = TypeVar("C", bound=Column)


class Prisma(ScreeningResult):
    """`identified` and `included` are of both columns together."""

    finished: bool
    identified: int
    included: int
    flow: Flow

    def cuts(self) -> int:
        return max(max(len(c.sources), len(c.reports_excluded)) for c in self.flow.columns)

    def cut(self, steps: int) -> Self:
        kept, other = self.cuts() - steps, self.flow.other_methods
        flow = _shorter(self.flow, kept).model_copy(
            update={"other_methods": other and _shorter(other, kept)}
        )
        whole = "Some sources or reasons are counted together; --csv lists them all."
        return self.cut_to(whole, flow=flow)


def _shorter(column: C, kept: int) -> C:
    lists = {name: _folded(getattr(column, name), kept) for name in ("sources", "reports_excluded")}
    return column.model_copy(update=lists)


def _folded(counts: dict[str, int], kept: int) -> dict[str, int]:
    pairs = list(counts.items())
    rest = {"(others)": sum(n for _, n in pairs[kept:])} if pairs[kept:] else {}
    return dict(pairs[:kept]) | rest


@operation
def prisma_flow(host: Host, request: PrismaRequest) -> Prisma:
    """Count the boxes of the PRISMA 2020 flow diagram, across stages, searches and revisions.

    Example: pm screen prisma review --svg flow.svg --label pubmed.nbib=PubMed
    """
    with host.read() as view:
        named = open_screening(view, request.id)
        titles = at_stage(named, "title_abstract")
        _require_known(request.label, titles)
        main, other = _columns(titles, latest(named, "full_text"), request.label)
        included = main.included + other.included
        if (request.studies or 0) > included:
            raise invalid("studies", f"is more than the {included} included reports.")
        flow = Flow(
            **dict(main), other_methods=other if other.sources else None, studies=request.studies
        )
        doubts = view.count_parts(titles.item, DOUBT)
        warning = (
            f"Pairs that may be duplicates: {doubts}. See `pm screen duplicates {named.name}`."
        )
        return Prisma(
            **named.owner(),
            finished=not flow.unfinished,
            identified=main.identified + other.identified,
            included=included,
            flow=flow,
            warnings=[warning] if doubts else [],
        )


def _columns(
    titles: Screening, texts: Screening | None, labels: Mapping[str, str]
) -> tuple[Column, Column]:
    """The column of databases and that of other methods. What both found is in the first."""
    searches = titles.head["searches"]
    databases = summed(
        (labels.get(s["name"], s["name"]), s["count"]) for s in searches if "method" not in s
    )
    methods = summed((METHODS[s["method"]], s["count"]) for s in searches if "method" in s)
    others = _found_otherwise(titles) if methods else set()
    read = _read_in_full(titles, texts) if texts else set()
    at_titles = _tags(titles, others)
    rest = titles.view.index.counts(titles.id, tags.STATES) - at_titles
    return (
        count_column(databases, rest, _tags(texts, read - others), labels),
        count_column(methods, at_titles, _tags(texts, read & others), labels),
    )


def _found_otherwise(titles: Screening) -> set[str]:
    """The candidates of which no entry came from a database."""
    found: dict[bool, set[str]] = {True: set(), False: set()}
    for member in titles.entries():
        found[member.method is None].add(member.canonical_candidate_id)
    return found[False] - found[True]


def _read_in_full(titles: Screening, texts: Screening) -> set[str]:
    """The candidates at full text that still advance, unless their text has changed since."""
    now = titles.candidates([mark.subject for mark in titles.select(tags.ADVANCING)])
    then = texts.candidates(list(now))
    return {name for name, member in then.items() if member.entry_id == now[name].entry_id}


def _tags(screening: Screening | None, names: set[str]) -> Counter[str]:
    entries = screening.view.index.entries(screening.id, sorted(names)) if screening else {}
    return Counter(tag for entry in entries.values() for tag in entry.tags)


def _require_known(names: Iterable[str], titles: Screening) -> None:
    line = generations(titles.view, titles.review)
    known = {each["name"] for each in titles.head["searches"]}
    if not known.union(*(each.protocol.criterion_ids for each in line)).issuperset(names):
        remedy = f"Use a name as `pm screen prisma {titles.name}` prints it, without a folder."
        raise invalid("label", "names no file and no criterion of the review.", remedy)
