"""`pm case generate` and `pm case measure`, which work on files and need no tracker."""

import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_args

import click

from pm_case import engine
from pm_case.cli.options import model_options, read_options
from pm_case.cli.progress import searching
from pm_case.formats.models import MAX_FILE_BYTES, ModelOptions, located, parse_model, to_stderr
from pm_case.formats.suites import Form, read_rows, shown, spelled
from pm_core.cli.session import Invocation, command
from pm_core.files import read_text
from pm_core.refusal import Refusal, invalid_file
from pm_core.result import Result

if TYPE_CHECKING:
    from pm_case.engine import Space

_LISTED = 50


@command(stream=True)
@click.argument("model", type=Path)
@model_options
@click.option(
    "--seed-rows", type=Path, metavar="FILE", help="Rows to start from, whole or partial."
)
@click.option("--format", "form", type=click.Choice(get_args(Form)), help="[default: tsv]")
@click.option("--effort", type=click.Choice(["quick", "default", "thorough"]), default="default")
@click.option("--random-seed", type=click.IntRange(0, 2**31), default=0, help="For another suite.")
@click.option("--max-cases", type=click.IntRange(1), help="Print only the most useful rows.")
@click.option("--stats", is_flag=True, help="Say on stderr how large the suite is, and could be.")
def generate(
    pm: Invocation,
    model: Path,
    seed_rows: Path | None,
    form: Form | None,
    effort: "engine.Effort",
    random_seed: int,
    max_cases: int | None,
    stats: bool,
    **given: Any,
) -> None:
    """Print the fewest cases that cover a model: our JSON or TOML, or PICT's language.

    Example: pm case generate model.pict --strength 3 --format csv
    """
    options = read_options(given)
    space = read_space(model, options)
    for factor, value in engine.impossible_values(space):
        to_stderr(
            f"no case can give {space.names[factor]} the value {space.values[factor][value]}."
        )
    fixed = list(read_seeds(seed_rows, space, options)) if seed_rows else []
    with searching() as progress:
        suite = engine.generate(space, effort, fixed, random_seed, progress)
    rows = suite.rows[:max_cases]
    if stats or len(rows) < len(suite.rows):
        covered, feasible = engine.count_covered(space, rows), engine.count_tuples(space).feasible
        bound = "proven optimal" if suite.optimal else f"at least {suite.lower_bound} are needed"
        print(
            f"{len(rows)} cases cover {covered} of {feasible} feasible tuples. "
            f"The whole suite has {len(suite.rows)}: {bound} ({suite.algorithm}).",
            file=sys.stderr,
        )
    words = shown(space.model, rows, options.negative_prefix)
    pm.write(spelled(space.names, words, form or ("json" if pm.json else "tsv")))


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
def measure(pm: Invocation, model: Path, suite: Path, **given: Any) -> None:
    """Say how much of a model an existing suite covers: TSV, CSV or JSON with factor names.

    Example: pm case measure model.pict suite.tsv
    """
    options = read_options(given)
    space = read_space(model, options)
    rows, invalid = [], []
    for line in read_rows(suite, space.model, options.negative_prefix)[0]:
        row = [value for value in line.row if value is not None]
        if None in line.row:
            name = space.names[line.row.index(None)]
            remedy = "Give every case one of the model's values for every factor."
            raise invalid_file(suite, f"has no known value for {name}.", remedy, line=line.number)
        if space.is_valid(row):
            rows.append(row)
        else:
            invalid.append(line.number)
    counts, covered = engine.count_tuples(space), engine.count_covered(space, rows)
    gaps = islice(engine.uncovered_tuples(space, rows), min(_LISTED, counts.feasible - covered))
    pm.show(
        Measured(
            strength=space.strength,
            cases=len(rows) + len(invalid),
            invalid_cases=len(invalid),
            invalid_lines=invalid[:_LISTED],
            feasible_tuples=counts.feasible,
            excluded_tuples=counts.excluded,
            covered_tuples=covered,
            complete=covered == counts.feasible,
            gaps=list(map(space.assignment, gaps)),
        )
    )


def read_space(path: Path, options: ModelOptions) -> "Space":
    """A file's space. A refusal names the file, and each constraint by its line if it has one."""
    text = read_text(path, MAX_FILE_BYTES)
    model = parse_model(text, path, options)

    def place(found: re.Match[str]) -> str:
        rationale = model.constraints[int(found[1])].rationale or ""
        return rationale if re.fullmatch(r"line \d+", rationale) else found[0]

    try:
        return engine.compile_model(model)
    except Refusal as refusal:
        message = re.sub(r"\bconstraints\.(\d+)", place, refusal.message)
        named = Refusal(refusal.code, message, refusal.remedy, refusal.details)
        raise located(named, path, text) from None


def read_seeds(path: Path, space: "Space", options: ModelOptions) -> Iterator[list[int | None]]:
    lines, strangers = read_rows(path, space.model, options.negative_prefix)
    if strangers:
        to_stderr(f"{path}: {strangers} of its columns name no factor, and are dropped.")
    for number, row, unknown in lines:
        cells = tuple((factor, value) for factor, value in enumerate(row) if value is not None)
        if unknown:
            to_stderr(
                f"{path}, line {number}: an unknown value of {', '.join(unknown)} is dropped."
            )
        if engine.completable(space, cells) is None:
            to_stderr(f"{path}, line {number}: the row breaks a constraint, and is skipped.")
        elif cells:
            yield row
