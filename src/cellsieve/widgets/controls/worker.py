"""Slow work kept off the viewer's thread, or cut into slices on it."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from qtpy.QtCore import QObject, Qt, QTimer, Signal

from cellsieve.engine.errors import InputError

Value = TypeVar("Value")

# Long enough for Qt to paint and to read the mouse between two steps.
STEP_PAUSE_MS = 5
# Quick steps share a turn of about this length, and so one redraw of the canvas.
TURN_S = 0.015
_END = object()


def explain(error: Exception) -> str:
    """Word an error for a dock; one that is not the input's fault is also logged in full."""
    if isinstance(error, InputError | OSError):
        return str(error)[:1].upper() + str(error)[1:]
    logging.getLogger("cellsieve").error("A job failed", exc_info=error)
    return f"{type(error).__name__}: {error}"


class Worker(QObject):
    """Runs jobs in order on one thread, and hands their results to the viewer's thread.

    napari's own workers do not keep an order, and end without a signal on a RuntimeError.
    """

    failed = Signal(str)
    _arrived = Signal(object, bool)

    def __init__(self) -> None:
        super().__init__()
        self._pool = ThreadPoolExecutor(1, "cellsieve")
        self._newest: dict[str, object] = {}
        self._waiting = 0
        self.is_closed = False
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._waiting > 0

    def submit(
        self,
        job: Callable[[], Value],
        done: Callable[[Value], object] | None = None,
        *,
        failed: Callable[[str], object] | None = None,
        topic: str | None = None,
    ) -> None:
        """Queue `job`, then call `done` with its value or `failed` with what went wrong.

        A job with a `topic` is dropped when a newer one has the same, or the worker is closed.
        Any other always runs: it may be saving a file.
        """
        ticket = object()
        if topic is not None:
            self._newest[topic] = ticket

        def wanted() -> bool:
            return topic is None or self._newest.get(topic) is ticket

        def reply(callback: Callable[[Any], object] | None, value: Any) -> None:
            if callback is not None and wanted():
                callback(value)

        def work() -> None:
            try:
                answer = partial(reply, done, job() if wanted() else None)
            except Exception as error:
                answer = partial(reply, failed or self.failed.emit, explain(error))
            self._arrived.emit(answer, True)

        self._waiting += 1
        try:
            self._pool.submit(work)
        except RuntimeError:
            job()  # Python is shutting down and starts no more jobs, but this may be a last save.

    def after(self, action: Callable[[], object]) -> None:
        """Call `action` once the jobs queued so far have answered: now, if there are none."""
        if self.busy:
            self.submit(lambda: None, lambda _: action())
        else:
            action()

    def drop(self, topic: str) -> None:
        self._newest.pop(topic, None)

    def close(self) -> None:
        """Stop answering."""
        self.is_closed = True
        self._newest.clear()

    def tell(self, action: Callable[[], object]) -> None:
        """Have the viewer's thread call `action`; for use within a job."""
        self._arrived.emit(action, False)

    def _deliver(self, action: Callable[[], object], job_is_over: bool) -> None:
        self._waiting -= job_is_over
        if not self.is_closed:
            action()


class Stream:
    """A generator that a worker runs, while the viewer's thread takes each of its values.

    `ended` is called once, with None or with what went wrong.
    """

    def __init__(
        self,
        worker: Worker,
        values: Generator[Value, None, None],
        each: Callable[[Value], object],
        ended: Callable[[str | None], object],
    ) -> None:
        self._ended = ended
        self.cancelled = False

        def run() -> None:
            with closing(values):
                for value in values:
                    if self.cancelled or worker.is_closed:
                        break
                    worker.tell(partial(self._unless_cancelled, each, value))

        end = partial(self._unless_cancelled, ended)
        worker.submit(run, end, failed=end)

    def cancel(self) -> None:
        """End now. The step under way runs out unseen."""
        if not self.cancelled:
            self.cancelled = True
            self._ended(None)

    def _unless_cancelled(self, callback: Callable[[Any], object], value: Any) -> None:
        if not self.cancelled:
            callback(value)


class Steps:
    """Runs a generator on the viewer's thread, letting the event loop in at its yields."""

    def __init__(self) -> None:
        self._steps: Iterator[None] | None = None

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def start(self, steps: Iterator[None]) -> None:
        """Begin `steps`, abandoning any that are under way."""
        self._steps = steps
        QTimer.singleShot(0, partial(self._step, steps))

    def stop(self) -> None:
        self._steps = None

    def _step(self, steps: Iterator[None]) -> None:
        if steps is not self._steps:
            return
        deadline = time.monotonic() + TURN_S
        try:
            while steps is self._steps and time.monotonic() < deadline:
                if next(steps, _END) is _END and steps is self._steps:
                    self._steps = None
        finally:
            QTimer.singleShot(STEP_PAUSE_MS, partial(self._step, steps))
