"""Building a recipe's tracker once, as an image from which every reset starts."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from pm_core.envelopes import MAX_BUDGET
from pm_core.host import Host
from pm_core.ledger import SqliteMemory
from pm_core.model import parse
from pm_core.refusal import Refusal, invalid
from pm_digest import sha256
from pm_episodes.contracts.paths import Steps, split
from pm_episodes.contracts.recipe import Recipe, RecipeOperation, Sources
from pm_episodes.tracker import catalog
from pm_episodes.tracker.state import item_state
from pm_episodes.tracker.vault import Vault
from pm_episodes.tracker.withholding import divide, require_withheld, withholds_item

T = TypeVar("T")
KEPT = 8
"""How many built recipes a process keeps."""
_APART = "Create the item first. A withheld item and one that is not cannot name each other."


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


@lru_cache(maxsize=KEPT)
def build_world(recipe: Same[Recipe], withheld_fields: tuple[str, ...]) -> World:
    withheld = [split(field) for field in withheld_fields]
    sources, vault = Sources.of(recipe.value), Vault(recipe.value, withheld)
    with closing(SqliteMemory()) as memory:
        host = catalog.host_on(memory, sources, "setup", MAX_BUDGET)
        for index, step in enumerate(recipe.value.operations):
            catalog.require_operation(step.action, f"recipe.operations.{index}.action")
            try:
                _apply(step, host.replace(author=step.author), vault, withheld)
            except Refusal as refusal:
                remedy = _APART if withheld and refusal.code == "not_found" else "Correct it."
                raise refused(f"recipe.operations.{index}", refusal, remedy) from refusal
        position, written = Position().advanced(host)
        with host.read() as view:
            items = {name: item_state(view, name) for name in sorted(written)}
        image = memory.serialize()
    hidden = vault.close()
    require_withheld(withheld, items, hidden)
    items |= {name: items.get(name, {}) | values for name, values in hidden.items()}
    return World(image, position, sources, items, hidden)


def refused(field: str, refusal: Refusal, remedy: str = "Correct it.") -> Refusal:
    """Refuse the part of a specification that an operation refused."""
    return invalid(field, f"is refused ({refusal.code}). {refusal.message}", remedy)


def _apply(step: RecipeOperation, host: Host, vault: Vault, withheld: Sequence[Steps]) -> None:
    if withholds_item(step.input.get("id"), withheld):
        vault.keep_item(step)
        return
    operation = catalog.operation_named(step.action)
    public, secret = divide(step.action, step.input, withheld)
    if public is None:
        with host.read() as view:
            item = view.item(parse(operation.request, step.input).id).id
    else:
        item = operation(host, public).owner_id
    if secret:
        vault.keep_part(step, item, secret)
