"""Creating a screening from records, whose ids, references and digests are computed."""

from collections.abc import Callable
from typing import Any, Self

from pydantic import Field

from pm_core.host import Host
from pm_core.ledger import Draft, View
from pm_core.model import Frozen, Key, Request
from pm_core.operation import operation
from pm_core.references import Predecessor
from pm_core.refusal import invalid
from pm_core.tracker.listing import STATES, items
from pm_digest import digest
from pm_screen.exchange import intake
from pm_screen.exchange.intake import Intake
from pm_screen.model.plan import Plan
from pm_screen.operations.create import Birth, declared, pinned
from pm_screen.rules.merging import absorb
from pm_screen.store.freeze import Created, Frame
from pm_screen.store.index import index_screening
from pm_screen.store.succession import Successor, begin

STEPS = 3
"""Taking records in is grouping them, freezing them and committing them."""
Step = Callable[[int], None]

_FACETS = ("type", "tag", "parent", "assignee", "priority")


def unwatched(steps: int) -> None:
    """The progress of a caller that draws no bar."""


class RecordInput(Frozen):
    id: Key | None = None
    title: str = ""
    abstract: str = ""
    authors: list[str] = []
    year: int | None = Field(None, ge=0, le=9999)
    doi: str = ""
    url: str = ""
    journal: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    notes: list[str] = []


class Sourced(Request):
    """A request that brings records."""

    records: list[RecordInput] = []
    items: list[str] = Field(
        [], description="This tracker's items: `all`, or filters such as status:open and type:Bug."
    )
    _files: list[dict[str, str]] = []

    def naming(self, read: Intake | None) -> Self:
        """This request as one for the records of files that a command has read."""
        request = self.model_copy()
        request._files = read.acquisition_refs if read else []
        return request

    def submitted(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"records"})

    def identity(self) -> dict[str, Any]:
        identity = super().identity()
        return identity | {"records": digest(identity.get("records")), "files": self._files}

    def gather(self, read: Intake | None) -> Callable[[View], Intake]:
        """How to get the records in a snapshot. Only the tracker's items depend on which."""
        if bool(self.records) + bool(self.items) + bool(read) != 1:
            raise invalid("records", "give either records or items.")
        if self.items:
            return lambda view: _tracker_items(view, self.items)
        values = [record.model_dump(exclude_defaults=True) for record in self.records]
        taken = read or intake.from_values(values)
        return lambda _: taken


def _tracker_items(view: View, filters: list[str]) -> Intake:
    states: list[str] = []
    facets = []
    for name, _, value in (each.partition(":") for each in filters if each != "all"):
        if name == "status" and value in STATES:
            states += [value, "ready"] if value == "open" else [value]
        elif name in _FACETS:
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
      pm screen import --id review --op birth --input '{"records": [{"title": "A trial"}],
        "protocol": {"question": "Which are trials?", "criteria": ["Is a trial"]}}'
    """
    return import_records(host, request, None)


def import_records(
    host: Host, request: ImportRequest, read: Intake | None, step: Step = unwatched
) -> Created:
    request = request.naming(read)
    plan, gather = request.protocol, request.gather(read)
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
        members, doubts, _ = (
            absorb([], taken.members) if request.dedupe else (frame.members, [], {})
        )
        frame = frame._replace(members=members)
        step(1)
        draft = begin(view, request.id, Successor(frame, [], doubts, files=taken.files))
        step(1)
        return draft

    created = host.commit(
        "screen.import", request, decide, Created, item=request.id, index=index_screening
    )
    step(1)
    return declared(created, plan.declared_complete)
