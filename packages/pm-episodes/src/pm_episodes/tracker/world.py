"""Building a recipe's tracker once, as an image from which every reset starts."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from pm_core.envelopes import MAX_BUDGET
from pm_core.host import Host
from pm_core.ledger import Ledger, SqliteMemory
from pm_core.model import parse
from pm_core.refusal import Refusal, invalid
from pm_digest import sha256
from pm_episodes.contracts.paths import Steps, matches, split
from pm_episodes.contracts.recipe import Recipe, RecipeOperation, Sources
from pm_episodes.tracker import catalog
from pm_episodes.tracker.state import item_state
from pm_episodes.tracker.withholding import ITEMS, divide, set_aside

T = TypeVar("T")
KEPT = 8
"""How many built recipes a process keeps."""


@dataclass(frozen=True, eq=False)
class Same(Generic[T]):
    """A cache key that stands for one object, so that a large one is never compared."""

    value: T

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Same) and other.value is self.value


class Position(NamedTuple):
    """How many events a ledger holds, and a digest of them all, in order."""

    events: int = 0
    state_id: str = sha256(b"")

    def advanced(self, host: Host) -> tuple["Position", set[str]]:
        """The position of the host's ledger now, and the items written since this one."""
        events, state_id, items = *self, set()
        with host.read() as view:
            for events, event in view.events_after(self.events):  # noqa: B007 - the last is kept
                state_id = sha256((state_id + event.digest).encode())
                items.add(event.item)
        return Position(events, state_id), items


class World(NamedTuple):
    """A built recipe. `items` is its recorded state, which has what the `image` lacks: `vault`."""

    image: bytes
    position: Position
    sources: Sources
    items: dict[str, dict[str, Any]]
    vault: dict[str, dict[str, Any]]


def host_on(memory: SqliteMemory, sources: Sources, author: str, budget: int) -> Host:
    return Host(Ledger(memory), author, clock=sources.now, ids=sources.ids, budget=budget)


@lru_cache(maxsize=KEPT)
def build_world(recipe: Same[Recipe], withheld_fields: tuple[str, ...]) -> World:
    withheld = [split(field) for field in withheld_fields]
    sources = Sources.of(recipe.value)
    vault: dict[str, dict[str, Any]] = {}
    with closing(SqliteMemory()) as memory:
        host = host_on(memory, sources, "setup", MAX_BUDGET)
        for index, operation in enumerate(recipe.value.operations):
            place = f"recipe.operations.{index}"
            if not catalog.is_operation(operation.action):
                raise invalid(f"{place}.action", catalog.UNKNOWN, catalog.REMEDY)
            try:
                _apply(host.replace(author=operation.author), operation, withheld, vault)
            except Refusal as refusal:
                raise invalid(place, f"is refused ({refusal.code}). {refusal.message}") from refusal
        position, written = Position().advanced(host)
        with host.read() as view:
            items = {name: item_state(view, name) for name in sorted(written)}
        image = memory.serialize()
    _require_withheld(withheld, items, vault)
    items |= {name: items.get(name, {}) | values for name, values in vault.items()}
    return World(image, position, sources, items, vault)


def _apply(
    host: Host, step: RecipeOperation, withheld: Sequence[Steps], vault: dict[str, dict[str, Any]]
) -> None:
    operation = catalog.operation_named(step.action)
    public, secret = divide(step.action, step.input, withheld)
    if not secret and public is not None:
        operation(host, public)
        return
    request = parse(operation.request, step.input).model_dump()
    item = request["id"] if public is None else operation(host, public).owner_id
    if public is None and step.action != "create" and item not in vault:
        with host.read() as view:
            view.item(item)
    set_aside(vault.setdefault(item, {}), secret, request)


def _require_withheld(withheld: Sequence[Steps], items: object, vault: object) -> None:
    """Refuse a pattern that would hide less than it seems to."""
    for index, pattern in enumerate(withheld):
        if matches({ITEMS: _without_blanks(items)}, pattern):
            raise invalid(
                f"withheld_fields.{index}",
                "names a value that the tracker cannot keep from an agent.",
                "Withhold a whole item, or its comments, description, body, tags, assignee or a "
                "field of your own, and set it with `create`, `update` or `comment`.",
            )
        if not matches({ITEMS: vault}, pattern):
            raise invalid(
                f"withheld_fields.{index}",
                "names nothing that the recipe writes.",
                "Write it as `items.<id>.<field>`, with `*` for any id.",
            )


def _without_blanks(items: Any) -> dict[str, Any]:
    return {
        name: {field: value for field, value in item.items() if value not in ([], {})}
        for name, item in items.items()
    }
