"""Predicates over recorded state. Each is a value that says whether it holds in a scope.

A missing value satisfies nothing but `field_absent`, so a misspelt path cannot pass by accident.
Inside `where`, a path starts at the member under test, or at the root if it begins with `$`.
"""

import operator
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from pm_episodes.contracts.document import Contradiction, Document, JsonValue, Label, Many, Size
from pm_episodes.contracts.paths import (
    MISSING,
    Path,
    Pattern,
    Steps,
    differences,
    is_collection,
    lookup,
    names,
    same,
    split,
)

ROOT = "$"
MAX_EXCEPTIONS = 10_000


class Scope(NamedTuple):
    """The state now, the state at reset, and the place from which paths start.

    `known` holds what was found by the predicates that go through a collection.
    """

    state: Any
    initial: Any
    known: dict[tuple[int, Steps], bool]
    at: Steps = ()

    def steps(self, path: str) -> Steps:
        steps = split(path)
        return steps[1:] if steps[:1] == (ROOT,) else self.at + steps

    def value(self, path: str) -> Any:
        return lookup(self.state, self.steps(path))

    def members(self, path: str) -> Iterator["Scope"]:
        steps = self.steps(path)
        return (self._replace(at=(*steps, name)) for name in names(self.value(path)))


def _ordered(compare: Callable[[Any, Any], bool], left: object, right: object) -> bool:
    """Numbers are ordered among numbers, and text among text."""
    kinds = {type(left), type(right)}
    return (kinds == {str} or kinds <= {int, float}) and compare(left, right)


def _contains(whole: object, part: object) -> bool:
    if isinstance(whole, list | tuple):
        return any(same(member, part) for member in whole)
    return isinstance(part, str) and part in (whole if isinstance(whole, str) else names(whole))


Order = Literal["eq", "ne", "lt", "le", "gt", "ge"]
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": same,
    "ne": lambda left, right: not same(left, right),
    "lt": partial(_ordered, operator.lt),
    "le": partial(_ordered, operator.le),
    "gt": partial(_ordered, operator.gt),
    "ge": partial(_ordered, operator.ge),
    "contains": _contains,
    "in": lambda part, whole: _contains(whole, part),
}


class _Predicate(Document):
    id: Label | None = None
    kind: str

    @model_serializer(mode="wrap")
    def _as_written(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave out what was not given: a null `expected` differs from none at all."""
        return {
            name: value
            for name, value in dump(self).items()
            if value is not None or name in self.model_fields_set
        }


class FieldEquals(_Predicate):
    kind: Literal["field_equals"]
    path: Path
    expected: JsonValue

    def holds(self, scope: Scope) -> bool:
        return same(scope.value(self.path), self.expected)


class Presence(_Predicate):
    kind: Literal["field_present", "field_absent"]
    path: Path

    def holds(self, scope: Scope) -> bool:
        return (scope.value(self.path) is MISSING) == (self.kind == "field_absent")


class Compare(_Predicate):
    """Compares a value with `expected`, or with the value at the path `other`."""

    kind: Literal["compare"]
    path: Path
    operator: Literal[Order, "contains", "in"]
    expected: JsonValue = None
    other: Path | None = None

    @model_validator(mode="after")
    def _has_one_operand(self) -> Self:
        if ("expected" in self.model_fields_set) == (self.other is not None):
            raise Contradiction("expected", "give either this or `other`")
        return self

    def holds(self, scope: Scope) -> bool:
        left = scope.value(self.path)
        right = self.expected if self.other is None else scope.value(self.other)
        present = left is not MISSING and right is not MISSING
        return present and _OPERATORS[self.operator](left, right)


class _Sweeping(_Predicate):
    """Goes through all that is at `path`, and so is asked only once about each place.

    Otherwise each `$.` inside a `where` would multiply the cost by the size of the workspace.
    """

    path: Path

    def holds(self, scope: Scope) -> bool:
        key = id(self), scope.steps(self.path)
        if key not in scope.known:
            scope.known[key] = self._sweep(scope)
        return scope.known[key]

    @abstractmethod
    def _sweep(self, scope: Scope) -> bool: ...


class Count(_Sweeping):
    kind: Literal["count"]
    where: "Predicate | None" = None
    operator: Order = "eq"
    expected: Size

    def _sweep(self, scope: Scope) -> bool:
        count = sum(not self.where or self.where.holds(each) for each in scope.members(self.path))
        exists = is_collection(scope.value(self.path))
        return exists and _OPERATORS[self.operator](count, self.expected)


class Quantified(_Sweeping):
    kind: Literal["every", "some"]
    where: "Predicate"

    def _sweep(self, scope: Scope) -> bool:
        results = (self.where.holds(each) for each in scope.members(self.path))
        exists = is_collection(scope.value(self.path))
        return exists and (all(results) if self.kind == "every" else any(results))


class Nested(_Predicate):
    """`not` holds when none of its predicates does."""

    kind: Literal["all", "any", "not"]
    predicates: Many["Predicate"] = Field(min_length=1)

    def holds(self, scope: Scope) -> bool:
        results = (predicate.holds(scope) for predicate in self.predicates)
        return all(results) if self.kind == "all" else any(results) == (self.kind == "any")


class Unchanged(_Sweeping):
    """Nothing at `path` differs from the reset, but for `except`, whose patterns start there."""

    kind: Literal["unchanged"]
    path: Path = ""
    allowed: Many[Pattern] = Field((), alias="except", max_length=MAX_EXCEPTIONS)

    def changes(self, scope: Scope) -> Iterator[Steps]:
        steps = scope.steps(self.path)
        before, after = lookup(scope.initial, steps), lookup(scope.state, steps)
        allowed = [split(pattern) for pattern in self.allowed]
        return (steps + rest for rest in differences(before, after, allowed))

    def _sweep(self, scope: Scope) -> bool:
        exists = scope.value(self.path) is not MISSING
        return exists and scope.initial is not MISSING and next(self.changes(scope), None) is None


Predicate = Annotated[
    FieldEquals | Presence | Compare | Count | Quantified | Nested | Unchanged,
    Field(discriminator="kind"),
]
