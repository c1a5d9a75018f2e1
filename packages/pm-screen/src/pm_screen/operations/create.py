"""Creating a screening from a definition that is spelled out in full."""

from typing import Any

from pm_core.host import Host
from pm_core.ledger import Draft, View
from pm_core.ledger.event import chunked
from pm_core.operation import operation
from pm_core.references import Predecessor
from pm_core.text import fault
from pm_core.tracker.owned import load_owned
from pm_digest import digest
from pm_screen.model.population import Definition, check_population, members_of
from pm_screen.model.requests import Birth, completeness
from pm_screen.model.sources import Entry
from pm_screen.store.freeze import Created, Frame, freeze
from pm_screen.store.index import index_screening
from pm_screen.store.screening import PACKAGE

_ENTRIES = {"population": {"entries"}}


class CreateRequest(Definition, Birth):
    def submitted(self) -> dict[str, Any]:
        """There may be a million entries, so only those around the first fault are spelled out."""
        text, entries = self.model_dump(mode="json", exclude=_ENTRIES), self.population.entries
        for some in chunked(range(len(entries))):
            if fault(" ".join(word for n in some for word in _words(entries[n])), "personal"):
                text["population"]["entries"] = {str(n): entries[n].model_dump() for n in some}
                break
        return text

    def identity(self) -> dict[str, Any]:
        entries = [digest(list(map(_words, some))) for some in chunked(self.population.entries)]
        rest = self.model_dump(mode="json", exclude_defaults=True, exclude=_ENTRIES)
        return rest | {"entries": entries}


def _words(entry: Entry) -> list[str]:
    """Every text in an entry."""
    source = [f"{name} {text}" for name, text in vars(entry.source_ref).items() if text]
    return [entry.entry_id, entry.canonical_candidate_id, entry.label, *source]


@operation
def create_screening(host: Host, request: CreateRequest) -> Created:
    """Freeze a question, a protocol and a population.

    Example: pm screen create --id review --op birth --input - < definition.json
    """
    population = request.population
    check_population(population)
    members = sorted(members_of(population, {}), key=lambda member: member.canonical_candidate_id)
    frame = Frame(
        request.question,
        request.protocol,
        population.scope_description,
        population.declared_complete,
        [reference.model_dump() for reference in population.acquisition_refs],
        members,
        [{"name": "submitted", "count": len(members)}],
    )

    def decide(view: View) -> Draft:
        predecessor = pinned(view, request.predecessor)
        return freeze(view, request.id, frame._replace(predecessor=predecessor))

    created = host.commit(
        "screen.create", request, decide, Created, item=request.id, index=index_screening
    )
    return declared(created, population.declared_complete)


def pinned(view: View, predecessor: Predecessor | None) -> dict[str, Any] | None:
    """A predecessor, once it is known to be a screening at exactly that revision."""
    if predecessor is None:
        return None
    item = load_owned(view, predecessor.item_id, PACKAGE, "predecessor.item_id")
    item.require_revision(predecessor.item_hash)
    return predecessor.model_dump()


def declared(created: Created, complete: bool) -> Created:
    return created.model_copy(update={"source_completeness": completeness(complete)})
