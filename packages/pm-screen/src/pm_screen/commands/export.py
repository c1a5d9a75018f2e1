"""The command that writes a review's records to a file, and the one that reads votes back."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from pm_core.cli.binding import read_pairs
from pm_core.cli.session import Invocation, command
from pm_core.model import parse
from pm_core.refusal import invalid
from pm_core.text import check_text
from pm_screen.model.requests import ScreeningRequest, ScreeningResult
from pm_screen.store.reviews import open_screening

_PATH = click.Path(path_type=Path, dir_okay=False)
_FORMATS = ("ris", "csv", "xlsx", "jsonl")
_DISPOSITIONS = ("included", "excluded", "pending", "uncertain", "conflict")


class Exported(ScreeningResult):
    file: str
    records: int
    votes_withheld: int


@command(stream=True)
@click.argument("id")
@click.option("--output", "-o", type=_PATH, help="The file to write [default: standard output].")
@click.option("--format", type=click.Choice(_FORMATS), help="[default: the file's ending, or csv]")
@click.option("--disposition", type=click.Choice(_DISPOSITIONS), multiple=True, help="Only these.")
@click.option("--stage", type=click.Choice(["title_abstract", "full_text"]), help="If not current.")
@click.option("--duplicates", is_flag=True, help="Add the records that were merged away.")
@click.option("--unblind", is_flag=True, help="Show the votes on candidates that are pending.")
@click.option("--blind", is_flag=True, help="A workbook for one reviewer to fill in.")
@click.option("--reviewer", help="Whose workbook.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def export(pm: Invocation, id: str, output: Path | None, format: Any, **options: Any) -> None:
    """Write the records with their decisions, reasons and notes: RIS, CSV, xlsx or JSON Lines.

    Example:
      pm screen export review --disposition included -o included.ris
      pm screen export review --blind --reviewer second -o second.xlsx
    """
    from pm_screen.exchange import sheets
    from pm_screen.records.writing import write_records
    from pm_screen.store.reviews import at_stage

    format = format or _format_of(output, "xlsx" if options["blind"] else "csv")
    _check_export(output, format, options)
    with pm.host.read() as view:
        screening = open_screening(view, parse(ScreeningRequest, {"id": id}).id)
        if options["stage"]:
            screening = at_stage(screening, options["stage"])
        if options["blind"]:
            sheet = sheets.blank_ballot(screening, screening.slot(options["reviewer"]))
        else:
            shown = {name: options[name] for name in ("duplicates", "unblind")}
            sheet = sheets.decisions(screening, options["disposition"], **shown)
        owner = screening.owner()
    target = output or sys.stdout.buffer
    write_records(target, format, sheet.records, sheet.columns, choices=sheet.choices)
    if output:
        count = len(sheet.records)
        pm.report(Exported(**owner, file=str(output), records=count, votes_withheld=sheet.withheld))


def _format_of(output: Path | None, default: str) -> str:
    ending = output.suffix.lower().removeprefix(".") if output else default
    if ending not in _FORMATS:
        raise invalid("output", "has no known ending.", f"Add --format {'|'.join(_FORMATS)}.")
    return ending


def _check_export(output: Path | None, format: str, options: dict[str, Any]) -> None:
    if output and output.exists() and not options["force"]:
        raise invalid("output", "exists, and may hold votes.", "Name another, or add --force.")
    if not output and format == "xlsx" and sys.stdout.isatty():
        raise invalid("output", "is required for a workbook.", "Add --output FILE.xlsx.")
    if options["reviewer"] and not options["blind"]:
        raise invalid("reviewer", "is for a blind workbook.", "Add --blind, or leave it out.")
    for name in ("disposition", "stage", "duplicates", "unblind"):
        if options["blind"] and options[name]:
            raise invalid(name, "does not go with --blind.", "Leave it out.")


@command("import-votes")
@click.argument("id")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=_PATH)
@click.option("--op", help="Operation key. Without one, a repeat finds its votes unchanged.")
@click.option("--reviewer", help="The slot for votes that name nobody.")
@click.option("--as", "slots", multiple=True, metavar="NAME=SLOT", help="Whose slot a name is.")
@click.option("--criterion", help="For exclusions that name none.")
@click.option("--amend", is_flag=True, help="Replace recorded votes that differ.")
@click.option("--skip-unmatched", is_flag=True, help="Only count records that are not here.")
def import_votes(pm: Invocation, files: Sequence[Path], slots: Sequence[str], **given: Any) -> None:
    """Record the votes in a blind workbook, or in a Rayyan, ASReview or pm export.

    Example:
      pm screen import-votes review second.xlsx
      pm screen import-votes review rayyan.ris --as "Reviewer A=first" --criterion trial
    """
    from pm_screen.exchange.votes import read_votes
    from pm_screen.operations import import_votes as votes

    request = parse(
        votes.ImportVotesRequest, given | {"slots": read_pairs("as", slots, str.rpartition)}
    )
    check_text(given, "personal")
    digests, voted = zip(*map(read_votes, files), strict=True)
    request = request.model_copy(update={"files": list(digests)})
    pm.show(votes.import_votes(pm.host, request, [v for each in voted for v in each]))
