"""The preview that follows the model and the time slider."""

from functools import partial

from psygnal import Signal
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QCheckBox

from cellsieve.engine.methods import method_of
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, tooltip
from cellsieve.widgets.layers.canvas import current_frame
from cellsieve.widgets.layers.sampler_cache import SamplerCache
from cellsieve.widgets.layers.voxels import outline_of, point_in
from cellsieve.widgets.signals import listen
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.train.layers import TrainLayers
from cellsieve.widgets.train.preview import Preview, Previewer

# The preview waits this long, so that frames the slider only passes over are not segmented.
SETTLE_MS = 120
TITLE = "Preview"


class LivePreview:
    """Keeps the preview layer up to date, on a worker of its own so that clicks never wait.

    `moved` gives the frame once the slider or the model has stopped changing. `doubtful_found`
    gives the frame, outline, class and confidence of the object that "Next doubtful" found.
    `settled` follows each preview, so that slower work can wait for it.
    """

    moved = Signal(int)
    settled = Signal()
    doubtful_found = Signal(int, object, str, float)

    def __init__(
        self, dock: Dock, training: Training, layers: TrainLayers, samplers: SamplerCache
    ) -> None:
        self._dock, self._training, self._layers = dock, training, layers
        self.previewer = Previewer(samplers)
        self._paused = False
        self.worker = dock.new_worker()
        self.latest: Preview | None = None
        self._t: int | None = None
        self._visited: list[tuple[int, ...]] = []
        self.enabled = QCheckBox(TITLE)
        self.enabled.setChecked(True)
        self.enabled.setToolTip(tooltip("Outline what the model finds in the frame on show."))
        self.enabled.toggled.connect(lambda: self.refresh())
        self.next_doubtful = button(
            "Next doubtful",
            "Go to the object that the model is least sure of (N).",
            self._find_doubtful,
        )
        self._timer = QTimer(dock, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._start)
        listen(dock.cleanup, dock.viewer.dims.events.point, self._on_slider)

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self.worker.busy

    def refresh(self) -> None:
        self.worker.drop("preview")
        self._t = self._frame()
        self.next_doubtful.setEnabled(self._t is not None and self._training.model.has_examples)
        self._timer.start()

    def pause(self, paused: bool) -> None:
        """Leave the preview layer to an open box, or take it back."""
        self._paused = paused
        self.refresh()

    def _frame(self) -> int | None:
        image = self._layers.image
        return current_frame(self._dock.viewer, image.layer, image.layout) if image else None

    def _on_slider(self) -> None:
        if self._frame() != self._t:
            self._visited.clear()
            self.refresh()

    def _start(self) -> None:
        image, model, t = self._layers.image, self._training.model, self._t
        if not self._dock.in_use:
            return
        if t is not None:
            self.moved.emit(t)
        if self._paused:
            return
        # A method that needs no model is previewed at once, to show where samples would help.
        can_run = not method_of(model.settings).needs_model or model.object_count > 0
        if image is None or t is None or not can_run or not self.enabled.isChecked():
            self._show(None)
        else:
            self.enabled.setText(f"{TITLE}: …")
            job = partial(self.previewer.preview, image.stack, t, model)
            self.worker.submit(job, self._show, failed=self._fail, topic="preview")

    def _show(self, preview: Preview | None) -> None:
        self.latest = preview
        self._layers.show_preview({preview.t: preview.contours} if preview else {})
        self.enabled.setText(f"{TITLE}: {len(preview.found.predictions):,}" if preview else TITLE)
        self.settled.emit()

    def _fail(self, message: str) -> None:
        self._show(None)
        self._dock.hint.fail(f"No preview. {message}")

    def _find_doubtful(self) -> None:
        self.enabled.setChecked(True)
        self._dock.worker.after(self._find_after_preview)

    def _find_after_preview(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._start()
        self.worker.after(self._emit_doubtful)

    def _emit_doubtful(self) -> None:
        if (preview := self.latest) is None or preview.t != self._t:
            return
        taught = [sample.point for sample in self._layers.samples_here() if sample.t == preview.t]
        if doubt := preview.least_sure(taught + self._visited):
            label, prediction = doubt
            outline = outline_of(preview.found.labels == label)
            assert outline is not None
            self._visited.append(point_in(outline))
            self.doubtful_found.emit(
                preview.t, outline, prediction["class"], float(prediction["confidence"])
            )
        else:
            self._visited.clear()
            self._dock.hint.say("You have seen every object of this frame. Try another frame.")
