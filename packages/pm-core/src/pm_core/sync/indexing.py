"""Listing items of any package, whether or not that package is installed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from pm_core.ledger import FIELD, Change, Entry, Item, Text, View
from pm_core.ledger.redaction import Identifiers
from pm_core.plugins import Plugin, load_all, whole_index
from pm_core.refusal import Refusal, Unavailable
from pm_core.sync.shapes import well_shaped
from pm_core.tracker.listing import index_item


class AnyIndex:
    """An indexer for a merge. What its owner cannot list now is listed by a later sync."""

    def __init__(self) -> None:
        self._failed: set[str] = set()

    @cached_property
    def plugins(self) -> Mapping[str, Plugin]:
        return load_all()[0]

    @property
    def identifiers(self) -> Mapping[str, Identifiers]:
        """What a redaction must leave whole, by package; "" is for items that have none."""
        owned = {name: plugin.identifiers for name, plugin in self.plugins.items()}
        return {"": {FIELD: ["created_at"]}, **owned}

    def __call__(self, view: View, item: Item, changes: Sequence[Change]) -> list[Entry | Text]:
        if not all(map(well_shaped, changes)):
            raise Refusal(
                "invalid_record",
                f"The item {item.id} would not be one that pm can list. Nothing was changed.",
                "If it came in a bundle, move that out of the folder and ask whoever wrote it.",
            )
        if "package" in item.fields:
            try:
                return list(whole_index(self.plugins)(view, item, changes))
            except Exception:  # one plugin's fault must not stop everyone's sync
                self._failed.add(item.id)
        return list(index_item(view, item, changes))

    def covers(self, item: Item) -> bool:
        owner = item.fields.get("package")
        return owner is None or (item.id not in self._failed and owner in self.plugins)

    def require_covered(self, item: Item) -> None:
        if not self.covers(item):
            raise Unavailable(
                "plugin_missing",
                f"The plugin that owns {item.id} is not installed, or could not list the outcome. "
                "Nothing was written.",
                "Install it with `pm package install`; `pm package list` shows a broken one.",
            )
