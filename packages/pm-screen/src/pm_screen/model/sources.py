"""References to what is screened, and to the evidence about it."""

from typing import Annotated, Any

from pydantic import AfterValidator, Discriminator, Field, Tag

from pm_core.model import Digest, Frozen, Key, trimmed
from pm_core.references import ArtifactRef, NativeRef
from pm_digest import canonical

MAX_LABEL = 160


class ImportedRef(Frozen):
    """Content without a public address: a file, or a record that the screening itself keeps."""

    imported: Key = Field(description="A file's name, or `record`.")
    content_digest: Digest


def _form(reference: Any) -> str:
    members = reference if isinstance(reference, dict) else getattr(reference, "__dict__", {})
    if "item_id" in members:
        return "native"
    return "imported" if "imported" in members else "artifact"


SourceRef = Annotated[
    Annotated[ArtifactRef, Tag("artifact")]
    | Annotated[NativeRef, Tag("native")]
    | Annotated[ImportedRef, Tag("imported")],
    Discriminator(_form),
]


def _in_order(references: list[SourceRef]) -> list[SourceRef]:
    if len(references) < 2:
        return references
    distinct = {canonical(reference.model_dump()): reference for reference in references}
    return [distinct[spelling] for spelling in sorted(distinct)]


References = Annotated[list[SourceRef], AfterValidator(_in_order)]
"""Sorted and without repeats, so that their order never changes a digest."""


class Entry(Frozen):
    entry_id: Key
    canonical_candidate_id: Key
    label: Annotated[str, trimmed(MAX_LABEL)]
    source_ref: SourceRef
