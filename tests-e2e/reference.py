"""Print docs/commands.md, the command reference, from the installed commands."""

import re

import click

from memprove.cli.commands import root as memprove
from pm_core.cli.main import root as pm
from pm_core.cli.session import common_options

COMMON = {option.name for option in common_options()}


def row(parameter, context):
    spelling, meaning = parameter.get_help_record(context)
    return "| `{}` | {} |".format(*(text.replace("|", r"\|") for text in (spelling, meaning)))


def describe(command, context):
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child = command.get_command(context, name)
            if not child.hidden:
                yield from describe(child, click.Context(child, context, name))
        return
    usage = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    yield f"### `{' '.join([context.command_path, *usage])}`"
    whole = f"{command.help}\n{command.epilog or ''}".replace("\b\n", "")
    prose, _, example = whole.partition("Example:")
    yield "\n\n".join(" ".join(paragraph.split()) for paragraph in prose.strip().split("\n\n"))
    options = [
        row(parameter, context)
        for parameter in command.params
        if isinstance(parameter, click.Option)
        and not parameter.hidden
        and (parameter.expose_value or parameter.name not in COMMON)
    ]
    if options:
        yield "\n".join(["| Option | Meaning |", "|---|---|", *options])
    check_example(command, context, example)
    yield "\n".join(["```text", *map(str.strip, example.strip().splitlines()), "```"])


def check_example(command, context, example):
    """Every command has an example, which uses only options that the command has."""
    assert context.command_path in example, f"`{context.command_path}` has no example"
    names = {
        name
        for parameter in command.params
        for name in (*parameter.opts, *parameter.secondary_opts)
    }
    used = set(re.findall(r"(?<= )--?[a-z][a-z-]*", example.partition(" -- ")[0]))
    assert used <= names, f"the example of `{context.command_path}` uses {used - names}"


def page():
    yield "# Command reference"
    yield "Generated from the commands by `nox -s reference`."
    for name, group in (("pm", pm()), ("memprove", memprove)):
        context = click.Context(group, info_name=name)
        yield f"## {name}"
        if name == "pm":
            shared = (row(option, context) for option in common_options())
            yield "\n".join(["| Every command takes | Meaning |", "|---|---|", *shared])
        yield from describe(group, context)


print(*page(), sep="\n\n")
