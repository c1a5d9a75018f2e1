"""A second tracker, which runs the withheld parts of a recipe and which no agent can reach."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from pm_core.envelopes import MAX_BUDGET
from pm_core.host import Host
from pm_core.ledger import SqliteMemory
from pm_core.result import Result
from pm_digest import sha256
from pm_episodes.contracts.paths import MISSING, Steps, below, select
from pm_episodes.contracts.recipe import Recipe, RecipeOperation, Sources
from pm_episodes.tracker.catalog import host_on, operation_named
from pm_episodes.tracker.state import ITEMS, item_state

_TITLE = "Stand-in"


class Vault:
    """A withheld item is here under its own id. Another's withheld fields are on a stand-in."""

    def __init__(self, recipe: Recipe, withheld: Sequence[Steps]) -> None:
        self._recipe, self._withheld = recipe, withheld
        self._holders: dict[str, str] = {}

    @cached_property
    def _host(self) -> Host:
        return host_on(SqliteMemory(), Sources.of(self._recipe), "setup", MAX_BUDGET)

    def keep_item(self, step: RecipeOperation) -> None:
        """Run a step on an item that is withheld whole."""
        if item := self._run(step.action, step.input, step.author).owner_id:
            self._holders[item] = item

    def keep_part(self, step: RecipeOperation, item: str, part: Mapping[str, Any]) -> None:
        """Run the withheld part of a step on an item that the agent can see."""
        stand_in = {"id": sha256(item.encode()), "title": _TITLE}
        if item not in self._holders and step.action != "create":
            self._run("create", stand_in, step.author)
        self._holders[item] = stand_in["id"]
        request = {**part, **stand_in, "op": step.input.get("op")}
        request.pop("revision", None)
        if step.action == "comment":
            del request["title"]
        self._run(step.action, request, step.author)

    def close(self) -> dict[str, dict[str, Any]]:
        """Release the tracker, and return what is withheld of each item."""
        if not self._holders:
            return {}
        with self._host, self._host.read() as view:
            kept = {
                item: select(item_state(view, holder), below(self._withheld, ITEMS, item))
                for item, holder in self._holders.items()
            }
        return {item: values for item, values in kept.items() if values is not MISSING}

    def _run(self, action: str, request: Mapping[str, Any], author: str) -> Result:
        result: Result = operation_named(action)(self._host.replace(author=author), request)
        return result
