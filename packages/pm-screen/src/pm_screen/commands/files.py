"""The commands that work on files alone, and need no tracker."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pm_core.cli.session import Invocation, command, progress
from pm_core.text import inert, shorten

if TYPE_CHECKING:
    from pm_screen.records.files import Imported

_files = click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)


def read_with_progress(files: Sequence[Path]) -> "Imported":
    """Read records, with a bar on a terminal. Rows that were passed over are named on stderr."""
    from pm_screen.records.files import read_files

    with progress("Reading", sum(file.stat().st_size for file in files if file.is_file())) as step:
        imported = read_files(files, step)
    for file in imported.files:
        if file.captions:
            lines = shorten(", ".join(map(str, file.captions)), 200)
            click.echo(
                f"{inert(file.name)}: a banner or a total, not a record: line {lines}", err=True
            )
    return imported


def _json_lines(rows: Iterable[object]) -> Iterator[str]:
    import json

    return (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


@command(stream=True)
@_files
def read(invocation: Invocation, files: Sequence[Path]) -> None:
    """Print the records of any database's export as JSON Lines.

    Reads RIS, PubMed, BibTeX, Web of Science, EndNote, CSV, TSV, xlsx and JSON.

    Example:
      pm screen read pubmed.nbib embase.ris
    """
    invocation.write(_json_lines(record.as_json() for record in read_with_progress(files).records))


@command(stream=True)
@_files
def dedupe(invocation: Invocation, files: Sequence[Path]) -> None:
    """Print every record as JSON Lines, with the record that it duplicates and why.

    `duplicate_of` is null for a representative. `maybe_duplicate_of` lists doubtful matches,
    which are never merged.

    Example:
      pm screen dedupe pubmed.nbib embase.ris
    """
    from pm_screen.dedupe import find_duplicates

    records = read_with_progress(files).records
    found = find_duplicates(records)
    sure = {match.id: match for match in found.sure}
    doubtful: dict[str, list[dict[str, str]]] = {}
    for pair in found.doubtful:
        doubtful.setdefault(pair.id, []).append({"id": pair.duplicate_of, "rule": pair.rule})
    rows = (
        {
            "id": record.id,
            "duplicate_of": match.duplicate_of if (match := sure.get(record.id)) else None,
            "duplicate_rule": match.rule if match else None,
            "maybe_duplicate_of": doubtful.get(record.id, []),
        }
        | record.as_json()
        for record in records
    )
    invocation.write(_json_lines(rows))


@command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--label-column", default="label", show_default=True, help="Holds 1 or 0 for each.")
@click.option("--seed", type=int, default=0, show_default=True, help="Shuffles the records.")
def simulate(invocation: Invocation, file: Path, label_column: str, seed: int) -> None:
    """Replay a labelled review in ranked order, and measure the reading saved.

    Example:
      pm screen simulate finished.csv --label-column included --seed 1
    """
    from pm_screen.ranking import simulation

    invocation.show(simulation.simulate(read_with_progress([file]).records, label_column, seed))
