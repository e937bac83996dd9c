"""Where a run's steps execute: threads, local processes or a dask cluster."""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread
from typing import Any, Literal, NamedTuple, TypeAlias

from cellsieve.engine.errors import InputError
from cellsieve.engine.extras import from_extra

# Each thread holds a frame: three of 31x512x512 stay under 1 GB, and more mostly wait for the GIL.
THREADS = min(os.cpu_count() or 1, 3)
# Steps handed to a scheduler at a time: enough to occupy workers that join later.
CLUSTER_SLOTS = 1024
SCHEDULER_TIMEOUT_S = 15
# Windows can wait for no more processes than this at once.
MOST_WINDOWS_PROCESSES = 61
# From this many images on, processes repay the two seconds that they take to start. Threads gain
# little on small images, where most of the time is spent in Python.
MANY_IMAGES = 200
# Each process holds about 0.2 GB before its first frame.
MOST_AUTO_PROCESSES = 8

WorkerCount: TypeAlias = int | Literal["auto"] | None


class Workers(NamedTuple):
    """An executor, how many steps to give it at once, and whether they share our memory."""

    executor: Executor
    slots: int
    local: bool = True


def worker_count(asked: WorkerCount, images: int) -> int | None:
    """Resolve "auto": a process for each core that we may use, if the images are many."""
    if asked != "auto":
        return asked
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, MOST_AUTO_PROCESSES) if images >= MANY_IMAGES else None


@contextmanager
def workers_for(
    count: int | None, scheduler: Any, prepare: Callable[[], object]
) -> Iterator[Workers]:
    """Start `count` processes, or use `scheduler` (an address or a client), or else threads.

    Processes call `prepare` at once, so that they load while this one is still reading headers.
    """
    if count is not None and (count < 1 or scheduler is not None):
        raise InputError("--workers must be at least 1, and does not go with --scheduler")
    with ExitStack() as stack:
        if scheduler is not None:
            client = (
                stack.enter_context(_connect(scheduler))
                if isinstance(scheduler, str)
                else scheduler
            )
            workers = Workers(client.get_executor(pure=False), CLUSTER_SLOTS, local=False)
        elif count is not None and count > 1:
            count = min(count, MOST_WINDOWS_PROCESSES) if sys.platform == "win32" else count
            pool = stack.enter_context(_processes(count))
            for _ in range(min(count, os.cpu_count() or 1)):  # The rest start when there is work.
                pool.submit(_without_result, prepare)
            yield Workers(pool, count)
            return
        else:
            workers = Workers(ThreadPoolExecutor(count or THREADS), count or THREADS)
        stack.callback(workers.executor.shutdown, wait=workers.local)
        yield workers


def _without_result(call: Callable[[], object]) -> None:
    call()


def _connect(address: str) -> Any:
    distributed = from_extra("distributed", "cluster", "--scheduler")
    try:
        return distributed.Client(address, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no dask scheduler answers at {address}: {error}") from error


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    """Start processes that leave Ctrl-C to this one, and end at once if it stops or is killed."""
    spawn = multiprocessing.get_context("spawn")
    lifeline, held = spawn.Pipe(duplex=False)
    start = _start_worker, (lifeline, gc.get_threshold())
    with _ProcessPool(count, spawn, *start) as pool, lifeline, held:
        yield pool
        pool.shutdown()


class _ProcessPool(ProcessPoolExecutor):
    def submit(self, *step: Any, **keywords: Any) -> Future[Any]:
        """Submit a step with Ctrl-C held back, which a process that starts now inherits."""
        if sys.platform == "win32":
            return super().submit(*step, **keywords)
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return super().submit(*step, **keywords)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(lifeline: Any, gc_thresholds: tuple[int, int, int]) -> None:
    """Make a process end when `lifeline` closes, and look for garbage as seldom as its parent.

    This module loads no large library, so the thresholds hold for those imports too.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    gc.set_threshold(*gc_thresholds)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
