"""The commands that write claims. Some of their options attach to the statement before them."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from memprove.cli.common import Group, answer, call, op_option, option, task_option
from pm_core.refusal import invalid

_STATEMENTS = ("facts", "open_items")
_ATTACHED = ("evidence", "supersedes", "watch", "cases")
_ORDER = "memprove.order"


class OrderedCommand(click.Command):
    """A command that notes the order in which its options were given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        ctx.meta[_ORDER] = [parameter.name for parameter in order]
        return super().parse_args(ctx, args)


def grouped(context: click.Context, options: dict[str, Any]) -> dict[str, Any]:
    """The request that the options spell."""
    values: dict[str, Iterator[Any]] = {n: iter(options[n]) for n in (*_STATEMENTS, *_ATTACHED)}
    request = {name: value for name, value in options.items() if name not in values}
    order: Sequence[str] = context.meta[_ORDER]
    last: dict[str, Any] | None = None
    for name in order:
        if name in _STATEMENTS:
            last = {"text": next(values[name])}
            request.setdefault(name, []).append(last)
        elif name in ("reaffirm", "reaffirm_all"):
            last = None
        elif name in _ATTACHED:
            if last is None and name != "evidence":
                raise invalid(name, "must follow the --fact or --open that it belongs to.")
            (request if last is None else last).setdefault(name, []).append(next(values[name]))
    return request


@click.group(cls=Group)
def checkpoint() -> None:
    """Record what is known."""


@checkpoint.command(cls=OrderedCommand)
@option("--fact", "facts", multiple=True, help="What the tests show. Conclusion first.")
@option("--open", "open_items", multiple=True, help="What is unresolved.")
@option("--next", required=True, help="The next action.")
@option("--evidence", multiple=True, metavar="RUN", help="rN or last, for the statement before.")
@option("--supersedes", multiple=True, type=int, help="A claim that the statement before replaces.")
@option("--watch", multiple=True, metavar="GLOB", help="Only these files stale the fact before.")
@option("--case", "cases", multiple=True, help="A test that must have passed, for the fact before.")
@option("--reaffirm", multiple=True, type=int, help="Bind this fact to a fresh run.")
@option("--reaffirm-all", is_flag=True, help="The same for each stale fact whose command passed.")
@option("--withdraw", multiple=True, type=int, help="Retire this claim with no replacement.")
@option("--withdraw-reason", help="Why. Required for a fact.")
@task_option
@op_option
@click.pass_context
def create(context: click.Context, /, **options: Any) -> None:
    """Record facts, open items and the next action, all or nothing.

    Example: memprove checkpoint create --fact "Short headers are refused" --next "Fuzz it"
    """
    answer(call("checkpoint", grouped(context, options)))


@click.command()
@click.argument("text")
@option("--rationale", help="Why.")
@option("--evidence", multiple=True, metavar="RUN", help="rN or last.")
@option("--supersedes", multiple=True, type=int, help="A claim that it replaces.")
@task_option
@op_option
def decide(**options: Any) -> None:
    """Record a decision.

    Example: memprove decide "Keep the v1 format" --rationale "Old files must load"
    """
    answer(call("decide", options))
