"""A screening's head and entries in the plain form that the ledger keeps, which loads quickly."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from pm_digest import digest

Stage = Literal["title_abstract", "full_text"]
Method = Literal["citations", "websites", "organisations"]
"""How records were found, if not in a database or a register: PRISMA's "other methods"."""

EARLIER_VERSION = "an earlier version of the record"
"""The rule in the witness of an entry whose text a later search has replaced."""


class Head(TypedDict):
    """The `definition` part: all that was frozen, apart from the entries."""

    question: str
    protocol: dict[str, Any]
    scope_description: str
    acquisition_refs: list[dict[str, Any]]
    declared_complete: bool
    predecessor: dict[str, str] | None
    stage: Stage
    searches: list[dict[str, Any]]
    """The `name` of each file or search, the `count` of its records, and any `method`."""
    imported: int
    canonical: int
    protocol_digest: str
    population_digest: str
    source_manifest_digest: str


class Member(NamedTuple):
    """An entry with what is kept beside it. An alias has a `witness`; a candidate has none."""

    entry_id: str
    canonical_candidate_id: str
    label: str
    source_ref: dict[str, Any]
    record: Mapping[str, Any] = {}
    """The title, abstract and so on, if it was imported."""
    witness: dict[str, Any] | None = None
    position: int = 0
    method: Method | None = None

    def entry(self) -> dict[str, Any]:
        return {
            "entry_id": self.entry_id,
            "canonical_candidate_id": self.canonical_candidate_id,
            "label": self.label,
            "source_ref": self.source_ref,
        }

    @property
    def source_digest(self) -> str:
        return digest(self.source_ref)

    @property
    def title(self) -> str:
        return str(self.record.get("title", self.label))

    @property
    def replaced(self) -> bool:
        """Whether a later search has brought another text in place of this one."""
        return self.witness is not None and self.witness.get("rule") == EARLIER_VERSION
