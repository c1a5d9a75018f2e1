"""The PRISMA 2020 counts of a review, taken from its latest screening at each stage."""

from collections import Counter
from collections.abc import Iterable
from typing import Self

from pydantic import Field

from pm_core.host import Host
from pm_core.model import parse
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_screen.model.protocol import Prose
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.prisma.diagram import Flow
from pm_screen.rules import tags, tally
from pm_screen.store.screening import DOUBT, Screening, generations, latest, open_screening


class PrismaRequest(ScreeningRequest):
    label: dict[str, Prose] = Field({}, description="NAME=LABEL for a file or a criterion.")
    studies: int | None = Field(None, ge=0, description="If several reports are of one study.")


class Prisma(ScreeningResult):
    finished: bool
    identified: int
    flow: Flow

    def cuts(self) -> int:
        return max(len(self.flow.sources), len(self.flow.reports_excluded))

    def cut(self, steps: int) -> Self:
        kept = self.cuts() - steps
        lists = {n: _folded(getattr(self.flow, n), kept) for n in ("sources", "reports_excluded")}
        whole = "Some sources or reasons are counted together; --csv lists them all."
        return self.cut_to(whole, flow=self.flow.model_copy(update=lists))


def _folded(counts: dict[str, int], kept: int) -> dict[str, int]:
    pairs = list(counts.items())
    rest = {"(others)": sum(n for _, n in pairs[kept:])} if pairs[kept:] else {}
    return dict(pairs[:kept]) | rest


@operation
def prisma_flow(host: Host, request: PrismaRequest) -> Prisma:
    """Count the boxes of the PRISMA 2020 flow diagram, across stages, searches and revisions.

    Example: pm screen prisma review --svg flow.svg --label pubmed.nbib=PubMed
    """

    def labelled(counts: list[tuple[str, int]]) -> dict[str, int]:
        summed: Counter[str] = Counter()
        for name, count in counts:
            summed[request.label.get(name, name)] += count
        return dict(summed)

    with host.read() as view:
        named = open_screening(view, request.id)
        titles = latest(named, "title_abstract") or named
        first = tally.dispositions(
            titles.head["imported"], view.index.counts(titles.id, tags.STATES)
        )
        second = _full_text_counts(titles, latest(named, "full_text"))
        _require_known(request.label, titles)
        if (request.studies or 0) > second["included"]:
            raise invalid("studies", f"is more than the {second['included']} included reports.")
        sought, assessed = (
            first["included"] + first["uncertain"],
            second["included"] + second["excluded"],
        )
        counts = {
            "sources": labelled(
                [(each["name"], each["count"]) for each in titles.head["searches"]]
            ),
            "duplicates": first["aliases"],
            "screened": first["canonical"],
            "excluded": first["excluded"],
            "awaiting_screening": first["pending"] + first["conflict"],
            "sought": sought,
            "not_retrieved": second[tags.NOT_RETRIEVED],
            "awaiting_assessment": sought - assessed - second[tags.NOT_RETRIEVED],
            "assessed": assessed,
            "reports_excluded": labelled(list(tally.under(tags.PRIMARY, second).items())),
            "included": second["included"],
            "studies": request.studies,
        }
        flow, doubts = parse(Flow, counts), view.count_parts(titles.item, DOUBT)
        warning = (
            f"Pairs that may be duplicates: {doubts}. See `pm screen duplicates {named.review}`."
        )
        return Prisma(
            **named.owner(),
            finished=not flow.unfinished,
            identified=flow.identified,
            flow=flow,
            warnings=[warning] if doubts else [],
        )


def _require_known(names: Iterable[str], titles: Screening) -> None:
    line = generations(titles.view, titles.review)
    known = {each["name"] for each in titles.head["searches"]}
    if not known.union(*(each.protocol.criterion_ids for each in line)).issuperset(names):
        remedy = f"Use a name as `pm screen prisma {titles.review}` prints it, without a folder."
        raise invalid("label", "names no file and no criterion of the review.", remedy)


def _full_text_counts(titles: Screening, texts: Screening | None) -> Counter[str]:
    """The full-text tags of the records that advance now, unless their text has changed since."""
    if texts is None:
        return Counter()
    now = titles.candidates([mark.subject for mark in titles.select(tags.ADVANCING)])
    then = texts.candidates(list(now))
    same = [name for name, member in then.items() if member.entry_id == now[name].entry_id]
    entries = texts.view.index.entries(texts.id, same)
    return Counter(tag for entry in entries.values() for tag in entry.tags)
