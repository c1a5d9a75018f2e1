"""`pm screen prisma`, which also writes the diagram and the PRISMA2020 tool's table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from pm_core.cli.binding import read_pairs
from pm_core.cli.session import Invocation, command
from pm_core.files import write_file
from pm_core.refusal import invalid

_PATH = click.Path(path_type=Path, dir_okay=False)


@command()
@click.argument("id")
@click.option("--svg", type=_PATH, help="Draw the diagram to this file.")
@click.option("--csv", type=_PATH, help="Write what the PRISMA2020 tool reads to this file.")
@click.option("--label", multiple=True, metavar="NAME=LABEL", help="For a file or a criterion.")
@click.option("--studies", type=int, help="If several included reports are of one study.")
@click.option("--force", is_flag=True, help="Replace a file that this command did not write.")
def prisma(
    pm: Invocation,
    svg: Path | None,
    csv: Path | None,
    label: Sequence[str],
    force: bool,
    **given: Any,
) -> None:
    """Count the PRISMA 2020 flow across stages, searches and revisions, and draw it.

    Example: pm screen prisma review --svg flow.svg --label pubmed.nbib=PubMed
    """
    from pm_screen.operations.prisma import prisma_flow
    from pm_screen.prisma import diagram, table

    if svg and csv and svg.resolve() == csv.resolve():
        raise invalid("csv", "names the same file as --svg.")
    if not force:
        _require_ours("svg", svg, diagram.TITLE)
        _require_ours("csv", csv, '","'.join(table.HEADER))
    counted = prisma_flow(pm.host, given | {"label": read_pairs("label", label, str.rpartition)})
    for path, draw in ((svg, diagram.to_svg), (csv, table.to_csv)):
        if path:
            write_file(path, draw(counted.flow).encode())
    (pm.report if svg or csv else pm.show)(counted)


def _require_ours(option: str, path: Path | None, mark: str) -> None:
    """An earlier diagram may be drawn over, but not a file of records with a like name."""
    if path and path.is_file():
        with path.open("rb") as file:
            if (start := file.read(512)) and mark.encode() not in start:
                problem = "exists, and was not written by this command."
                raise invalid(option, problem, "Name another file, or add --force.")
