"""From a bibliographic record to an entry of a screening, and back."""

from typing import Any

from pm_digest import digest
from pm_screen.model.sources import MAX_LABEL
from pm_screen.model.stored import Member
from pm_screen.records import Record


def member_of(record: Record, source_ref: dict[str, Any] | None = None) -> Member:
    """A record as a candidate of its own. Its digest covers its content, and not its id."""
    kept = {name: value for name, value in zip(Record._fields, record, strict=True) if value}
    del kept["id"]
    kept.pop("votes", None)
    source_ref = source_ref or {"imported": "record", "content_digest": digest(kept)}
    return Member(record.id, record.id, _label(record), source_ref, kept)


def _label(record: Record) -> str:
    text = record.title.strip() or record.abstract.strip() or record.id
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    return clipped(text, MAX_LABEL)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def record_of(member: Member) -> Record:
    facts = member.record or {"title": member.label, "url": member.source_ref.get("public_uri", "")}
    return Record(member.entry_id, **facts)
