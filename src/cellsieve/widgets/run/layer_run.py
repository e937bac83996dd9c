"""One run on a layer: frames are shown as they finish, and then tracked."""

import math
import time
from bisect import bisect
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import napari

from cellsieve.engine.settings import Settings
from cellsieve.engine.training.model import Model
from cellsieve.widgets.controls.progress import ProgressRow
from cellsieve.widgets.images.layer_image import LayerImage
from cellsieve.widgets.layers.canvas import current_frame, slide_to
from cellsieve.widgets.run.jobs import Started, read_corrections, segment_frames, track_objects
from cellsieve.widgets.signals import listen
from cellsieve.widgets.tasks.stream import StreamingJob
from cellsieve.widgets.tasks.worker import Worker
from cellsieve.widgets.wording import count, duration

if TYPE_CHECKING:
    import pandas as pd

    from cellsieve.engine.data.result import FrameResult, Run
    from cellsieve.engine.edit.corrections import Corrections
    from cellsieve.widgets.result_view.view import ResultView

# The viewer moves on to the newest frame no more often than this.
FOLLOW_S = 0.5
# A run that took this long is kept on disk until it is saved. Quicker ones are easier to repeat
# than to be asked about.
WORTH_KEEPING_S = 10


class LayerRun:
    """Starts when it is made. `ended` is called with a message and whether that is an error.

    The run keeps the corrections of `earlier`, an open result of the same image.

    Attributes
    ----------
    view
        The result's layers, from the first finished frame on.
    """

    def __init__(
        self,
        viewer: napari.Viewer,
        worker: Worker,
        progress: ProgressRow,
        image: LayerImage,
        times: range,
        settings: Settings,
        model: Model | None,
        *,
        track: bool,
        earlier: "ResultView | None",
        ended: Callable[[str, bool], None],
    ) -> None:
        self._viewer, self._worker, self._progress = viewer, worker, progress
        self._image, self._times, self._track, self._ended = image, list(times), track, ended
        self._earlier, self._note = earlier, ""
        self._corrections: Corrections | None = None
        self.view: ResultView | None = None
        self._run: Run | None = None
        self._model, self._start_frame = model, self._frame_on_show()
        self._followed: int | None = self._start_frame
        self._next_follow = 0.0
        self._done, self._began = 0, time.monotonic()
        self._links = ExitStack()
        listen(self._links, viewer.layers.events.removed, self._on_removed)
        progress.begin("Looking at the image…")
        corrections = None
        if earlier is not None:
            read = partial(read_corrections, earlier.document.result, image.stack, settings)
            corrections = earlier.edits.promise(read)
        frames = segment_frames(image.stack, times, settings, model, corrections, track)
        self._stream = StreamingJob(worker, frames, self._take, self._segmented)

    def cancel(self) -> None:
        self._stream.cancel()

    def _on_removed(self) -> None:
        gone = self._image.layer not in self._viewer.layers
        if gone or (self.view is not None and self.view.is_closed):
            self.cancel()

    def _take(self, value: "Started | FrameResult") -> None:
        if isinstance(value, Started):
            self._run, self._times, self._corrections, self._note = value
        elif self._run is not None:
            self.view = self.view or self._open_view(self._run)
            idle = not self.view.busy
            self.view.document.add(value)
            self._done += 1
            if idle and time.monotonic() > self._next_follow:
                self._follow(value.t)
        total = len(self._times)
        self._progress.advance(self._done / total, f"{self._done:,} of {count(total, 'frame')}")

    def _open_view(self, run: "Run") -> "ResultView":
        from cellsieve.widgets.result_view.open_views import view_for

        carried_from = self._earlier if run.edited else None
        view = view_for(self._viewer, self._image, run, self._model, carried_from)
        # Until it is whole it may lack corrections, so the next run must prefer the earlier result.
        view.document.corrected_at = -math.inf
        return view

    def _segmented(self, error: str | None) -> None:
        corrections, stopped = self._corrections, error or self._stream.cancelled
        if not (self.view and corrections and (self._track or corrections.links)) or stopped:
            self._finish(error)
            return
        self._progress.begin("Tracking…")
        self.view.document.refresh()
        steps = track_objects(self.view.document.result, corrections)
        self._stream = StreamingJob(self._worker, steps, self._tracked, self._finish)

    def _tracked(self, value: "int | pd.DataFrame") -> None:
        if isinstance(value, int):
            self._progress.advance(bisect(self._times, value) / len(self._times), "Tracking")
        elif self.view is not None:
            self.view.document.result.objects = value

    def _frame_on_show(self) -> int:
        return current_frame(self._viewer, self._image.layer, self._image.layout)

    def _follow(self, t: int) -> None:
        """Show frame `t`, unless the user has taken over the slider."""
        if self._followed == self._frame_on_show():
            slide_to(self._viewer, self._image.layer, self._image.layout, "T", t)
            self._followed, self._next_follow = t, time.monotonic() + FOLLOW_S
        else:
            self._followed = None

    def _finish(self, error: str | None) -> None:
        self._links.close()
        found = ""
        if self.view is not None:
            result = self.view.document.result
            result.run = result.run.on_frames(self._times[: self._done])
            self.view.document.finish()
            if time.monotonic() - self._began >= WORTH_KEEPING_S:
                from cellsieve.widgets.result_view.open_views import keep_run

                keep_run(self._viewer, self.view)
            if not (error or self._stream.cancelled):
                self.view.document.corrected_at = self._began
            if self._start_frame in self._times[: self._done]:
                self._follow(self._start_frame)
            objects = count(len(self.view.document.objects), "object")
            movie = self._image.stack.geometry.frame_count > 1
            found = f"{objects} in {count(self._done, 'frame')}" if movie else objects
        kept = f" {found} are kept." if found else ""
        if self._earlier is not None:
            kept += " All your corrections are still in the earlier result."
        if error:
            self._ended(f"{error.rstrip('.')}.{kept}", True)
        elif self._stream.cancelled:
            self._ended(f"Stopped.{kept}", False)
        else:
            width = self._run and self._run.learnt.get("cell_width")
            learnt = f" Cells are taken to be {width:.1f} px wide." if width else ""
            took = duration(time.monotonic() - self._began)
            advice = self._run.advice if self._run else ""
            words = f"Found {found} ({took}).{learnt}{self._on_corrections()} {advice}"
            self._ended(words.rstrip(), bool(advice))

    def _on_corrections(self) -> str:
        """Say what became of the earlier result's corrections."""
        number = self._corrections.count if self._corrections else 0
        kept = f" Kept {count(number, 'correction')}." if number else ""
        return f"{kept} {self._note}".rstrip()
