"""Creating a screening from records, whose ids, references and digests are computed."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from pm_core.host import Host
from pm_core.ledger import Draft, View
from pm_core.model import Key, Request
from pm_core.operation import operation
from pm_core.references import Predecessor
from pm_core.refusal import invalid
from pm_core.tracker.listing import STATES, items
from pm_screen.exchange import intake
from pm_screen.exchange.intake import Intake
from pm_screen.model.plan import Plan
from pm_screen.model.population import Many
from pm_screen.model.requests import Birth
from pm_screen.operations.create import declared, pinned
from pm_screen.rules.merging import absorb
from pm_screen.store.freeze import Created, Frame, freeze
from pm_screen.store.index import index_screening

STEPS = 3
"""Taking records in is grouping them, freezing them and committing them."""
Step = Callable[[int], None]

_FACETS = ("type", "tag", "parent", "assignee", "priority")


def unwatched(steps: int) -> None:
    """The progress of a caller that draws no bar."""


@with_config(ConfigDict(extra="forbid", strict=True))
class RecordInput(TypedDict, total=False):
    id: Key | None
    title: str
    abstract: str
    authors: list[str]
    year: Annotated[int, Field(ge=0, le=9999)] | None
    doi: str
    url: str
    journal: str
    volume: str
    issue: str
    pages: str
    notes: list[str]


class Sourced(Request):
    """A request that brings records."""

    records: Many[RecordInput] = []
    items: list[str] = Field(
        [], description="This tracker's items: `all`, or filters such as status:open and type:Bug."
    )
    _sources: list[dict[str, str]] = []

    def submitted(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"records"})

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"sources": self._sources}

    def gather(self, read: Intake | None) -> tuple[Self, Callable[[View], Intake]]:
        """This request with digests in place of its records, and how to get those in a snapshot.

        `read` holds the records of any files that a command has read.
        """
        if bool(self.records) + bool(self.items) + bool(read) != 1:
            remedy = "Give --records FILE... or --items FILTER."
            raise invalid("records", "must be given, or else items, and not both.", remedy)
        if self.items:
            return self, lambda view: _tracker_items(view, self.items)
        taken = read or intake.from_values(self.records)
        request = self.model_copy(update={"records": []})
        request._sources = taken.acquisition_refs
        return request, lambda _: taken


def _tracker_items(view: View, filters: list[str]) -> Intake:
    states: list[str] = []
    facets = []
    for name, _, value in (each.partition(":") for each in filters if each != "all"):
        if name == "status" and value in STATES:
            states += [value, "ready"] if value == "open" else [value]
        elif name in _FACETS and value:
            facets.append(f"tag:{value.casefold()}" if name == "tag" else f"{name}:{value}")
        else:
            raise invalid("items", f"must be `all`, status:STATUS, or {', '.join(_FACETS)}:VALUE.")
    marks = view.index.select(items(sorted({*(states or STATES)}), *facets))
    found = [item for mark in marks if "package" not in (item := view.item(mark.subject)).fields]
    if not found:
        raise invalid("items", "match no item of this tracker.", "See `pm list --all`.")
    return intake.from_items(found)


class ImportRequest(Sourced, Birth):
    protocol: Plan = Field(description="What a protocol file holds.")
    dedupe: bool = Field(False, description="Merge sure duplicates, and queue doubtful pairs.")
    predecessor: Predecessor | None = None


@operation
def import_screening(host: Host, request: ImportRequest) -> Created:
    """Freeze a screening from records given as JSON, or from this tracker's items.

    For files, use `pm screen create --records`.

    Example:
      pm screen import --id trials --op birth --input '{"records": [{"title": "A trial"}],
        "protocol": {"question": "Which are trials?", "criteria": ["Is a trial"]}}'
    """
    return import_records(host, request, None)


def import_records(
    host: Host, request: ImportRequest, read: Intake | None, step: Step = unwatched
) -> Created:
    request, gather = request.gather(read)
    plan = request.protocol
    protocol = plan.protocol("protocol")

    def decide(view: View) -> Draft:
        taken = gather(view)
        frame = Frame(
            plan.question,
            protocol,
            plan.scope_description,
            plan.declared_complete,
            taken.acquisition_refs,
            taken.members,
            taken.searches(),
            predecessor=pinned(view, request.predecessor),
        )
        if request.dedupe:
            members, doubts, _ = absorb([], taken.members)
            frame = frame._replace(members=members, doubts=doubts)
        step(1)
        draft = freeze(view, request.id, frame, files=taken.files)
        step(1)
        return draft

    created = host.commit(
        "screen.import", request, decide, Created, item=request.id, index=index_screening
    )
    step(1)
    return declared(created, plan.declared_complete)
