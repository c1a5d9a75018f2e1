"""A model reduced to what reading a suite needs, and the ids of its cases and tuples."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from operator import getitem
from typing import Any

from pm_case.rules.tuples import Block, Cells, Place, Row, TupleSpace
from pm_core.refusal import invalid
from pm_digest import digest

_NUMBER_DIGITS = 8


def case_id(model_digest: str, assignment: Mapping[str, str]) -> str:
    return digest({"model_digest": model_digest, "assignment": dict(assignment)})


class Layout:
    """Names the cells of a tuple space. `stored` is the part that `survey` makes."""

    def __init__(self, stored: Mapping[str, Any], model_digest: str) -> None:
        self.names: Sequence[str] = stored["names"]
        self.values: Sequence[Sequence[str]] = stored["values"]
        self.model_digest = model_digest
        blocks = [Block(*block) for block in stored["blocks"]]
        self.space = TupleSpace([len(each) for each in self.values], blocks, stored["negative"])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    def assignment(self, row: Row) -> dict[str, str]:
        return dict(zip(self.names, map(getitem, self.values, row), strict=True))

    def pairs(self, cells: Iterable[int]) -> tuple[tuple[int, int], ...]:
        """Each cell as the numbers of its factor and its value."""
        factors = ((self.space.factor_of(cell), cell) for cell in cells)
        return tuple((factor, cell - self.space.offsets[factor]) for factor, cell in factors)

    def named(self, cells: Iterable[int]) -> dict[str, str]:
        return {self.names[f]: self.values[f][value] for f, value in self.pairs(cells)}

    def factors(self, names: Iterable[str], field: str) -> list[int]:
        try:
            return [self._places[name] for name in names]
        except KeyError:
            raise invalid(field, "names a factor that the model lacks.", _SEE_MODEL) from None

    def cells(self, assignment: Mapping[str, str], field: str) -> Cells:
        factors = zip(self.factors(assignment, field), assignment.values(), strict=True)
        try:
            return tuple(
                sorted(self.space.offsets[f] + self.values[f].index(v) for f, v in factors)
            )
        except ValueError:
            raise invalid(field, "names a value that its factor lacks.", _SEE_MODEL) from None

    def tuple_id(self, place: Place) -> str:
        """A digest that ends in the tuple's number, so that finding it needs no search."""
        whole = case_id(self.model_digest, self.named(place.cells))
        return f"{whole[:-_NUMBER_DIGITS]}{place.number:0{_NUMBER_DIGITS}x}"

    def id_of(self, cells: Cells) -> str | None:
        """The id of a tuple, if the model asks for it."""
        number = self.space.number_of(cells)
        return None if number is None else self.tuple_id(Place(cells, number))

    def find(self, tuple_id: str) -> Cells | None:
        cells = self.space.cells_at(int(tuple_id[-_NUMBER_DIGITS:], 16))
        return cells if cells and self.id_of(cells) == tuple_id else None


_SEE_MODEL = "Spell it as the model does; `pm export ID --kind model` prints that."
