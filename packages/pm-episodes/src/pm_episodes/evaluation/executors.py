"""The two executors that `pm episode eval` offers. Any other `Executor` works as well."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from pm_core.extras import require_extra
from pm_core.refusal import Unavailable


@contextmanager
def process_pool(jobs: int | None = None) -> Iterator[Executor]:
    """Worker processes, one for each usable core by default, that end with this one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs or cores, context, _follow, (lifeline,))
    with lifeline, held:
        try:
            yield pool
        except BaseException:
            held.close()  # or this would wait for episodes that nobody will record
            raise
        finally:
            pool.shutdown(cancel_futures=True)


def _follow(lifeline: Any) -> None:
    """End a worker as soon as its parent lets go of the pipe, or dies."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """The cluster whose scheduler is at `address`. Its workers need this package and the policy."""
    require_extra("dask", "distributed", distribution="pm-episodes")
    from distributed import Client

    try:
        client = Client(address, timeout="15s", set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise Unavailable(
            "scheduler_unreachable",
            "scheduler: no Dask scheduler answers at that address.",
            "Start one, and give its address as tcp://HOST:PORT.",
        ) from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
