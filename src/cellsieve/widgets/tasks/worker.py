"""A thread that runs slow jobs in order, while the viewer stays responsive."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from qtpy.QtCore import QObject, Qt, Signal

from cellsieve.widgets.wording import explain

Value = TypeVar("Value")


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
        A job with no topic always runs, because it may be saving a file.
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
            job()  # Python is exiting and starts no thread. Run the job here: it may be a save.

    def after(self, action: Callable[[], object]) -> None:
        """Call `action` after the callbacks of all queued jobs, or now if none is queued."""
        if self.busy:
            self.submit(lambda: None, lambda _: action())
        else:
            action()

    def drop(self, topic: str) -> None:
        self._newest.pop(topic, None)

    def close(self) -> None:
        """Call no more callbacks, and drop the jobs that have a topic."""
        self.is_closed = True
        self._newest.clear()

    def tell(self, action: Callable[[], object]) -> None:
        """Have the viewer's thread call `action`; for use within a job."""
        self._arrived.emit(action, False)

    def _deliver(self, action: Callable[[], object], job_is_over: bool) -> None:
        self._waiting -= job_is_over
        if not self.is_closed:
            action()
