"""The commands that read a protocol or records from files, and freeze a screening from them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from pm_core.cli.session import Invocation, command, progress
from pm_core.model import parse
from pm_core.refusal import invalid, invalid_file
from pm_core.text import check_text

if TYPE_CHECKING:
    from pm_screen.exchange.intake import Intake
    from pm_screen.operations.import_records import Sourced

Q = TypeVar("Q", bound="Sourced")

MAX_PROTOCOL_BYTES = 2**20

_PATH = click.Path(path_type=Path)
_op = click.option("--op", help="Operation key: repeating a request under it writes nothing twice.")
_revision = click.option("--revision", help="Refuse unless the screening is at this revision.")
_protocol = click.option("--protocol", type=_PATH, metavar="FILE", help="TOML or JSON.")
_records = click.option(
    "--records", type=_PATH, multiple=True, metavar="FILE...", help="Exports in any format."
)
_more_records = click.argument("more", nargs=-1, type=_PATH, metavar="")
_items = click.option(
    "--items", multiple=True, metavar="FILTER", help="This tracker's: all, status:open, type:Bug."
)


def read_plan(path: Path, *, whole: bool = True) -> dict[str, Any]:
    """A protocol file's content, once it is known to be sound; a fault names the file."""
    from pm_core.files import read_document
    from pm_screen.model.plan import Plan, Replan

    content: dict[str, Any] = read_document(path, MAX_PROTOCOL_BYTES)
    if whole:
        parse(Plan, content, source=path).protocol(path)
    elif not parse(Replan, content, source=path).model_fields_set:
        raise invalid_file(path, "is empty.", "Write in it what should change.")
    return content


def _with_records(
    model: type[Q], members: Mapping[str, Any], files: Sequence[Path]
) -> tuple[Q, "Intake | None"]:
    """A checked request, and the records of the files that it names."""
    from pm_screen.commands.files import read_with_progress
    from pm_screen.exchange.intake import from_files

    request = parse(model, {name: value for name, value in members.items() if value})
    check_text(request.submitted(), "personal")
    return request, from_files(read_with_progress(files)) if files else None


@command()
@click.option("--id", help="The new screening's id.")
@_op
@_protocol
@_records
@_items
@click.option("--dedupe", is_flag=True, help="Merge sure duplicates, and queue doubtful pairs.")
@click.option("--input", "text", metavar="JSON", help="A whole definition, or - for stdin.")
@_more_records
def create(
    pm: Invocation,
    protocol: Path | None,
    records: Sequence[Path],
    more: Sequence[Path],
    items: Sequence[str],
    dedupe: bool,
    text: str | None,
    **options: Any,
) -> None:
    """Freeze a question, a protocol and a population.

    Example:
      pm screen create --id review --op birth --protocol protocol.toml --records a.ris b.csv
      pm screen create --id reports --op birth --input - < definition.json
    """
    if text is not None:
        from pm_core.cli.binding import merge_input
        from pm_screen.operations.create import create_screening

        if protocol or records or more or items or dedupe:
            raise invalid("input", "holds a whole definition.", "Give only --id and --op too.")
        return pm.run(create_screening, merge_input(options, text))
    from pm_screen.operations.import_records import STEPS, ImportRequest, import_records

    if protocol is None:
        raise invalid("protocol", "is required.", "Give --protocol and --records, or --input.")
    options |= {"protocol": read_plan(protocol), "items": list(items), "dedupe": dedupe}
    host = pm.host
    request, read = _with_records(ImportRequest, options, [*records, *more])
    with progress("Recording", STEPS) as step:
        created = import_records(host, request, read, step)
    return pm.show(created)


@command()
@click.argument("id")
@_op
@_revision
@_records
@_items
@click.option(
    "--method",
    type=click.Choice(["citations", "websites", "organisations"]),
    help="How they were found, if not in a database.",
)
@_more_records
def update(pm: Invocation, records: Sequence[Path], more: Sequence[Path], **options: Any) -> None:
    """Add a later search. Earlier decisions stand, and only what is new or changed is queued.

    Example:
      pm screen update review --op search-2 --records pubmed-june.nbib
      pm screen update review --op cited --records references.ris --method citations
    """
    from pm_screen.operations.import_records import STEPS
    from pm_screen.operations.update import UpdateRequest, add_search

    host, options["items"] = pm.host, list(options["items"])
    request, read = _with_records(UpdateRequest, options, [*records, *more])
    with progress("Recording", STEPS) as step:
        continued = add_search(host, request, read, step)
    pm.show(continued)
