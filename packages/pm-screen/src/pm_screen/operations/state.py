"""A whole screening as one value, for work in process and for recovery."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from pm_core.host import Host
from pm_core.model import Digest, Frozen, Name
from pm_core.refusal import Refusal
from pm_digest import digest
from pm_screen.model.judgments import Adjudication, Assessment, Judgment
from pm_screen.model.population import Definition, check_population
from pm_screen.model.sources import Entry, ImportedRef
from pm_screen.operations.report import Report, account
from pm_screen.rules import tags
from pm_screen.rules.eligibility import Ballot
from pm_screen.store.freeze import covered, population_of
from pm_screen.store.index import tags_of
from pm_screen.store.redacted import agrees, restored
from pm_screen.store.screening import ADJUDICATION, ASSESSMENT, Screening, Stage, open_screening


class OperationReceipt(Frozen):
    op: str
    action: str
    committed_revision: Digest
    request_digest: Digest
    result_digest: Digest
    result: dict[str, Any]


class ScreeningState(Frozen):
    """An operation whose key is not among the `receipts` was not committed at this revision."""

    owner_id: Name
    revision: Digest
    stage: Stage
    definition: Definition
    protocol_digest: Digest
    population_digest: Digest
    source_manifest_digest: Digest
    records: dict[str, dict[str, Any]] = Field(description="What was imported, by entry id.")
    assessments: list[Assessment]
    adjudications: list[Adjudication]
    disputed: list[str] = Field(description="Candidates on which two clones disagree.")
    receipts: list[OperationReceipt]

    def candidates(self) -> dict[str, Entry]:
        """The entry that represents each candidate."""
        population = self.definition.population
        aliases = {witness.entry_id for witness in population.alias_witnesses}
        entries = (entry for entry in population.entries if entry.entry_id not in aliases)
        return {entry.canonical_candidate_id: entry for entry in entries}

    def ballots(self) -> dict[str, Ballot]:
        votes: dict[str, dict[str, Assessment]] = {name: {} for name in sorted(self.candidates())}
        for assessment in self.assessments:
            votes[assessment.candidate][assessment.reviewer] = assessment
        rulings = {ruling.candidate: ruling for ruling in self.adjudications}
        disputed = set(self.disputed)
        return {n: Ballot(cast, rulings.get(n), n in disputed) for n, cast in votes.items()}


def read_screening(host: Host, id: str) -> ScreeningState:
    """Read and check all of a screening, with every vote and every operation's receipt."""
    with host.read() as view:
        return state_of(open_screening(view, id))


def state_of(screening: Screening) -> ScreeningState:
    view, item, members = screening.view, screening.item, screening.members()
    head: dict[str, Any] = dict(screening.head)
    definition = {name: head.get(name) for name in Definition.model_fields}
    receipts = [
        {
            "op": event.op,
            "action": event.action,
            "committed_revision": event.digest,
            "request_digest": event.request,
            "result_digest": digest(event.result),
            "result": event.result,
        }
        for _, event in view.history(item)
        if event.op is not None
    ]
    return read_state(
        {name: head[name] for name in ScreeningState.model_fields if name in head}
        | {
            "owner_id": item.id,
            "revision": item.revision,
            "definition": definition | {"population": population_of(head, members)},
            "records": {member.entry_id: member.record for member in members if member.record},
            "assessments": [part.value for part in view.parts(item, ASSESSMENT)],
            "adjudications": [part.value for part in view.parts(item, ADJUDICATION)],
            "disputed": sorted(screening.disputed),
            "receipts": receipts[::-1],
        }
    )


def read_state(value: object) -> ScreeningState:
    """Validate a state from anywhere: its shape, its digests, and what each judgment pins."""
    state = restored(ScreeningState, value)
    check_population(state.definition.population)
    for field in _inconsistent(state):
        raise Refusal(
            "invalid_record",
            f"{field}: does not agree with the rest of the screening.",
            "Read it again from its tracker, and run `pm verify` there.",
            {"field": field},
        )
    return state


def _inconsistent(state: ScreeningState) -> Iterator[str]:
    protocol, candidates = state.definition.protocol, state.candidates()
    frozen = state.definition.model_dump(exclude_defaults=True)
    identity = covered(frozen["protocol"], frozen["population"])
    yield from (name for name, value in identity.items() if not agrees(value, getattr(state, name)))
    for entry in state.definition.population.entries:
        record, source = state.records.get(entry.entry_id), entry.source_ref
        if record and isinstance(source, ImportedRef) and not agrees(record, source.content_digest):
            yield "records"

    def sound(judgment: Judgment) -> bool:
        return (
            judgment.candidate in candidates
            and [finding.criterion_id for finding in judgment.vector] == protocol.criterion_ids
            and agrees(judgment.covered(), getattr(judgment, judgment.digest_field()))
        )

    slots = set()
    for number, each in enumerate(state.assessments):
        slots.add((each.candidate, each.reviewer))
        if not (
            sound(each)
            and len(slots) > number
            and each.reviewer in protocol.reviewer_slots
            and each.protocol_digest == state.protocol_digest
            and agrees(candidates[each.candidate].source_ref.model_dump(), each.source_digest)
        ):
            yield f"assessments.{number}"
    ruled = Counter(ruling.candidate for ruling in state.adjudications)
    for number, ruling in enumerate(state.adjudications):
        if not sound(ruling) or ruled[ruling.candidate] > 1:
            yield f"adjudications.{number}"


def derive_screening_report(state: ScreeningState) -> Report:
    """The report of a state, with every unresolved id. It needs no tracker."""
    definition = state.definition
    listed = {name: tags_of(definition.protocol, each) for name, each in state.ballots().items()}
    counts = Counter(tag for each in listed.values() for tag in each)
    unresolved = [name for name, each in listed.items() if each[0] in tags.UNRESOLVED]
    sizes = {"imported": len(definition.population.entries), "canonical": len(listed)}
    complete = definition.population.declared_complete
    return Report(
        owner_id=state.owner_id,
        revision=state.revision,
        source_completeness="declared_complete" if complete else "declared_partial",
        **account(dict(state) | sizes, counts, unresolved),
    )
