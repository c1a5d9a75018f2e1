"""A whole screening as one value, for work in process and for recovery."""

from collections import Counter
from typing import Any

from pydantic import Field

from pm_core.host import Host
from pm_core.model import Digest, Frozen, Name
from pm_digest import digest
from pm_screen.model.judgments import Adjudication, Assessment
from pm_screen.model.population import Definition, check_population, members_of
from pm_screen.model.requests import completeness
from pm_screen.model.sources import Entry
from pm_screen.model.stored import Stage
from pm_screen.operations.report import Report, account
from pm_screen.rules import tags
from pm_screen.rules.eligibility import Ballot
from pm_screen.rules.identity import population_of, require_consistent
from pm_screen.rules.tagging import tags_of
from pm_screen.store.redacted import restored
from pm_screen.store.reviews import open_screening
from pm_screen.store.screening import ADJUDICATION, ASSESSMENT, Screening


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
        return _state_of(open_screening(view, id))


def _state_of(screening: Screening) -> ScreeningState:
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
    population = state.definition.population
    check_population(population)
    members = members_of(population, state.records)
    head = dict(state) | population.model_dump(exclude={"entries", "alias_witnesses"})
    head["protocol"] = state.definition.protocol.model_dump(exclude_defaults=True)
    require_consistent(head, members, [*state.assessments, *state.adjudications])
    return state


def derive_screening_report(state: ScreeningState) -> Report:
    """The report of a state, with every unresolved id. It needs no tracker."""
    definition = state.definition
    listed = {name: tags_of(definition.protocol, each) for name, each in state.ballots().items()}
    counts = Counter(tag for each in listed.values() for tag in each)
    unresolved = [name for name, each in listed.items() if each[0] in tags.UNRESOLVED]
    sizes = {"imported": len(definition.population.entries), "canonical": len(listed)}
    return Report(
        owner_id=state.owner_id,
        revision=state.revision,
        source_completeness=completeness(definition.population.declared_complete),
        **account(dict(state) | sizes, counts, unresolved),
    )
