"""Gathering a reader's warnings, so that there is one for each kind of problem."""

from pathlib import Path

_NAMED = 10


class Notes:
    """`unit` is what the file's places are counted in."""

    def __init__(self, path: Path, unit: str = "line") -> None:
        self._path, self._unit = path, unit
        self._places: dict[str, dict[int, None]] = {}

    def add(self, problem: str, place: int) -> None:
        self._places.setdefault(problem, {})[place] = None

    def warnings(self) -> list[str]:
        return [f"{self._where([*at])}: {problem}." for problem, at in self._places.items()]

    def _where(self, places: list[int]) -> str:
        unit = f"{self._unit}s" if places[1:] else self._unit
        more = f" and {len(places) - _NAMED} more" if places[_NAMED:] else ""
        return f"{self._path}, {unit} {', '.join(map(str, places[:_NAMED]))}{more}"
