"""The two executors that `pm episode eval` offers, and spreading work over any `Executor`."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from pm_core.extras import require_extra
from pm_core.refusal import Unavailable
from pm_episodes.policies.process import WAKE_SECONDS

J = TypeVar("J")
R = TypeVar("R")

MAX_JOBS = 61 if sys.platform == "win32" else 1024
"""Windows can wait for no more processes than that."""
_IN_FLIGHT = 4096

UNINTERRUPTED = threading.Lock()
"""While a worker of `process_pool` holds this, its parent's end does not end it."""


def spread(
    executor: Executor, work: Callable[[J], R], jobs: Iterable[J], batch: int = 1
) -> Iterator[R]:
    """The results of some jobs, as they end. Jobs are drawn only as there is room for them."""
    finished: SimpleQueue[Future[list[R]]] = SimpleQueue()
    pending: set[Future[list[R]]] = set()
    waiting = iter(jobs)
    try:
        while True:
            has_room = len(pending) * batch < _IN_FLIGHT and finished.empty()
            if has_room and (some := list(islice(waiting, batch))):
                pending.add(future := executor.submit(_each, work, some))
                future.add_done_callback(finished.put)
            elif pending:
                pending.remove(future := _next(finished))
                yield from future.result()
            else:
                return
    except (BrokenExecutor, CancelledError) as error:
        raise _broken() from error
    finally:
        for future in pending:
            future.cancel()


def _each(work: Callable[[J], R], jobs: list[J]) -> list[R]:
    return [work(job) for job in jobs]


def _next(queue: SimpleQueue[R]) -> R:
    while True:
        with suppress(Empty):
            return queue.get(timeout=WAKE_SECONDS)


def _broken() -> Unavailable:
    return Unavailable(
        "executor_broken",
        "A worker of the executor ended unexpectedly.",
        "Repeat the command; it resumes from the episodes that were saved.",
        retryable=True,
    )


def shares_disk(executor: Executor) -> bool:
    """Whether its workers are sure to see this machine's files."""
    return isinstance(executor, ProcessPoolExecutor | ThreadPoolExecutor)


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
            held.close()  # or this would wait for every episode that is being played
            raise
        finally:
            pool.shutdown(cancel_futures=True)


def _follow(lifeline: Any) -> None:
    """End a worker as soon as its parent lets go of the pipe, or dies."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        with UNINTERRUPTED:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """The cluster whose scheduler is at `address`. Its workers need this package and the policy."""
    require_extra("dask", "distributed", distribution="pm-episodes")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout="15s", set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise Unavailable(
            "scheduler_unreachable",
            "scheduler: no Dask scheduler answers at that address.",
            "Start one, and give its address as tcp://HOST:PORT.",
        ) from None
    with client:
        try:
            yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        except KilledWorker as error:
            raise _broken() from error
