"""The commands that continue a review, and may read its new protocol from a file."""

from pathlib import Path
from typing import Any

import click

from pm_core.cli.binding import bind
from pm_core.operation import Operation
from pm_core.refusal import invalid
from pm_digest import canonical
from pm_screen.commands.create import read_plan
from pm_screen.operations.advance import advance_screening
from pm_screen.operations.revise import revise_screening
from pm_screen.operations.union import unite_screenings


def _with_protocol_file(name: str, operation: Operation[Any, Any]) -> click.Command:
    """An operation's own command, whose `protocol` may also come from a file."""
    bound = bind(name, operation)
    run: Any = bound.callback

    def callback(protocol_file: Path | None, json_input: str | None, **parsed: Any) -> None:
        if protocol_file:
            if json_input is not None:
                raise invalid("protocol", "cannot be given with --input.", "Give one of them.")
            json_input = canonical({"protocol": read_plan(protocol_file, whole=False)}).decode()
        run(json_input=json_input, **parsed)

    described = "A protocol file. What it does not mention stays as it is."
    option = click.Option(
        ["protocol_file", "--protocol"], type=Path, metavar="FILE", help=described
    )
    bound.params.insert(1, option)
    bound.callback = callback
    return bound


advance = _with_protocol_file("advance", advance_screening)
revise = _with_protocol_file("revise", revise_screening)
union = _with_protocol_file("union", unite_screenings)
