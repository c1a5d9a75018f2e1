"""The `pm` command. Whatever goes wrong becomes a refusal with an exit status."""

import _thread
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    import click

    from pm_core.refusal import Refusal

SUMMARY = "Durable, auditable working records. Start with `pm init`, and resume with `pm context`."
COMMANDS = {
    "init": "pm_core.cli.admin:init",
    "export": "pm_core.cli.admin:export",
    "import": "pm_core.importing.command:import_command",
    "sync": "pm_core.cli.sharing:sync",
    "join": "pm_core.cli.sharing:join",
    "redact": "pm_core.cli.sharing:redact",
    "backup": "pm_core.cli.admin:backup",
    "restore": "pm_core.cli.admin:restore",
    "reindex": "pm_core.cli.admin:reindex",
    "completion": "pm_core.cli.admin:completion",
    "mcp": "pm_core.mcp.command:mcp",
    "ui": "pm_core.ui.command:ui",
    "package": "pm_core.cli.packages:package",
}
INTERRUPTED, PIPE_CLOSED = 130, 141


def main() -> None:
    as_process(run)


def as_process(program: Callable[[Sequence[str]], int]) -> NoReturn:
    """Give this process to a function from the command line to an exit status."""
    # Imports make many objects and no garbage, so collecting during them, or while the
    # interpreter shuts down, is a tenth of a short command's time for nothing.
    gc.set_threshold(200_000)
    sys.unraisablehook = _interrupt_again
    for stream in (sys.stdout, sys.stderr):  # on Windows a pipe would get the local code page
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    status = program(sys.argv[1:])
    gc.freeze()
    sys.exit(status - 2**32 if status >= 2**31 else status)  # Windows takes a signed number


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finalizer or in a callback from native code.

    Another thread repeats it, since one raised in this hook would be dropped as well.
    """
    if lost.exc_type is KeyboardInterrupt:
        _thread.start_new_thread(_thread.interrupt_main, ())
    else:
        sys.__unraisablehook__(lost)


def abandon_stdout() -> None:
    """Drop what could not be printed, or Python would try it again on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def root() -> "click.Group":
    import click

    from pm_core.cli.groups import HostGroup
    from pm_core.tracker.catalog import OPERATIONS

    group = HostGroup("pm", SUMMARY, OPERATIONS, COMMANDS)
    group.context_settings["help_option_names"] = ["-h", "--help"]
    return click.version_option(package_name="pm-core")(group)


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        return _answer(list(arguments))
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:  # the answer itself could not be printed
        abandon_stdout()
        if isinstance(error, BrokenPipeError):
            return PIPE_CLOSED
        print(f"pm: the answer could not be printed: {error.strerror}.", file=sys.stderr)
        return 5


def _answer(arguments: list[str]) -> int:
    import click

    from pm_core.cli.session import Invocation

    invocation = Invocation(json="--json" in arguments)
    group = root()
    if "_PM_COMPLETE" in os.environ:
        group.main(arguments, "pm", obj=invocation)
    try:
        with group.make_context("pm", arguments, obj=invocation) as context:
            group.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.exceptions.NoArgsIsHelpError as help_page:
        click.echo(help_page.format_message())
    except BrokenPipeError:
        raise
    except Exception as error:
        if os.environ.get("PM_DEBUG"):
            raise
        refusal = as_refusal(error)
        invocation.refuse(refusal)
        return refusal.exit_code
    finally:
        invocation.close()
    return 0


def as_refusal(error: Exception) -> "Refusal":
    """Say what went wrong without a traceback, and without repeating what was typed."""
    import click

    from pm_core.refusal import Refusal, Unavailable, from_os_error

    if isinstance(error, Refusal):
        return error
    for cause in (error, error.__cause__, *error.args):  # libraries wrap a failed write
        if isinstance(cause, OSError):
            return from_os_error(cause)
    if isinstance(error, click.UsageError):
        path = error.ctx.command_path if error.ctx else "pm"
        return Refusal("invalid_input", _usage_problem(error), f"See `{path} --help`.")
    return Unavailable(
        "outcome_unknown",
        f"The command failed unexpectedly ({type(error).__name__}).",
        "Repeat it with the same --op key, which applies a write at most once. "
        "PM_DEBUG=1 shows the traceback.",
    )


def _usage_problem(error: "click.UsageError") -> str:
    import click

    from pm_core.text import fault

    if isinstance(error, click.NoSuchOption):
        name = error.option_name
        shown = name if len(name) < 40 and not fault(name, "personal") else "An option"
        close = f" Did you mean {min(error.possibilities)}?" if error.possibilities else ""
        return f"{shown} is not an option of this command.{close}"
    if isinstance(error, click.BadParameter) and (parameter := error.param):
        name = parameter.opts[0].removeprefix("positional_")
        if isinstance(error, click.MissingParameter):
            return f"{name}: is required."
        if isinstance(parameter.type, click.Choice):
            return f"{name}: must be one of {', '.join(map(str, parameter.type.choices))}."
        return f"{name}: is not a valid {parameter.type.name}."
    if isinstance(error, click.BadOptionUsage):
        return error.message
    return "The arguments do not fit this command; quote text that has spaces."
