"""What the families share: dice, a recipe under construction, and the rest of a specification."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from typing import Any, NamedTuple, TypeVar

from pm_core.envelopes import MAX_BUDGET
from pm_core.ledger import SqliteMemory
from pm_core.refusal import Unavailable
from pm_episodes.checking import calibration_of, sample_observations
from pm_episodes.contracts.document import define
from pm_episodes.contracts.recipe import Recipe
from pm_episodes.contracts.specification import EpisodeSpecification, define_episode_specification
from pm_episodes.tracker import catalog
from pm_episodes.tracker.world import Same, build_world

T = TypeVar("T")
Json = dict[str, Any]

READING = ("context", "list", "next", "search", "get", "history")
_TOKENS = 1600
_CHORES = (
    *("Renew the staging certificate", "Archive last quarter's dashboards", "Tidy the changelog"),
    *("Review the on-call rota", "Prune unused feature flags", "Refresh the style guide"),
    *("Audit the backup schedule", "Label the spare hardware", "Rewrite the welcome guide"),
)


def action(name: str, /, **request: Any) -> Json:
    return {"action": name, "input": request}


def equals(path: str, expected: Any) -> Json:
    return {"kind": "field_equals", "path": path, "expected": expected}


def all_of(name: str | None, *predicates: Json) -> Json:
    return {"id": name, "kind": "all", "predicates": predicates}


def nothing_else(*allowed: str) -> Json:
    return {"id": "nothing-else-changed", "kind": "unchanged", "path": "items", "except": allowed}


class Task(NamedTuple):
    """What a family decides. `read` is the one declared read; `brief` is its smaller tier."""

    text: str
    items: Sequence[str]
    actions: Sequence[str]
    predicates: Sequence[Json]
    reference: Sequence[Json]
    damaging: Sequence[Json]
    read: Json
    brief: Sequence[str] = ("data.rows.*.id", "data.rows.*.status")
    withheld: Sequence[str] = ()


class Workshop:
    """Its dice are SHA-256 of the name and a counter, so no version of Python changes a task."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.operations: list[Json] = []
        self._throws = count()
        self._ids: set[str] = set()

    def number(self, least: int, most: int) -> int:
        throw = sha256(f"{self.name}\0dice\0{next(self._throws)}".encode()).digest()
        return least + int.from_bytes(throw) % (most - least + 1)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.number(0, len(options) - 1)]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        left = list(options)
        return [left.pop(self.number(0, len(left) - 1)) for _ in options]

    def sample(self, options: Sequence[T], least: int, most: int) -> list[T]:
        return self.shuffled(options)[: self.number(least, most)]

    def new_id(self) -> str:
        """An id that says nothing about its item's part in the task."""
        while (name := f"pm-{self.number(100, 999)}") in self._ids:
            pass
        self._ids.add(name)
        return name

    def do(self, name: str, /, *, author: str = "setup", **request: Any) -> None:
        self.operations.append(action(name, **request) | {"author": author})

    def create(self, title: str, **request: Any) -> str:
        request = {"id": self.new_id(), "title": title, **request}
        self.do("create", **request)
        return str(request["id"])

    def bystanders(self) -> list[str]:
        """Items that have nothing to do with the task."""
        chores = self.sample(_CHORES, 2, 4)
        return [self.create(title, type="Chore", priority=self.number(0, 4)) for title in chores]

    def require(self, operation: str, distribution: str) -> None:
        if not catalog.is_operation(operation):
            raise Unavailable(
                "plugin_missing",
                f"family: this one needs {distribution}, which is not installed or cannot load.",
                f"Install it by its path, packages/{distribution} in the suite's repository.",
            )

    def ask(self, read: Json) -> Json:
        """What a read would answer in the workspace as it is so far."""
        world = build_world(Same(define(Recipe, self.recipe())), ())
        with catalog.host_on(SqliteMemory(world.image), world.sources, "setup", MAX_BUDGET) as host:
            answer = catalog.operation_named(read["action"])(host, read["input"])
            return dict(answer.model_dump(mode="json"))

    def recipe(self) -> Json:
        return {"seed": self.name, "clock": "2026-01-05T09:00:00Z", "operations": self.operations}

    def specification(self, task: Task) -> EpisodeSpecification:
        """The whole specification, calibrated on its own workspace."""
        answer = f"reads.{task.read['action']}"
        read = {"command": task.read["action"], "input": task.read["input"]}
        draft = define_episode_specification(
            {
                "id": self.name,
                "version": 1,
                "mode": "benchmark",
                "task": task.text,
                "task_item_ids": task.items,
                "actions": task.actions,
                "limits": {
                    "max_actions": 20
                    + 2 * (len(task.reference) + len(task.predicates) + len(self._ids)),
                    "max_observations": 20,
                    "max_tokens_per_observation": _TOKENS,
                },
                "observable_fields": [answer],
                "withheld_fields": task.withheld,
                "observation": {
                    "id": "overview",
                    "version": 1,
                    "reads": [read | {"budget_tokens": _TOKENS}],
                    "calibration": calibration_of([0]),
                    "corpus_dependence": {"kind": "bounded", "dimension": "items", "maximum": 50},
                    "tiers": [
                        {"id": "full", "max_tokens": _TOKENS, "fields": [f"{answer}.data"]},
                        {
                            "id": "brief",
                            "max_tokens": _TOKENS // 4,
                            "fields": [f"{answer}.{field}" for field in task.brief],
                        },
                    ],
                },
                "verdict": {"id": self.name, "version": 1, "predicates": task.predicates},
                "reference": task.reference,
                "damaging": task.damaging,
                "recipe": self.recipe(),
            }
        )
        sizes = [sample.receipt.emitted_bytes or 0 for sample in sample_observations(draft)]
        observation = draft.observation.model_copy(update={"calibration": calibration_of(sizes)})
        return draft.model_copy(update={"observation": observation})
