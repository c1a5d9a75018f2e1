"""Command groups that import a command only when it is asked for."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

from pm_core import plugins
from pm_core.cli.session import Invocation, common_options, first_sentence
from pm_core.refusal import Refusal, Unavailable

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class LazyGroup(click.Group):
    """Commands by name: plain click commands, and operations from which one is derived."""

    def __init__(
        self, name: str, summary: str, operations: Mapping[str, Any], commands: Mapping[str, Any]
    ) -> None:
        super().__init__(
            name, help=summary, short_help=first_sentence(summary), params=common_options()
        )
        self.references = {**operations, **commands}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.references)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.references:
            return None
        found = plugins.resolve(self.references[cmd_name])
        if isinstance(found, click.Command):
            return found
        from pm_core.cli.binding import bind

        return bind(cmd_name, found)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (found := self.get_command(ctx, args[0])) or ctx.resilient_parsing:
            return args[0] if found else None, found, args[1:]
        from difflib import get_close_matches

        close = get_close_matches(args[0], self.list_commands(ctx), n=1)
        raise Refusal(
            "invalid_input",
            f"`{ctx.command_path}` has no such command.",
            f"Did you mean `{ctx.command_path} {close[0]}`?"
            if close
            else f"`{ctx.command_path} --help` lists the commands.",
        )


class PluginGroup(LazyGroup):
    """One plugin's commands. One that cannot be imported refuses, and the others still work."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            return super().get_command(ctx, cmd_name)
        except Exception as error:
            return _broken_command(cmd_name, plugins.broken(str(self.name), error), error)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.ensure_object(Invocation).package = str(self.name)
        return super().invoke(ctx)


class HostGroup(LazyGroup):
    """`pm`'s own commands, then a group for each installed plugin."""

    @cached_property
    def points(self) -> dict[str, "EntryPoint"]:
        return plugins.entry_points()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*self.references, *self.points]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.references or cmd_name not in self.points:
            return super().get_command(ctx, cmd_name)
        try:
            plugin = plugins.load(self.points[cmd_name])
        except Unavailable as refusal:
            return _broken_command(cmd_name, refusal, refusal.__cause__)
        return PluginGroup(cmd_name, plugin.summary, plugin.operations, plugin.commands)


def _broken_command(name: str, refusal: Unavailable, cause: BaseException | None) -> click.Command:
    def refuse(**_: object) -> None:
        raise refusal from cause

    return click.Command(
        name,
        callback=refuse,
        help=f"Broken: {refusal.message}",
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    )
