"""Deriving a command from an operation's request model.

A flat field becomes an option, or an argument if it is marked so. If any field is nested, the
command also takes `--input`: a JSON object, inline or from stdin, and never a file's name.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from pm_core.cli.inputs import merge_input as merge_input, read_pairs as read_pairs
from pm_core.cli.session import Command, Invocation
from pm_core.model import Argument, Flags, parse
from pm_core.operation import Operation
from pm_core.refusal import Refusal, invalid

T = TypeVar("T")

_TEXT_MARK = "\0"
"""Hides a leading dash from click. No command line can hold this character."""


class _Shape(NamedTuple):
    """A flat field: one scalar, a list of them, or a dict of them."""

    container: type | None
    scalar: type
    choices: tuple[object, ...] = ()

    @property
    def typed_as(self) -> type:
        return str if self.container is dict else self.scalar

    def complete(self, _: click.Context, __: click.Parameter, typed: str) -> list[str]:
        return [choice for choice in map(str, self.choices) if choice.startswith(typed)]


def _layers(annotation: Any) -> Iterator[Any]:
    """An annotation's metadata, and last the type itself, with `Annotated` and `None` removed."""
    origin, members = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from members[1:]
        yield from _layers(members[0])
    elif origin in (Union, UnionType) and len(members) == 2 and NoneType in members:
        yield from _layers(members[members[0] is NoneType])
    else:
        yield annotation


def _shape(annotation: Any) -> _Shape | None:
    *_, bare = _layers(annotation)
    origin, members = get_origin(bare), get_args(bare)
    if origin is Literal:
        return _Shape(None, type(members[0]), members)
    if origin in (list, dict):
        inner = _shape(members[-1])
        return inner._replace(container=origin) if inner and not inner.container else None
    return _Shape(None, bare) if bare in (str, int, float, bool) else None


def _marker(field: FieldInfo, kind: type[T]) -> T | None:
    layers = [*field.metadata, *_layers(field.annotation)]
    return next((layer for layer in layers if isinstance(layer, kind)), None)


def _described(field: FieldInfo, shape: _Shape) -> str:
    layers = (layer for layer in _layers(field.annotation) if isinstance(layer, FieldInfo))
    description = next(filter(None, (each.description for each in (field, *layers))), "")
    choices = f"[{'|'.join(map(str, shape.choices))}]" if shape.choices else ""
    return f"{description} {choices}".strip()


def _parameters(name: str, field: FieldInfo, shape: _Shape) -> Iterator[click.Parameter]:
    argument, flags = _marker(field, Argument), _marker(field, Flags)
    if argument:
        yield click.Argument(
            [f"positional_{name}"],
            type=shape.typed_as,
            nargs=-1 if argument.words or shape.container else 1,
            required=False,
            metavar=name.upper() if field.is_required() else f"[{name.upper()}]",
            shell_complete=_item_ids if name in ("id", "target") else shape.complete,
        )
    if flags or not argument:
        spellings = flags.spellings.split() if flags else [f"--{name.replace('_', '-')}"]
        yield _option(name, spellings, field, shape, required=field.is_required() and not argument)


def _option(
    name: str, spellings: list[str], field: FieldInfo, shape: _Shape, *, required: bool
) -> click.Option:
    described = _described(field, shape)
    if shape.typed_as is bool:
        first, *others = spellings
        first += f"/--no-{first[2:]}" if field.default is True else ""
        return click.Option([name, first, *others], is_flag=True, default=None, help=described)
    if required:
        described += " [required]"
    elif isinstance(field.default, str | int | float):
        described += f" [default: {field.default}]"
    return click.Option(
        [name, *spellings],
        type=shape.typed_as,
        multiple=shape.container is not None,
        help=described.strip(),
        shell_complete=shape.complete,
    )


def _item_ids(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    try:
        with context.ensure_object(Invocation).host.read() as view:
            return view.ids(typed, limit=200)
    except Refusal:
        return []


def _value(name: str, given: Any, shape: _Shape) -> Any:
    if shape.container is dict:
        return read_pairs(name, given)
    if not isinstance(given, tuple):
        return _unmarked(given)
    values = list(map(_unmarked, given))
    return values if shape.container else " ".join(values)


def _unmarked(given: Any) -> Any:
    return given.removeprefix(_TEXT_MARK) if isinstance(given, str) else given


class _Derived(Command):
    """Its help describes its arguments, and text such as `- first point` may be one of them."""

    arguments: Sequence[tuple[str, str]] = ()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        names = {name for option in options for name in (*option.opts, *option.secondary_opts)}
        valued = {name for option in options if not option.is_flag for name in option.opts}

        def is_text(before: str, argument: str) -> bool:
            dashed = argument.startswith("-") and re.match(r"-\d|[^=\s]+\s", argument)
            return bool(dashed) and before not in valued and argument.split()[0] not in names

        marked = [_TEXT_MARK * is_text(before, a) + a for before, a in pairwise(["", *args])]
        return super().parse_args(ctx, marked)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.arguments:
            with formatter.section("Arguments"):
                formatter.write_dl(self.arguments)
        super().format_options(ctx, formatter)


def bind(name: str, operation: Operation[Any, Any], *, page: str | None = None) -> Command:
    """The command that parses an operation's request, calls it and prints its answer.

    `page` names a function from the host and the request to a web page, which `--html` writes.
    """
    fields: dict[str, FieldInfo] = operation.request.model_fields
    shapes = {key: shape for key, field in fields.items() if (shape := _shape(field.annotation))}
    parameters = [p for key in shapes for p in _parameters(key, fields[key], shapes[key])]
    if nested := [key for key in fields if key not in shapes]:
        members = f"A JSON object, or - for stdin, with: {', '.join(nested)}."
        parameters.append(click.Option(["json_input", "--input"], metavar="JSON", help=members))
    if page:
        described = "Also write it as one self-contained web page."
        parameters.append(click.Option(["--html"], type=Path, metavar="FILE", help=described))

    def callback(json_input: str | None = None, html: Path | None = None, **parsed: Any) -> None:
        options: dict[str, Any] = {}
        for key, given in parsed.items():
            if given not in (None, ()):
                field = key.removeprefix("positional_")
                if field in options:
                    raise invalid(field, "is given both as an argument and as an option.")
                options[field] = _value(field, given, shapes[field])
        invocation = click.get_current_context().ensure_object(Invocation)
        request = merge_input(options, json_input)
        if html:
            from pm_core.plugins import resolve
            from pm_core.ui import write_page

            write_page(html, resolve(page)(invocation.host, parse(operation.request, request)))
        invocation.run(operation, request)

    command = _Derived(name, params=parameters, callback=callback, help=operation.__doc__)
    command.arguments = [
        (key.upper(), described)
        for key, shape in shapes.items()
        if _marker(fields[key], Argument) and (described := _described(fields[key], shape))
    ]
    return command
