"""What every command shares: the common options, the host, and printing an answer."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, wraps
from inspect import cleandoc
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pm_core.host import Host
    from pm_core.operation import Operation
    from pm_core.refusal import Refusal
    from pm_core.result import Result


class Invocation:
    """One run of `pm`. The common options may stand before or after the command's name."""

    def __init__(self, *, json: bool = False) -> None:
        self.json = json
        self.budget: int | None = None
        self.pm_path: str | None = None
        self.author: str | None = None
        self.package = "tracker"
        self.streaming = False

    @cached_property
    def host(self) -> "Host":
        """The tracker's host, opened on first use, with the budget that applies here."""
        from pm_core.host import create_directory_host

        host = create_directory_host(self.pm_path, self.author)
        host.budget = self.budget or host.budget_for(self.package)
        return host

    def run(self, operation: "Operation[Any, Any]", request: Mapping[str, Any]) -> None:
        """Call an operation and print its answer."""
        self.show(operation(self.host, request))

    def show(self, result: "Result") -> None:
        """Print a result in its envelope, fitted to the budget."""
        from pm_core.envelopes import fit

        self._print(fit(*self._with_budget(result)), error=False)

    def report(self, result: "Result") -> None:
        """As `show`, for what has already been done: too small a budget cannot refuse it."""
        from pm_core.envelopes import closest_fit

        self._print(closest_fit(*self._with_budget(result))[0], error=False)

    def _with_budget(self, result: "Result") -> tuple["Result", int]:
        from pm_core.envelopes import DEFAULT_BUDGET

        if "host" not in vars(self):
            return result, self.budget or DEFAULT_BUDGET
        from pm_core.sync.notices import noted

        return noted(self.host, result), self.host.budget

    def refuse(self, refusal: "Refusal") -> None:
        """Print a refusal. It stays out of a stream, which may be going into a file."""
        self._print(refusal, error=self.streaming)

    def write(self, pieces: Iterable[str | bytes]) -> None:
        """Print a stream in a plain format: UTF-8, with no envelope and no budget."""
        from pm_core.text import inert

        data = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        if sys.stdout.isatty():
            data = (inert(piece.decode(errors="replace")).encode() for piece in data)
        sys.stdout.buffer.writelines(data)
        sys.stdout.buffer.flush()
        if "host" in vars(self):
            from pm_core.sync.notices import notices

            sys.stderr.writelines(f"pm: {notice}\n" for notice in notices(self.host))

    def close(self) -> None:
        if "host" in vars(self):
            self.host.close()

    def _print(self, body: "Result | Refusal", *, error: bool) -> None:
        from pm_core.envelopes import Envelope

        stream = (sys.stderr if error else sys.stdout).buffer
        stream.write(Envelope(body).render("json" if self.json else "toon").encode())
        stream.flush()


def common_options() -> list[click.Parameter]:
    def keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
        if value is not None and value is not False:
            if parameter.name == "budget":
                from pm_core.envelopes import check_budget

                value = check_budget(value)
            setattr(context.ensure_object(Invocation), str(parameter.name), value)

    shared: dict[str, Any] = {"callback": keep, "expose_value": False}
    return [
        click.Option(["--json"], is_flag=True, help="Answer in JSON, not TOON.", **shared),
        click.Option(["--budget"], type=int, help="Tokens to answer in [default: 1600].", **shared),
        click.Option(["--pm-path"], metavar="PATH", help="The tracker [env: PM_PATH].", **shared),
        click.Option(["--author"], metavar="NAME", help="Who writes [env: PM_AUTHOR].", **shared),
    ]


class Command(click.Command):
    """A command with the common options. An `Example:` paragraph of its help is not rewrapped.

    With `stream`, its output is a plain format, so its refusals go to stderr.
    """

    def __init__(self, name: str | None, *, stream: bool = False, **settings: Any) -> None:
        prose, heading, example = cleandoc(settings.get("help") or "").partition("Example:")
        settings |= {"help": prose, "epilog": f"\b\n{heading}{example}" if heading else None}
        settings.setdefault("short_help", first_sentence(prose))
        super().__init__(name, **settings)
        self.params += common_options()
        self.stream = stream

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.ensure_object(Invocation).streaming = self.stream
        if not ctx.resilient_parsing:
            self._require_once(ctx, args)
        return super().parse_args(ctx, args)

    def _require_once(self, ctx: click.Context, args: list[str]) -> None:
        """Click would keep the last value of a repeated option, and drop the rest unsaid."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if times > 1 and takes_one and option.expose_value:
                name = option.opts[0]
                raise click.BadOptionUsage(name, f"{name}: may be given only once.", ctx)


def first_sentence(prose: str) -> str:
    """For a list of commands, where click would cut it off at the end of the line."""
    sentence, stop, _ = " ".join(prose.partition("\n\n")[0].split()).partition(". ")
    return sentence + stop.strip()


def command(
    name: str | None = None, *, stream: bool = False
) -> Callable[[Callable[..., None]], Command]:
    """Declare a plain click command, whose function takes the `Invocation` first."""

    def declare(function: Callable[..., None]) -> Command:
        @wraps(function)
        def callback(**options: Any) -> None:
            function(click.get_current_context().ensure_object(Invocation), **options)

        return click.command(name, cls=Command, stream=stream)(callback)

    return declare


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on stderr, which is drawn only on a terminal."""
    with click.progressbar(
        length=total, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        yield bar.update
