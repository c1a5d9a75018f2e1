"""Options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from pm_core.refusal import invalid

if TYPE_CHECKING:
    from pm_case.formats.models import ModelOptions

Function = TypeVar("Function", bound=Callable[..., Any])

op_option = click.option("--op", help="Operation key: a repeat under it writes nothing. [required]")
revision_option = click.option("--revision", help="Refuse unless the suite is at this revision.")
seed_rows_option = click.option(
    "--seed-rows", type=Path, metavar="FILE", help="Rows to include, whole or partial."
)


def suite_id(function: Function) -> Function:
    """The suite's id, as the argument or as `--id`; `one_id` joins the two."""
    function = click.option("--id", "id_option", help="The suite's id.")(function)
    return click.argument("id_argument", metavar="ID", required=False)(function)


def one_id(argument: str | None, option: str | None) -> str | None:
    if argument and option:
        raise invalid("id", "is given both as an argument and as an option.")
    return argument or option


def format_option(function: Function) -> Function:
    from pm_case.formats.printing import Form

    choices = click.Choice(get_args(Form))
    return click.option("--format", "form", type=choices, help="[default: tsv]")(function)


def fingerprint_options(name: str, meaning: str) -> Callable[[Function], Function]:
    """`--NAME PATH`, `--NAME-name TEXT` and `--NAME-digest DIGEST`; `fingerprint` reads them."""

    def decorate(function: Function) -> Function:
        for option in (
            click.option(f"--{name}-digest", metavar="DIGEST", help="Or give its digest."),
            click.option(f"--{name}-name", metavar="TEXT", help="Or name it: a version, a commit."),
            click.option(f"--{name}", type=Path, metavar="PATH", multiple=True, help=meaning),
        ):
            function = option(function)
        return function

    return decorate


def fingerprint(
    field: str, paths: Sequence[Path], name: str | None, digest: str | None
) -> str | None:
    if sum((bool(paths), name is not None, digest is not None)) > 1:
        remedy = f"Give one of --{field}, --{field}-name and --{field}-digest."
        raise invalid(field, "is given in more than one way.", remedy)
    if name is not None and not name.strip():
        raise invalid(f"{field}-name", "is empty.")
    if not paths and name is None:
        return digest
    from pm_case.fingerprints import digest_files, digest_name

    return digest_files(paths) if name is None else digest_name(name)


def model_options(function: Function) -> Function:
    """How to read a model file; `read_options` reads them."""
    character: dict[str, Any] = {"metavar": "C", "show_default": True}
    for option in (
        click.option("--case-sensitive", is_flag=True, help="Tell upper from lower case."),
        click.option("--negative-prefix", default="~", help="In a PICT model.", **character),
        click.option("--alias-separator", default="|", help="In a PICT model.", **character),
        click.option("--value-separator", default=",", help="In a PICT model.", **character),
        click.option("--strength", metavar="N|max", help="In place of the model's own, or 2."),
    ):
        function = option(function)
    return function


def read_options(options: dict[str, Any]) -> "ModelOptions":
    """Take the values of `model_options` out of a command's options."""
    from pm_case.formats.models import ModelOptions

    given = {name: options.pop(name) for name in ModelOptions._fields}
    for name in ("value_separator", "alias_separator", "negative_prefix"):
        given[name] = {"tab": "\t", "space": " "}.get(given[name], given[name])
        if len(given[name]) != 1:
            raise invalid(name, "must be one character, `tab` or `space`.")
    strengths = {None: None, "max": "max"} | {str(n): n for n in range(1, 7)}
    if given["strength"] not in strengths:
        raise invalid("strength", "must be 1 to 6, or max.")
    given["strength"] = strengths[given["strength"]]
    return ModelOptions(**given)
