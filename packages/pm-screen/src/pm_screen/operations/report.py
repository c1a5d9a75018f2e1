"""The report: exact counts of the whole frozen population, at the same cost for any size."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise, takewhile
from typing import Any, Literal, Self

from pydantic import Field

from pm_core.host import Host
from pm_core.model import Frozen
from pm_core.operation import operation
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.model.stored import Stage
from pm_screen.rules import tags, tally
from pm_screen.store.reviews import history_of, open_screening
from pm_screen.store.screening import RANKING, Screening

SHOWN_IDS = 20
TESTED_LIVE = 3000
_LONGEST_LIST = 64


class ReportRequest(ScreeningRequest):
    pass


class Conservation(Frozen):
    decisions: int
    unresolved: int
    accounted_for: int
    complete_accounting: bool = Field(description="Both conservation equations hold.")
    screening_complete: bool
    protocol_digest: str
    population_digest: str
    source_manifest_digest: str


class Agreement(Frozen):
    reviewers: str
    candidates: int
    agreed: int
    kappa: float | None


class StoppingTest(Frozen):
    """Whether 95% of the relevant records have been found. Those left unread stay pending."""

    screened: int
    relevant: int
    unread: int
    p: float
    may_stop: bool


class Report(ScreeningResult):
    """imported = canonical + aliases, and canonical is the sum of the five dispositions."""

    stage: Stage
    imported: int
    canonical: int
    aliases: int
    included: int
    excluded: int
    pending: int
    uncertain: int
    conflict: int
    not_retrieved: int = Field(description="Those of the uncertain whose full text was not found.")
    primary_reasons: dict[str, int]
    all_witnessed_reasons: dict[str, int]
    unresolved_ids: list[str] = Field(description="The first few; `packet` pages them all.")
    agreement: list[Agreement]
    stopping: StoppingTest | None = Field(None, description="Once an order has been learned.")
    receipt: Conservation
    independent_review_verified: Literal[False] = False

    def extent(self) -> tuple[int, int]:
        return 1, self.receipt.unresolved - len(self.unresolved_ids)

    def cuts(self) -> int:
        return 1 + 2 * _LONGEST_LIST

    def cut(self, steps: int) -> Self:
        """The ids go first, then the rarer of all reasons, and last the rarer primary ones."""
        spare = self.cuts() - steps
        secondary = max(spare - _LONGEST_LIST, 0)
        return self.model_copy(update={"unresolved_ids": []}).cut_to(
            "Rarer reasons or pairs are left out; raise --budget, "
            f"or count one with `pm screen packet {self.name} --reason CRITERION`.",
            primary_reasons=dict(islice(self.primary_reasons.items(), spare)),
            all_witnessed_reasons=dict(islice(self.all_witnessed_reasons.items(), secondary)),
            agreement=self.agreement[:secondary],
        )


@operation
def screening_report(host: Host, request: ReportRequest) -> Report:
    """Count every disposition and exclusion reason, and show that the counts add up.

    Example: pm screen report review
    """
    with host.read() as view:
        screening = open_screening(view, request.id)
        unresolved = [mark.subject for mark in screening.select(tags.UNRESOLVED, limit=SHOWN_IDS)]
        counts = view.index.counts(screening.id)
        members = account(screening.head, counts, unresolved)
        if any(view.parts(screening.item, RANKING, limit=1)):
            members["stopping"] = _stopping(screening)
        return Report(**screening.owner(), **members, warnings=list(_after_sync(screening))[:3])


def _after_sync(screening: Screening) -> Iterator[str]:
    """What another clone wrote that these counts cannot settle."""
    if screening.disputed:
        yield f"Two clones filled the same slots differently; see `pm conflicts {screening.id}`."
    for earlier, later in pairwise(history_of(screening)):
        pinned = (later.head["predecessor"] or {}).get("item_hash")
        if earlier.item.revision == pinned:
            continue
        events = (event for _, event in screening.view.history(earlier.item))
        since = takewhile(lambda event: event.digest != pinned, events)  # noqa: B023
        if len(earlier.item.heads) > 1 or any(e.action.startswith("screen.") for e in since):
            name = earlier.name
            yield (
                f"Another clone wrote to {name} after it was succeeded, and that was not carried. "
                f"`pm screen export {name} --unblind` and `import-votes` bring its votes over."
            )


def stopping_now(screening: Screening) -> StoppingTest:
    """Within one batch the relevant count as read last, which can only delay a stop."""
    from pm_screen.operations.recall import reading_order
    from pm_screen.ranking import stopping_test

    labels, unread = reading_order(screening), screening.count(tags.of_disposition("pending"))
    p, may_stop = stopping_test(labels, unread)
    return StoppingTest(
        screened=len(labels), relevant=sum(labels), unread=unread, p=round(p, 4), may_stop=may_stop
    )


def _stopping(screening: Screening) -> StoppingTest:
    """The test costs as much as has been read, so a long review shows the one that `rank` kept."""
    read = screening.view.index.counts(tags.reading_scope(screening.id))
    rankings = screening.view.parts(screening.item, RANKING) if read.total() > TESTED_LIVE else ()
    if not (kept := [part.value["stopping"] for part in rankings if "stopping" in part.value]):
        return stopping_now(screening)
    last = max(kept, key=lambda test: test["screened"])
    holds = last["relevant"] == read[tags.RELEVANT]
    return StoppingTest(**last | {"p": float(last["p"]), "may_stop": last["may_stop"] and holds})


def account(head: Mapping[str, Any], counts: Counter[str], ids: list[str]) -> dict[str, Any]:
    """The members of a report, from the counts of a screening's tags."""
    terms = tally.dispositions(head["imported"], counts)
    decisions = counts["included"] + counts["excluded"]
    unresolved = sum(counts[state] for state in tags.UNRESOLVED)
    return terms | {
        "stage": head["stage"],
        "not_retrieved": counts[tags.NOT_RETRIEVED],
        "primary_reasons": tally.under(tags.PRIMARY, counts),
        "all_witnessed_reasons": tally.under(tags.REASON, counts),
        "unresolved_ids": ids,
        "agreement": [_agreement(*pair) for pair in tally.vote_tables(counts).items()],
        "receipt": {name: head[name] for name in Conservation.model_fields if name in head}
        | {
            "decisions": decisions,
            "unresolved": unresolved,
            "accounted_for": decisions + unresolved,
            "complete_accounting": decisions + unresolved == head["canonical"],
            "screening_complete": unresolved == counts[tags.NOT_RETRIEVED],
        },
    }


def _agreement(reviewers: str, table: Mapping[tuple[str, str], int]) -> Agreement:
    kappa = tally.cohens_kappa(table)
    return Agreement(
        reviewers=reviewers,
        candidates=sum(table.values()),
        agreed=sum(n for (first, second), n in table.items() if first == second),
        kappa=None if kappa is None else round(kappa, 4),
    )
