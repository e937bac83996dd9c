"""Where a run's steps execute: threads, local processes or a dask cluster."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import Any, NamedTuple

from cellsieve.batch.frames import THREADS
from cellsieve.engine.errors import InputError
from cellsieve.engine.extras import from_extra

# Steps handed to a scheduler at a time: enough to occupy workers that join later.
CLUSTER_SLOTS = 1024
SCHEDULER_TIMEOUT_S = 15


class Workers(NamedTuple):
    """An executor, how many steps to give it at once, and whether they share our memory."""

    executor: Executor
    slots: int
    local: bool = True


@contextmanager
def workers_for(count: int | None, scheduler: Any) -> Iterator[Workers]:
    """Start `count` processes, or use `scheduler` (an address or a client), or else threads."""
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
            spawn = multiprocessing.get_context("spawn")
            workers = Workers(ProcessPoolExecutor(count, spawn, _exit_with_parent), count)
        else:
            workers = Workers(ThreadPoolExecutor(count or THREADS), count or THREADS)
        stack.callback(workers.executor.shutdown, wait=workers.local)
        yield workers


def _connect(address: str) -> Any:
    distributed = from_extra("distributed", "cluster", "--scheduler")
    try:
        return distributed.Client(address, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no dask scheduler answers at {address}: {error}") from error


def _exit_with_parent() -> None:
    """Leave no idle worker behind when the run is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()
