"""What the commands share: options, calling the Python API, and printing its answer."""

import sys
from collections.abc import Mapping
from inspect import cleandoc
from typing import TYPE_CHECKING, Any

import click
import orjson

import memprove
from pm_core.cli.main import abandon_stdout
from pm_core.refusal import Unavailable

if TYPE_CHECKING:
    from pm_core.result import Result

_ENVELOPE = {"source_completeness", "shortened", "revision", "committed_revision", "operation_id"}

option = click.option
task_option = option("--task", metavar="ID", help="The Task [default: the current one].")
op_option = option("--op", metavar="KEY", help="Repeating a write under its key writes it once.")


class Group(click.Group):
    """Keeps each command's `Example:` paragraph from being rewrapped."""

    group_class = type

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        cmd.help = cleandoc(cmd.help or "").replace("Example:", "\b\nExample:")
        super().add_command(cmd, name)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in options.items()
        if value is not None and value is not False and value != ()
    }


def call(name: str, options: Mapping[str, Any]) -> Any:
    creating = name == "begin" and options["new_task"] is not None
    with memprove.open_workspace(create=creating) as host:
        return getattr(memprove, name)(host, given(options))


def emit(data: bytes) -> None:
    """Print exact bytes, whatever the platform's encoding and line ends."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        abandon_stdout()
        if isinstance(error, BrokenPipeError):
            raise
        message = f"The command ran, but its answer could not be printed: {error.strerror}."
        raise Unavailable("io_error", message, "See `memprove resume --text`.") from None


def tell(note: str) -> None:
    click.echo(f"memprove: {note}", err=True)


def show(document: object) -> None:
    from pm_core.text import inert_json

    emit(orjson.dumps(inert_json(document)) + b"\n")


def answer(result: "Result") -> None:
    members = result.model_dump(mode="json", exclude=_ENVELOPE, exclude_defaults=True)
    if members.get("replayed") is False:
        del members["replayed"]
    show({"task" if name == "owner_id" else name: value for name, value in members.items()})
