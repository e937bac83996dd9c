"""A job that yields values as it runs, and can be cancelled."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import Any

from cellsieve.widgets.tasks.worker import Value, Worker


class StreamingJob:
    """Runs a generator on a worker, and calls `each` with every value on the viewer's thread.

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
        """Call `ended` now. The worker finishes its current step, whose value is discarded."""
        if not self.cancelled:
            self.cancelled = True
            self._ended(None)

    def _unless_cancelled(self, callback: Callable[[Any], object], value: Any) -> None:
        if not self.cancelled:
            callback(value)
