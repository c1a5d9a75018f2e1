"""`pm case measure`, which works on files and needs no tracker."""

from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

import click

from pm_case import engine
from pm_case.cli.options import model_options, read_options
from pm_case.formats.models import read_space
from pm_case.formats.suites import read_suite
from pm_case.rules.doubts import doubt_warnings
from pm_case.rules.layout import Layout
from pm_case.rules.tuples import Cover, missing, places
from pm_case.survey import doubts_of, layout_of
from pm_core.cli.session import Invocation, command
from pm_core.result import Result

_LISTED = 50


class Measured(Result):
    """`invalid_lines` are the first rows that break a constraint. Those cover nothing."""

    scope: ClassVar[str] = "submitted_suite"

    strength: int
    cases: int
    invalid_cases: int
    invalid_lines: list[int]
    feasible_tuples: int
    excluded_tuples: int
    covered_tuples: int
    complete: bool
    gaps: list[dict[str, str]]

    def extent(self) -> tuple[int, int]:
        return len(self.gaps), self.feasible_tuples - self.covered_tuples - len(self.gaps)

    def cuts(self) -> int:
        return len(self.gaps)

    def cut(self, steps: int) -> Self:
        return self.model_copy(update={"gaps": self.gaps[:-steps]})


@command()
@click.argument("model", type=Path)
@click.argument("suite", type=Path)
@model_options
def measure(invocation: Invocation, model: Path, suite: Path, **given: Any) -> None:
    """Say how much of a model an existing suite covers: TSV, CSV or JSON with factor names.

    Example: pm case measure model.pict suite.tsv
    """
    options, warnings = read_options(given), list[str]()
    space = read_space(model, options, warnings.append)
    rows = read_suite(suite, space, options.negative_prefix)
    invalid = {number: None for number, row in rows if not space.is_valid(row)}
    layout = Layout(layout_of(space), "")
    cover = Cover(layout.space, (row for number, row in rows if number not in invalid))
    counts, covered = engine.count_tuples(space), cover.count()
    unheld = (layout.pairs(place.cells) for place in places(missing(cover, lambda _: 0)))
    gaps = (cells for cells in unheld if space.stratum_of(cells).feasible(cells))
    listed = islice(gaps, min(_LISTED, counts.feasible - covered))
    invocation.show(
        Measured(
            strength=space.strength,
            cases=len(rows),
            invalid_cases=len(invalid),
            invalid_lines=list(invalid)[:_LISTED],
            feasible_tuples=counts.feasible,
            excluded_tuples=counts.excluded,
            covered_tuples=covered,
            complete=covered == counts.feasible,
            gaps=list(map(space.assignment, listed)),
            warnings=warnings + doubt_warnings(doubts_of(space)),
        )
    )
