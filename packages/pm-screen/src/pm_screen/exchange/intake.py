"""Records on their way into a screening, from files, from a request or from the tracker."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pm_core.ledger import Item
from pm_digest import digest
from pm_screen.model.imported import member_of
from pm_screen.model.stored import Member
from pm_screen.records import Record

if TYPE_CHECKING:
    from pm_screen.records.files import Imported


class Intake(NamedTuple):
    members: Sequence[Member]
    acquisition_refs: list[dict[str, Any]]
    files: list[dict[str, Any]]
    """What the receipt says of each source."""

    def searches(self) -> list[dict[str, Any]]:
        return [{"name": file["name"], "count": file["records"]} for file in self.files]


def from_files(imported: "Imported") -> Intake:
    from pm_core.text import inert, mask

    names = [mask(" ".join(inert(file.name).split())).text[:256] for file in imported.files]
    files = list(zip(names, imported.files, strict=True))
    return Intake(
        list(map(member_of, imported.records)),
        [{"imported": name, "content_digest": file.sha256} for name, file in files],
        [_counted(name, f.format, f.count, f.emails, f.credentials) for name, f in files],
    )


def from_values(values: Sequence[Mapping[str, Any]]) -> Intake:
    """Records given as JSON objects. They are masked, and given ids, as a file's would be."""
    records = [Record(**{**value, "id": value.get("id") or ""}) for value in values]
    return _unfiled("request", records, [None] * len(records))


def from_items(items: Sequence[Item]) -> Intake:
    """The tracker's own items, each pinned by a native reference to all of its fields."""
    pins: list[dict[str, Any] | None] = [
        {
            "item_id": item.id,
            "item_hash": item.revision,
            "field_pointer": "",
            "content_digest": digest(item.fields),
        }
        for item in items
    ]
    return _unfiled("tracker", list(map(_item_record, items)), pins)


def _item_record(item: Item) -> Record:
    prose = (item.fields.get(name) for name in ("description", "body", "acceptance_criteria"))
    return Record(
        item.id,
        item.fields.get("title", ""),
        "\n\n".join(str(text) for text in prose if text),
        year=int(item.created_at[:4]),
        extra={"type": item.type, "status": item.fields.get("status", "")},
    )


def _unfiled(name: str, records: list[Record], pins: Sequence[dict[str, Any] | None]) -> Intake:
    from pm_screen.records.cleaning import Cleaner, identify

    cleaner = Cleaner()
    records = list(map(cleaner.record, records))
    identify(records)
    members = list(map(member_of, records, pins))
    content_digest = digest([f"{m.entry_id} {m.source_ref['content_digest']}" for m in members])
    return Intake(
        members,
        [{"imported": name, "content_digest": content_digest}],
        [_counted(name, name, len(records), cleaner.emails, cleaner.credentials)],
    )


def _counted(name: str, format: str, records: int, emails: int, credentials: int) -> dict[str, Any]:
    masked = {"emails_masked": emails, "credentials_masked": credentials}
    return {"name": name, "format": format, "records": records, **masked}
