"""The open box in the viewer: each gesture becomes one step on the worker."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from psygnal import Signal

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.errors import InputError
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.outline import Proposal
from cellsieve.widgets.layers.canvas import Hit
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.tasks.worker import Worker
from cellsieve.widgets.train.boxes.view import BoxView
from cellsieve.widgets.train.layers import TrainLayers
from cellsieve.widgets.train.live_preview import LivePreview
from cellsieve.widgets.wording import explain

if TYPE_CHECKING:
    from cellsieve.widgets.state.open_box import OpenBox


class BoxEditor:
    """Opens, edits and finishes one box at a time. Steps queue, so typing ahead works.

    Attributes
    ----------
    bounds
        The open box's place in its frame; None if no box is open.
    view
        The box after the last step; None until its first objects have been found.
    """

    changed = Signal()
    failed = Signal(str)

    def __init__(
        self,
        training: Training,
        layers: TrainLayers,
        samplers: SamplerCache,
        preview: LivePreview,
        worker: Worker,
    ) -> None:
        self._training, self._layers, self._samplers = training, layers, samplers
        self._preview, self._worker = preview, worker
        self.bounds: Box | None = None
        self.view: BoxView | None = None
        self._box: OpenBox | None = None
        self._before_stroke: Array = np.zeros(0)
        self._redraw_waits = False

    @property
    def is_open(self) -> bool:
        return self.bounds is not None

    def open(self, t: int, bounds: Box, stored: FinishedBox | None = None) -> None:
        """Open a new box with what the method finds in it, or reopen a `stored` one."""
        if (image := self._layers.image) is None:
            return
        stack, model = image.stack, self._training.model

        def start() -> "tuple[OpenBox, BoxView]":
            from cellsieve.widgets.state.box_start import new_box, reopened_box
            from cellsieve.widgets.state.open_box import OpenBox

            frame, found = self._samplers.frame(stack, t), None
            if stored is None:
                # A method that cannot run yet leaves the box empty, to be filled by clicks.
                with suppress(InputError):
                    found = self._preview.previewer.preview(stack, t, model).found
            first = reopened_box(frame, stored) if stored else new_box(frame, bounds, model, found)
            box = OpenBox(stack, frame, model, first)
            return box, BoxView.of(box)

        def started(opened: "tuple[OpenBox, BoxView]") -> None:
            self._box = opened[0]
            self._show(opened[1])

        def fail(message: str) -> None:
            self.close()
            self.failed.emit(message)

        self.bounds = bounds
        self._preview.pause(True)
        self._layers.show_rectangle(t, bounds)
        self._preview.worker.submit(start, started, failed=fail, topic="box")
        self.changed.emit()

    def apply(self, step: Callable[["OpenBox"], object]) -> None:
        """Queue a step, and show the box as it leaves it."""
        if (box := self._box) is None:
            return

        def work() -> tuple[BoxView, str]:
            try:
                step(box)
            except InputError as error:
                return BoxView.of(box), explain(error)
            return BoxView.of(box), ""

        def show(outcome: tuple[BoxView, str]) -> None:
            if box is self._box:
                self._show(outcome[0])
                if outcome[1]:
                    self.failed.emit(outcome[1])

        self._worker.submit(work, show)

    def click(self, hit: Hit, class_name: str, *, extend: bool) -> None:
        image, model = self._layers.image, self._training.model
        if image is None or not self._in_frame(hit.t):
            return

        def propose() -> Proposal:
            return self._samplers.propose(image.stack, hit, model, class_name)[1]

        self.apply(lambda box: box.click(hit.points, class_name, propose, extend=extend))

    def take_stroke(self, class_name: str) -> None:
        """Take in what was painted on the outline layer, or erased from it."""
        if self.view is None or not all(map(self._in_frame, list(self._layers.drawn))):
            return
        now, start = self._layers.drawn[self.view.t].copy(), self._layers.stroke_start
        changed, self._before_stroke = now != self._before_stroke, now
        if (painted := changed & (now > 0)).any():
            self.apply(lambda box: box.paint(painted, start, class_name))
        elif changed.any():
            self.apply(lambda box: box.erase(changed))

    def on_release(self) -> None:
        if self._redraw_waits:
            self.redraw()

    def can_step(self, by: int) -> bool:
        return self.view is not None and by in self.view.steps

    def step(self, by: int) -> None:
        self.apply(lambda box: box.step(by))

    def undo(self) -> None:
        self.apply(lambda box: box.undo())

    def redo(self) -> None:
        self.apply(lambda box: box.redo())

    def cancel(self) -> None:
        """Put the brush down and clear the selection. The box stays open."""
        self._layers.outline.mode = "pan_zoom"
        self.apply(lambda box: box.deselect())

    def finish(self) -> None:
        """Give the box to the model, after the steps that are queued."""
        if (box := self._box) is None:
            return

        def add(finished: FinishedBox) -> None:
            if box is self._box:
                # Set aside first, so that Undo makes the box unfinished and does not lose it.
                self._training.set_draft_aside()
                self._training.add_boxes([finished])
                self.close()

        self._worker.submit(box.finished, add)

    def leave(self) -> None:
        """Close the box, and keep its edits in the model as an unfinished box."""
        self._training.set_draft_aside()
        self.close()

    def discard(self) -> None:
        self._worker.after(self._discard)

    def close(self) -> None:
        if self.is_open:
            self.bounds = self.view = self._box = None
            self._preview.worker.drop("box")
            self._training.keep_draft(None)
            self._layers.close_box()
            self._preview.pause(False)
            self.changed.emit()

    def _discard(self) -> None:
        # The edits are set aside first, so that Undo brings them back.
        if (draft := self._training.set_draft_aside()) is not None:
            self._training.remove_box(draft)
        self.close()

    def _in_frame(self, t: int) -> bool:
        if self.view is not None and t != self.view.t:
            self.redraw()
            self.failed.emit(f"The open box is in frame {self.view.t}: finish or discard it first.")
            return False
        return True

    def _show(self, view: BoxView) -> None:
        self.view = view
        self._training.keep_draft(view.draft)
        self.redraw()
        self.changed.emit()

    def redraw(self) -> None:
        # Redrawing under the brush would wipe out the stroke so far.
        self._redraw_waits = self._layers.brushing
        if self.view is not None and not self._redraw_waits:
            self._before_stroke = self.view.fills
            self._layers.show_box(self.view.t, self.view.fills.copy(), self.view.edges)
