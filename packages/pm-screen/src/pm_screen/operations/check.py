"""Checking that a screening is what was frozen, and whether its sources still are."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import View
from pm_core.model import Frozen
from pm_core.operation import operation
from pm_core.paging import Page, Pager, PageRequest
from pm_core.references import ArtifactRef, Freshness, NativeRef
from pm_digest import PointerError, digest, resolve
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.rules.identity import require_consistent
from pm_screen.store.ballots import judgment_of
from pm_screen.store.redacted import restored
from pm_screen.store.reviews import open_screening

_WORST_FIRST: tuple[Freshness, ...] = ("changed", "missing", "inaccessible", "unknown", "current")


class CheckRequest(PageRequest, ScreeningRequest):
    pass


class Drift(Frozen):
    entry_id: str
    freshness: Freshness


class Checked(Page, ScreeningResult):
    """`rows` holds the entries whose sources are changed, missing or inaccessible."""

    valid: Literal[True] = True
    protocol_digest: str
    population_digest: str
    source_manifest_digest: str
    source_freshness: Freshness = Field(description="The worst of `sources`.")
    sources: dict[str, int]
    rows: list[Drift]


@operation
def check_screening(host: Host, request: CheckRequest) -> Checked:
    """Recompute a screening's digests, and say which of its sources have changed.

    Items of this tracker are compared; nothing is fetched, so other sources stay unknown.

    Example: pm screen check review
    """
    with host.read() as view:
        screening = open_screening(view, request.id)
        pager, owner = Pager(request, screening.item.revision), screening.owner()
        head: Mapping[str, Any] = screening.head
        judgments = map(judgment_of, screening.judgments())
        entries = require_consistent(head, screening.entries(), judgments)
        entries = sorted((each for each in entries if not each.replaced), key=lambda m: m.entry_id)
        known = [_in_this_tracker(view, entry.source_ref) for entry in entries]
    found: dict[str, Freshness] = {
        entry.entry_id: _inspected(host, entry.source_ref) or freshness or "unknown"
        for entry, freshness in zip(entries, known, strict=True)
    }
    counts = Counter(found.values())
    drifted = [name for name, freshness in found.items() if freshness in _WORST_FIRST[:3]]
    shown = drifted[pager.offset :][: request.limit]
    return Checked(
        **owner,
        **pager.page(len(drifted), len(shown)),
        **{name: head[name] for name in Checked.model_fields if name.endswith("_digest")},
        source_freshness=min(counts, key=_WORST_FIRST.index),
        sources={freshness: counts[freshness] for freshness in _WORST_FIRST},
        rows=[Drift(entry_id=name, freshness=found[name]) for name in shown],
    )


def _in_this_tracker(view: View, source: dict[str, Any]) -> Freshness | None:
    if "item_id" not in source or not (item := view.find(source["item_id"])):
        return None
    if item.revision == source["item_hash"]:
        return "current"
    try:
        now = digest(resolve(item.fields, source["field_pointer"]))
    except PointerError:
        return "missing"
    return "current" if now == source["content_digest"] else "changed"


def _inspected(host: Host, source: dict[str, Any]) -> Freshness | None:
    if host.inspect_source is None or "imported" in source:
        return None
    reference = (
        restored(NativeRef, source) if "item_id" in source else restored(ArtifactRef, source)
    )
    try:
        answer = host.inspect_source(reference)
    except Exception:  # the application's own code: its failure says nothing about the screening
        return "inaccessible"
    return answer if answer in _WORST_FIRST and answer != "unknown" else None
