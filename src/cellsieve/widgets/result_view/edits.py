"""Changes to an open result, made one at a time on a worker thread."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from napari.layers import Labels
from napari.utils.notifications import show_error, show_info
from psygnal import Signal
from qtpy.QtCore import QTimer

from cellsieve.engine.analysis.update import lacks_findings, update_findings
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.widgets.result_view.safekeeping import Safekeeping, is_recovery_copy
from cellsieve.widgets.state.document import Document
from cellsieve.widgets.tasks.worker import Worker

if TYPE_CHECKING:
    from cellsieve.engine.edit.editor import Editor

Value = TypeVar("Value")


class EditQueue:
    """Runs corrections, brush strokes and saves in the order in which they were asked for."""

    failed = Signal(str)

    def __init__(self, document: Document, layer: Labels) -> None:
        self._document = document
        self.worker = Worker()
        self._safekeeping = Safekeeping(document)
        self._stroking = self._stroke_waits = False
        self._completed: Result | None = None
        layer.mouse_drag_callbacks.append(self._watch_stroke)

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._stroke_waits

    def apply(
        self, change: Callable[["Editor"], Value], done: Callable[[Value], object] | None = None
    ) -> None:
        """Make a change through the editor, and show it everywhere."""

        def show(value: Value) -> None:
            self._document.refresh()
            if done is not None:
                done(value)

        self.read(lambda: change(self._document.editor()), show)
        self._keep_safe()

    def read(self, job: Callable[[], Value], done: Callable[[Value], object]) -> None:
        """Run `job` after all queued changes, and before any later one."""
        self._send_strokes()
        self.worker.submit(job, done, failed=self._fail)

    def promise(self, job: Callable[[], Value]) -> Future[Value]:
        """Run `job` as `read` does, for another worker that waits for its value."""
        future: Future[Value] = Future()

        def keep() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        self.read(keep, lambda _: None)
        return future

    def save(self, folder: Path, done: Callable[[], object]) -> None:
        document, old = self._document, self._document.folder
        result = document.result

        def write() -> pd.DataFrame:
            from cellsieve.io.results.folder import write_result

            if old is not None and is_recovery_copy(old):
                result.movie.detach()
            write_result(result, folder, overwrite=folder == old)
            self._safekeeping.forget()
            return result.objects

        def saved(objects: pd.DataFrame) -> None:
            document.mark_saved(objects, folder)
            done()

        self.read(write, saved)

    def complete_analyses(self) -> None:
        """Work out, once, the findings that a rerun or a recovered result is to have and lacks."""
        document, result = self._document, self._document.result
        ready = document.stack is not None and not document.running
        if ready and self._completed is not result and lacks_findings(result):
            self._completed = result
            self.apply(lambda editor: update_findings(result, editor.stack))

    def keep_run(self, kept: bool) -> None:
        """Begin or cease to keep the result on disk until it is saved, though it has no edits."""
        self._document.slow_to_repeat = kept
        self._keep_safe()

    def close(self) -> None:
        """Leave any unsaved work for the Results dock to offer."""
        notice = "The unsaved result is kept: resume it in the Results dock."
        self._safekeeping.release()
        self.read(lambda: self._document.needs_keeping, lambda kept: kept and show_info(notice))
        self._keep_safe()

    def _keep_safe(self) -> None:
        def warn(message: str) -> None:
            self._fail(f"Save now: this result would not outlive a crash. {message}")

        self.worker.submit(self._safekeeping.update, failed=warn)

    def paintable_frame(self, t: int) -> Array:
        """Return a frame to paint on. It is measured once the stroke is over."""
        if not self._stroke_waits:
            self._stroke_waits = True
            QTimer.singleShot(0, self._end_stroke)
        return self._document.paintable_frame(t)

    def _watch_stroke(self, _: Labels, event: Any) -> Iterator[None]:
        self._stroking = True
        yield
        while event.type == "mouse_move":
            yield
        self._stroking = False
        self._end_stroke()

    def _end_stroke(self) -> None:
        if not self._stroking:
            self._send_strokes()

    def _send_strokes(self) -> None:
        self._stroke_waits = False
        for t, (before, after) in self._document.take_strokes().items():
            job = partial(self._measure, t, before, after)
            self.worker.submit(job, lambda _: self._document.refresh(), failed=self._fail)
            self._keep_safe()

    def _measure(self, t: int, before: Array, after: Array) -> None:
        voxels = np.nonzero(before != after)
        self._document.editor().painted(t, after[voxels], voxels)

    def _fail(self, message: str) -> None:
        self._document.refresh()
        (self.failed.emit if len(self.failed) else show_error)(message)
