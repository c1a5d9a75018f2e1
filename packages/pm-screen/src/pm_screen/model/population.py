"""The frozen population: its entries, and the witnesses that say which of them are the same."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from pm_core.model import Frozen, Key
from pm_core.references import Predecessor
from pm_core.refusal import Refusal
from pm_screen.model.protocol import Prose, Protocol
from pm_screen.model.sources import Entry, References
from pm_screen.model.stored import Member

T = TypeVar("T")

MAX_ENTRIES = 1_000_000


def require_room(entries: int) -> None:
    if entries > MAX_ENTRIES:
        problem = f"A screening holds at most {MAX_ENTRIES:,} entries, not {entries:,}."
        raise Refusal("capacity_exceeded", problem, "Screen them in parts.")


def _counted(value: Any) -> Any:
    if isinstance(value, list) and len(value) > MAX_ENTRIES:
        raise ValueError(f"has more than the {MAX_ENTRIES:,} entries that a screening holds")
    return value


Many = Annotated[list[T], Field(max_length=MAX_ENTRIES, fail_fast=True), BeforeValidator(_counted)]
"""A list that may be huge: it is counted before it is read, and read only to its first fault."""


class AliasWitness(Frozen):
    entry_id: Key
    canonical_entry_id: Key
    reason: Prose
    evidence_refs: References = Field(min_length=1, max_length=4)
    rule: Prose | None = Field(None, description="What matched. Lets the two digests differ.")


def _by_entry(members: list[Entry | AliasWitness]) -> list[Entry | AliasWitness]:
    return sorted(members, key=lambda member: member.entry_id)


class Population(Frozen):
    scope_description: Prose
    acquisition_refs: References = Field(min_length=1)
    declared_complete: bool
    entries: Annotated[Many[Entry], Field(min_length=1), AfterValidator(_by_entry)]
    alias_witnesses: Annotated[Many[AliasWitness], AfterValidator(_by_entry)]


class Definition(Frozen):
    question: Prose
    protocol: Protocol
    population: Population
    predecessor: Predecessor | None = None


def members_of(population: Population, records: Mapping[str, dict[str, Any]]) -> list[Member]:
    """The entries in their stored form, each with its witness and its record if it has them."""
    witnesses = {
        each.entry_id: each.model_dump(exclude_defaults=True) for each in population.alias_witnesses
    }
    return [
        Member(
            **entry.model_dump(),
            record=records.get(entry.entry_id, {}),
            witness=witnesses.get(entry.entry_id),
        )
        for entry in population.entries
    ]


def check_population(population: Population) -> None:
    """Refuse unless each candidate has one representative, and each other entry one witness.

    The representative is the entry with the smallest id, unless a rule made the match.
    """
    groups: defaultdict[str, list[Entry]] = defaultdict(list)
    previous = None
    for entry in population.entries:
        if entry.entry_id == previous:
            raise Refusal(
                "invalid_population",
                "population.entries: two entries have the same entry_id.",
                "Give each entry an id of its own.",
                {"field": "population.entries", "entry_id": entry.entry_id},
            )
        previous = entry.entry_id
        groups[entry.canonical_candidate_id].append(entry)
    witnesses: dict[str, AliasWitness] = {}
    for witness in population.alias_witnesses:
        if witnesses.setdefault(witness.entry_id, witness) is not witness:
            raise _bad_alias(witness.entry_id, "an entry has two witnesses")
    for group in groups.values():
        if len(group) > 1:
            _take_witnesses(group, witnesses)
    for surplus in witnesses:
        raise _bad_alias(surplus, "a witness is for an entry that is not an alias")


def _take_witnesses(group: list[Entry], witnesses: dict[str, AliasWitness]) -> None:
    ruled = any(entry.entry_id in witnesses and witnesses[entry.entry_id].rule for entry in group)
    first = next((e for e in group if ruled and e.entry_id not in witnesses), group[0])
    for entry in group:
        if entry is first:
            continue
        if not (witness := witnesses.pop(entry.entry_id, None)):
            raise _bad_alias(entry.entry_id, "an alias has no witness")
        if witness.canonical_entry_id != first.entry_id:
            raise _bad_alias(entry.entry_id, "a witness does not name its group's representative")
        if not witness.rule and entry.source_ref.content_digest != first.source_ref.content_digest:
            raise _bad_alias(entry.entry_id, "an alias differs in content, and no rule is given")


def _bad_alias(entry_id: str, problem: str) -> Refusal:
    return Refusal(
        "invalid_alias",
        f"population.alias_witnesses: {problem}.",
        "Where entries share a canonical_candidate_id, give each but the smallest entry_id one "
        "witness that names the smallest, with a `rule` if their content digests differ.",
        {"field": "population.alias_witnesses", "entry_id": entry_id},
    )
