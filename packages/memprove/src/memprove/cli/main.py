"""The `memprove` command. Whatever goes wrong becomes one line on stderr and an exit status."""

import os
from collections.abc import Sequence

from pm_core.cli.main import INTERRUPTED, PIPE_CLOSED, abandon_stdout, as_process, as_refusal

REFUSED, USAGE, DAMAGED = 1, 2, 5
_REMEDIES = {"ledger_damaged": "Put back a copy of it."}


def main() -> None:
    as_process(run)


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    import click

    from memprove.cli.commands import root

    try:
        with root.make_context("memprove", list(arguments)) as context:
            return root.invoke(context) or 0
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.exceptions.NoArgsIsHelpError as help_page:
        click.echo(help_page.format_message())
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        abandon_stdout()
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("PM_DEBUG"):
            raise
        return _refuse(error)


def _refuse(error: Exception) -> int:
    from memprove.cli.common import tell
    from pm_core.text import inert

    refusal = as_refusal(error)
    # The kit's remedies name `pm`'s commands, and the Python API has its own name for --budget.
    remedy = _REMEDIES.get(refusal.code, refusal.remedy).replace("`pm --help`", "`memprove --help`")
    message = refusal.message.replace("characters:", "--budget:")
    tell(inert(f"{refusal.code}: {message} {remedy}"))
    return USAGE if refusal.code == "invalid_input" else REFUSED
