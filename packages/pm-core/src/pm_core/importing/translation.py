"""From the original's items to parts of ours. A value that has no place here is kept aside
under `original_NAME`, never dropped."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from pm_core.importing.original import Loss, Original, is_id
from pm_core.ledger import FIELD
from pm_core.sync import shapes
from pm_core.sync.cycles import on_cycles
from pm_core.text import mask
from pm_core.tracker.listing import COMMENT, LINK, TERMINAL
from pm_core.tracker.vocabulary import INVERSE_LINKS, spelled
from pm_digest import JsonError, digest

PROVENANCE = "provenance"
"""The kind of part that holds one event of the original's history."""

Parts = dict[tuple[str, str], Any]

_BY_ROLE = {
    "terminal_canceled": "canceled",
    "terminal": "closed",
    "terminal_done": "closed",
    "blocked": "blocked",
    "draft": "draft",
}
_DELETED = {"title": "Deleted item", "status": "canceled", "close_reason": "Deleted before import"}
_CYCLES_NAMED = 20
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")

# What a field must be to keep its name. The tracker itself derives or owns the last three.
_SHAPES: Mapping[str, shapes.Check] = {
    **shapes.FIELDS,
    "status": shapes.is_text,
    "claim_principal": shapes.is_name,
    "parent": is_id,
    "comments": shapes.list_of(
        lambda row: isinstance(row, dict) and shapes.is_text(row.get("text"))
    ),
    "dependencies": shapes.list_of(
        lambda row: isinstance(row, dict) and is_id(row.get("id")) and is_id(row.get("kind"))
    ),
    **dict.fromkeys(("updated_at", "claimed_by", "package"), lambda _: False),
}


class Translation:
    """Every item's parts, with counts of what the original held and a list of what changed."""

    def __init__(self, original: Original) -> None:
        self._original = original
        self.counts: Counter[str] = Counter()
        self.losses = list(original.losses)
        self.parts: dict[str, Parts] = {}
        links = {name: self._add(name) for name in sorted({*original.items, *original.histories})}
        for name, rows in links.items():
            for row in rows:
                self._link(name, row)
        self._note_cycles()

    def _add(self, name: str) -> list[dict[str, Any]]:
        """Translate an item's fields, comments and history, and return its links."""
        item, history = self._original.items.get(name), self._original.histories.get(name, [])
        self.losses += (Loss(name, what) for what in _doubts(item, history))
        changed: set[str] = set()
        given, history = _storable([item or _DELETED, history], changed)
        self.losses += (Loss(name, what) for what in sorted(changed))

        fields = {"title": name, "type": "Task", "status": "open", "priority": 2}
        for key, value in given.items():
            if key != "id" and value not in (None, "", []):
                fields[_field_name(key, value)] = value
        parts = self.parts[name] = {(PROVENANCE, f"{n:06}"): e for n, e in enumerate(history, 1)}
        comments, links = self._take(fields, "comments"), self._take(fields, "dependencies")
        self.counts["history"] += len(history)
        for number, row in enumerate(comments):
            author, at = row.get("author") or "", row.pop("created_at", None) or ""
            parts[COMMENT, f"{0:08}-{number:08}"] = row | {"author": str(author), "at": str(at)}
        self._settle_status(fields)
        parts |= {(FIELD, key): value for key, value in fields.items()}
        if is_id(blocker := fields.get("blocked_by")) and blocker in self._original.items:
            links.append({"kind": "blocked_by", "id": blocker})
        return links

    def _take(self, fields: dict[str, Any], collection: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = fields.pop(collection, [])
        self.counts[collection] += len(rows)
        return rows

    def _settle_status(self, fields: dict[str, Any]) -> None:
        given = fields["status"]
        if not shapes.FIELDS["status"](status := spelled(given)):
            roles = self._original.roles.get(given, [])
            status = next((ours for role, ours in _BY_ROLE.items() if role in roles), "open")
            fields["original_status"] = given
        fields["status"] = status
        if "claim_principal" in fields and status not in TERMINAL:
            fields["claimed_by"] = fields["claim_principal"]

    def _link(self, name: str, row: dict[str, Any]) -> None:
        """Store a link where `pm link` would. If that item is absent, it stays as it was given."""
        kind, target = spelled(row["kind"]), row["id"]
        if kind in INVERSE_LINKS and target in self.parts:
            name, kind, target = target, INVERSE_LINKS[kind], name
        parts = self.parts[name]
        if kind != "parent" or parts.setdefault((FIELD, "parent"), target) != target:
            parts.setdefault((LINK, f"{kind} {target}"), row | {"kind": kind, "id": target})

    def _note_cycles(self) -> None:
        def blockers(name: str) -> list[str]:
            links = (link for (kind, _), link in self.parts.get(name, {}).items() if kind == LINK)
            return [link["id"] for link in links if link["kind"] == "blocked_by"]

        def parents(name: str) -> list[str]:
            parent = self.parts.get(name, {}).get((FIELD, "parent"))
            return [parent] if parent else []

        for what, onward in (("blockers", blockers), ("parents", parents)):
            for name in islice(on_cycles(self.parts, onward), _CYCLES_NAMED):
                self.losses.append(Loss(name, f"it is in a cycle of {what}, which is kept"))


def _field_name(name: str, value: Any) -> str:
    """A field keeps its name unless that would mean something else here."""
    bare = re.sub("^(original_)+", "", name)
    fits = bare not in _SHAPES or (bare == name and _SHAPES[name](value))
    return name if fits else f"original_{name}"


def _doubts(item: dict[str, Any] | None, history: list[Any]) -> Iterator[str]:
    if item is None:
        yield "it was deleted; its history is kept on a canceled item"
        return
    front_matter = {name: value for name, value in item.items() if name != "body"}
    with suppress(JsonError):
        state = digest({"body": item.get("body", ""), "front_matter": front_matter})
        if history and isinstance(history[-1], dict) and history[-1].get("after_hash") == state:
            return
    yield "its history does not end at its file's hash; both are kept as they were"


def _storable(value: Any, changed: set[str]) -> Any:
    """A copy with credentials masked, and as text any number that the ledger cannot hold."""
    if isinstance(value, str):
        return _storable_text(value, changed)
    if isinstance(value, dict):
        return {
            _storable_text(name, changed): _storable(member, changed)
            for name, member in value.items()
        }
    if isinstance(value, list):
        return [_storable(member, changed) for member in value]
    if isinstance(value, float) or (isinstance(value, int) and abs(value) >= 2**53):
        changed.add("a number that is not a safe integer became text")
        return str(value)
    return value


def _storable_text(text: str, changed: set[str]) -> str:
    text, changes = _cleaned(text)
    changed.update(changes)
    return text


@lru_cache(maxsize=4096)  # a history says the same names, authors and paths over and over
def _cleaned(text: str) -> tuple[str, list[str]]:
    whole = text if text.isascii() else _HALF_A_CHARACTER.sub("\ufffd", text)
    masked = mask(whole, emails=False)
    changes = {
        "half of a surrogate pair became U+FFFD": whole != text,
        "what looked like a credential was masked": masked.credentials,
    }
    return masked.text, [change for change, made in changes.items() if made]
