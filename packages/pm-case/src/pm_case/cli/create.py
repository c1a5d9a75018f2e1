"""`pm case create` and `pm case successor`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pm_case.cli.options import (
    fingerprint,
    fingerprint_options,
    model_options,
    one_id,
    op_option,
    read_options,
    revision_option,
    seed_rows_option,
    suite_id,
)
from pm_case.cli.output import show_warned
from pm_case.operations.creation import create_case_model, create_successor
from pm_core.cli.binding import merge_input
from pm_core.cli.session import Invocation, command
from pm_core.refusal import invalid

if TYPE_CHECKING:
    from pm_case.formats.models import ModelOptions

_subject_options = fingerprint_options("subject", "A file or folder that is under test.")


@command()
@suite_id
@op_option
@click.option("--model", "file", type=Path, metavar="FILE", help="JSON, TOML or a PICT model.")
@seed_rows_option
@click.option("--title", help="By default the model's key.")
@model_options
@_subject_options
@click.option("--related", multiple=True, metavar="ID", help="An item to link to.")
@click.option("--input", "text", metavar="JSON", help="A JSON object, or - for stdin, with: model.")
def create(
    invocation: Invocation,
    id_argument: str | None,
    id_option: str | None,
    file: Path | None,
    seed_rows: Path | None,
    subject: tuple[Path, ...],
    subject_name: str | None,
    subject_digest: str | None,
    related: tuple[str, ...],
    text: str | None,
    **options: Any,
) -> None:
    """Freeze a model as a new suite. It never changes; an edited model makes another suite.

    Example: pm case create --id suite --op birth --model model.toml --subject-name 1.0.0
    """
    reading = read_options(options)
    options |= {"id": one_id(id_argument, id_option), "related": list(related) or None}
    request = merge_input(options, text)
    warnings: list[str] = []
    if file:
        if "model" in request:
            raise invalid("model", "is given both as a file and in --input.", "Give one.")
        request |= _from_files(file, seed_rows, reading, warnings)
    elif seed_rows:
        raise invalid("seed_rows", "goes with --model.", "With --input, list `seed_rows` in it.")
    if isinstance(model := request.get("model"), dict):
        if digest := fingerprint("subject", subject, subject_name, subject_digest):
            model["subject_digest"] = digest
        if reading.strength:
            model["strength"] = reading.strength
        if reading.case_sensitive:
            model["case_sensitive"] = True
    show_warned(invocation, create_case_model(invocation.host, request), warnings)


def _from_files(
    model: Path, seed_rows: Path | None, reading: "ModelOptions", warnings: list[str]
) -> dict[str, Any]:
    """The members of a request that these files give, read as `generate` reads them."""
    from pm_case.formats.models import read_space

    space = read_space(model, reading, warnings.append)
    members: dict[str, Any] = {"model": space.model.model_dump(mode="json", exclude_defaults=True)}
    if seed_rows:
        from pm_case.formats.suites import read_seeds

        seeds, dropped = read_seeds(seed_rows, space, reading.negative_prefix)
        members["seed_rows"] = list(map(space.assignment, seeds))
        warnings += dropped
    return members


@command()
@click.argument("predecessor")
@click.option("--id", help="The new suite's id. [required]")
@op_option
@_subject_options
@click.option("--title", help="By default the predecessor's.")
@revision_option
def successor(
    invocation: Invocation,
    subject: tuple[Path, ...],
    subject_name: str | None,
    subject_digest: str | None,
    **options: Any,
) -> None:
    """Begin the next release's suite: the same model and cases, a new subject, and no outcomes.

    With no subject given, the new id names it.

    Example: pm case successor v1 --id v2 --op birth --subject dist/app.whl
    """
    options["subject_digest"] = fingerprint("subject", subject, subject_name, subject_digest)
    invocation.run(create_successor, merge_input(options, None))
