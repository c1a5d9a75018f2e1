"""`pm case generate`, which works on files and needs no tracker."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

from pm_case import engine
from pm_case.cli.options import format_option, model_options, read_options, seed_rows_option
from pm_case.cli.output import print_table
from pm_case.cli.progress import searching
from pm_case.formats.models import read_space
from pm_case.formats.printing import Form, shown
from pm_case.formats.suites import read_seeds
from pm_case.model import Effort
from pm_case.rules.doubts import doubt_warnings
from pm_case.survey import cover_of, doubts_of
from pm_core.cli.session import Invocation, command


@command(stream=True)
@click.argument("model", type=Path)
@model_options
@seed_rows_option
@format_option
@click.option(
    "--effort",
    type=click.Choice(get_args(Effort)),
    default="default",
    help="How long to search for a smaller suite.",
)
@click.option(
    "--random-seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For another suite."
)
@click.option("--max-cases", type=click.IntRange(1), help="Print only the most useful rows.")
@click.option("--stats", is_flag=True, help="Say on stderr how large the suite is, and could be.")
def generate(
    invocation: Invocation,
    model: Path,
    seed_rows: Path | None,
    form: Form | None,
    effort: Effort,
    random_seed: int,
    max_cases: int | None,
    stats: bool,
    **given: Any,
) -> None:
    """Print the fewest cases that cover a model: our JSON or TOML, or PICT's language.

    Example: pm case generate model.pict --strength 3 --format csv
    """
    options, warnings = read_options(given), list[str]()
    space = read_space(model, options, warnings.append)
    prefix = options.negative_prefix
    seeds, dropped = read_seeds(seed_rows, space, prefix) if seed_rows else ([], [])
    with searching() as progress:
        suite = engine.generate(space, effort, seeds, random_seed, progress)
    rows = suite.rows[:max_cases]
    warnings += [*doubt_warnings(doubts_of(space)), *dropped]
    print_table(invocation, [space.names, *shown(space.model, rows, prefix)], form, warnings)
    if stats or len(rows) < len(suite.rows):
        covered, feasible = cover_of(space, rows).count(), engine.count_tuples(space).feasible
        bound = "proven optimal" if suite.optimal else f"at least {suite.lower_bound} are needed"
        print(
            f"{len(rows)} cases cover {covered} of {feasible} feasible tuples. "
            f"The whole suite has {len(suite.rows)}: {bound} ({suite.algorithm}).",
            file=sys.stderr,
        )
