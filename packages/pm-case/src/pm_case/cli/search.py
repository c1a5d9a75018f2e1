"""`pm case propose` and `pm case select`, which show a long search's progress on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pm_case.cli.progress import searching
from pm_case.operations.proposals import propose_cases, select_cases
from pm_case.planning import watcher
from pm_core.cli.binding import bind
from pm_core.cli.session import Command
from pm_core.operation import Operation


@contextmanager
def _watching() -> Iterator[None]:
    with searching() as tell:
        token = watcher.set(tell)
        try:
            yield
        finally:
            watcher.reset(token)


def _watched(name: str, operation: Operation[Any, Any]) -> Command:
    command = bind(name, operation)
    assert command.callback
    command.callback = _watching()(command.callback)
    return command


propose = _watched("propose", propose_cases)
select = _watched("select", select_cases)
