"""The plugin contract. A distribution declares one entry point in the `pm.plugins` group.

The entry point's name is the command group (`pm NAME ...`) and its value is a `Plugin`. Any
operation, command or hook may be given as a `"module:attribute"` string, and is then imported
only when it is needed.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from pm_core.ledger import Change, Entry, Indexer, Item, Text, View
from pm_core.refusal import Unavailable
from pm_core.tracker.listing import index_item

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    import click

    from pm_core.operation import Operation
    from pm_core.ui import Views

GROUP = "pm.plugins"
REFERENCE_IDENTIFIERS = ("item_id", "item_hash", "field_pointer", "content_digest")
"""For `Plugin.identifiers`, where a part holds one of `pm_core.references`."""


class Todo(NamedTuple):
    """What is left of an unfinished item, and the exact command that continues it."""

    state: str
    command: str


class Plugin(NamedTuple):
    """What a package adds to `pm`. It owns the items whose `package` field is its name."""

    summary: str
    operations: Mapping[str, "Operation[Any, Any] | str"] = {}
    """By command name. Each becomes a command, unless `commands` has one of that name."""
    commands: Mapping[str, "click.Command | str"] = {}
    """Plain click commands, for what reads files or prints a stream."""
    indexer: Indexer | str | None = None
    """The indexer that its writes pass to `Host.commit`, for rebuilding and verifying."""
    unfinished: Callable[[View, Item], Todo | None] | str | None = None
    """Says for `pm context` what is left to do in one of its items."""
    guidance: str = ""
    """Its snippet for AGENTS.md."""
    views: "Views | str | None" = None
    """Its pages in `pm ui`."""
    identifiers: Mapping[str, Collection[str]] = {}
    """By kind of part, the members that hold ids or keywords, which `pm redact` leaves whole."""


def resolve(reference: Any) -> Any:
    """Import what a `"module:attribute"` string names; anything else stands for itself."""
    if not isinstance(reference, str):
        return reference
    module, _, attribute = reference.partition(":")
    return getattr(import_module(module), attribute)


def entry_points() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points as installed

    return {point.name: point for point in sorted(installed(group=GROUP), key=lambda p: p.name)}


def broken(name: str, error: BaseException) -> Unavailable:
    return Unavailable(
        "plugin_broken",
        f"The {name} plugin failed ({type(error).__name__}).",
        "Reinstall or uninstall it; `pm package list` names its distribution, "
        "and PM_DEBUG=1 shows the traceback.",
        {"plugin": name},
    )


def load(point: "EntryPoint") -> Plugin:
    try:
        plugin = point.load()
        if not isinstance(plugin, Plugin):
            raise TypeError("the entry point is not a pm_core.plugins.Plugin")
    except (Exception, SystemExit) as error:
        raise broken(point.name, error) from error
    return plugin


def load_all() -> tuple[dict[str, Plugin], dict[str, Unavailable]]:
    """The installed plugins that load, and what is wrong with each of the others."""
    plugins, faults = {}, {}
    for name, point in entry_points().items():
        try:
            plugins[name] = load(point)
        except Unavailable as refusal:
            faults[name] = refusal
    return plugins, faults


def whole_index(plugins: Mapping[str, Plugin]) -> Indexer:
    """An indexer for any item: the tracker's, then that of the plugin which owns the item."""

    def index(view: View, item: Item, changes: Sequence[Change]) -> Iterator[Entry | Text]:
        yield from index_item(view, item, changes)
        owner = plugins.get(item.fields.get("package", ""))
        if owner and owner.indexer:
            yield from resolve(owner.indexer)(view, item, changes)

    return index
