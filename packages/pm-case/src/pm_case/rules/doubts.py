"""Warning of what a model allows but its author probably did not mean."""

from collections.abc import Iterator, Mapping
from typing import Any

from pm_core.text import shorten


def doubt_warnings(census: Mapping[str, Any]) -> list[str]:
    return list(_warnings(census))


def _warnings(census: Mapping[str, Any]) -> Iterator[str]:
    cells = (cell for each in census["impossible"] for cell in each.items())
    if values := [shorten(f"{factor} = {value}", 80) for factor, value in cells]:
        names = _listed(values, census["impossible_values"])
        yield f"No valid case can hold these values: {names}."
    if constraints := census.get("mismatched"):  # the first stored format has no such member
        places = _listed(constraints, census["mismatched_constraints"])
        yield f"These constraints test for a value that never occurs; is it misspelt? {places}."


def _listed(first: list[str], total: int) -> str:
    """The first few of something, and how many more there are."""
    more = total - len(first)
    return "; ".join([*first, f"and {more} more"] if more else first)
