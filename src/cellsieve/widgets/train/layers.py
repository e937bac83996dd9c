"""The four layers of the Train dock: preview, samples, clicks and the open outline."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import napari
import numpy as np
from napari.layers import Labels, Layer, Points
from psygnal import Signal
from qtpy.QtCore import QTimer

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample
from cellsieve.widgets.images.layer_image import LayerImage
from cellsieve.widgets.layers.canvas import current_frame, go_to, hit, in_view, voxels_across
from cellsieve.widgets.layers.colours import HIGHLIGHT, ON_TOP, REJECTED_COLOUR, cyclic_colormap
from cellsieve.widgets.layers.frame_array import FrameArray
from cellsieve.widgets.layers.layer_list import add_layers, remove_layers, restack, set_visible
from cellsieve.widgets.layers.marks import contours, draw_rectangle, thickened
from cellsieve.widgets.layers.placement import on_move, place
from cellsieve.widgets.layers.roles import ROLE, TRAINING, ResultHider
from cellsieve.widgets.layers.voxels import outline_of, point_in
from cellsieve.widgets.signals import listen
from cellsieve.widgets.tasks.steps import StepRunner

# A click's dot: its size in voxels, and its limits on the screen.
DOT_VOXELS, DOT_PX = 3, (0, 8)
# The preview's lines are about this wide on the screen, but no more than so many voxels.
PREVIEW_LINE_PX, WIDEST_LINE = 1, 6
# The outline layer's values: the brush's paint, an open box's selection, and its other objects.
BRUSH, SELECTED, FIRST_TINT = 1, 2, 3
# Faint, so that the image shows through them, and none is near the selection's yellow.
TINTS = ("#00c8ff80", "#ff50c880", "#30e07080", "#9070ff80", "#ff603080", "#00ffd080", "#3060ff80")
FINISHED_COLOUR, UNFINISHED_COLOUR = "#00ff80", "#ff9000"


class TrainLayers:
    """The layers over one image. They are lazy: only the frames that were drawn on are stored.

    Attributes
    ----------
    drawn
        The open outline, proposed or brushed, by frame; or the objects of the open box.
    brushing, stroke_start
        Whether a stroke is under way, and the voxel where the last one began.
    """

    stroked = Signal()
    released = Signal()
    mode_changed = Signal(str)
    visibility_changed = Signal()

    def __init__(self, viewer: napari.Viewer, cleanup: ExitStack) -> None:
        self._viewer = viewer
        self._links = cleanup.enter_context(ExitStack())
        self.steps = StepRunner()
        cleanup.callback(self.steps.stop)
        self.image: LayerImage | None = None
        self.drawn: dict[int, Array] = {}
        self.all: list[Layer] = []
        self._stale: list[Layer] = []
        self._hider = ResultHider(viewer)
        self._model: Model | None = None
        self._previews: dict[int, Array] = {}
        self._open_click: tuple[int, tuple[int, ...]] | None = None
        self._shown = self._box_is_open = self.brushing = False
        self.stroke_start: tuple[int, ...] | None = None
        self._line_width = 1
        listen(cleanup, viewer.scene.camera.events.zoom, self._on_zoom)

    def set_image(self, image: LayerImage | None) -> None:
        """Move to another image. Layers are reused, because napari is slow to replace them."""
        self.image, self.drawn, self._previews, self._open_click = image, {}, {}, None
        self._links.close()
        if self.all and (image is None or image.layer.ndim != self.outline.ndim):
            self._stale, self.all = self._stale + self.all, []
        if image is not None:
            if not self.all:
                self._make(image.layer.ndim)
            layout = image.layout
            self.preview.data = FrameArray(
                layout, np.uint8, self._previews.get, shown=self._widened
            )
            self.samples.data = FrameArray(layout, np.uint8, self._sample_frame)
            self.outline.data = FrameArray(
                layout, np.uint8, self.drawn.get, write=self._paintable_frame
            )
            self.preview.editable = self.samples.editable = False
            self._place()
            on_move(self._links, image.layer, self._place)
            self._show_clicks()
        self.show(self._shown)

    def _make(self, ndim: int) -> None:
        blank = np.zeros((1,) * ndim, np.uint8)
        self.preview = Labels(blank, name="preview", opacity=0.9)
        self.samples = Labels(blank, name="samples", opacity=0.5)
        self.clicks = Points(
            ndim=ndim,
            name="clicks",
            border_color="black",
            size=DOT_VOXELS,
            canvas_size_limits=DOT_PX,
        )
        self.clicks.editable = False
        colormap = cyclic_colormap([HIGHLIGHT, HIGHLIGHT, *TINTS])
        self.outline = Labels(blank, name="outline", opacity=0.5, colormap=colormap)
        for layer in (self.preview, self.samples, self.outline):
            layer.metadata[ROLE] = TRAINING
        self.outline.mouse_drag_callbacks.append(self._watch_stroke)
        self.outline.brush_size = 4
        self.outline.events.paint.connect(lambda: self.stroked.emit())
        self.outline.events.mode.connect(lambda event: self.mode_changed.emit(str(event.mode)))
        self.outline.events.visible.connect(lambda: self.visibility_changed.emit())
        self.all = [self.preview, self.samples, self.outline, self.clicks]
        for layer in self.all:
            layer.blending = ON_TOP

    def _watch_stroke(self, layer: Labels, event: Any) -> Iterator[None]:
        if self.image is None or layer.mode == "pan_zoom":
            return
        found = hit(layer, self.image.layout, event)
        self.brushing, self.stroke_start = True, tuple(found.points[0].tolist()) if found else None
        yield
        while event.type == "mouse_move":
            yield
        self.brushing = False
        # napari reports the stroke after this, in the same event.
        QTimer.singleShot(0, lambda: self.released.emit())

    def _on_zoom(self) -> None:
        if self._previews and self._shown and self._line_width != self._wanted_line_width():
            self.preview.refresh(extent=False, thumbnail=False)

    def _wanted_line_width(self) -> int:
        return min(voxels_across(self._viewer, self.preview, PREVIEW_LINE_PX), WIDEST_LINE)

    def _widened(self, lines: Array) -> Array:
        """Keep the preview's lines from breaking up into dots when a large image is in view."""
        self._line_width = self._wanted_line_width()
        return thickened(lines, self._line_width) if lines.ndim == 2 else lines

    def _place(self) -> None:
        if self.image is not None:
            place(self.all, self.image.layer)

    def show(self, shown: bool) -> None:
        """Put the layers on top, restoring any that was deleted; or hide them below the images."""
        self._shown = shown
        self._hider.set(shown)
        self.steps.start(self._arrange())

    def restore(self) -> None:
        if self._shown and any(layer not in self._viewer.layers for layer in self.all):
            self.show(True)

    def _arrange(self) -> Iterator[None]:
        yield from remove_layers(self._viewer, self._stale)
        self._stale = []
        selection = self._viewer.layers.selection
        if not self._shown and self.image is not None and selection.active in self.all:
            selection.active = self.image.layer
        for layer in self.all:
            set_visible(layer, self._shown)
            yield
        restack(self._viewer, self.all, on_top=self._shown)
        if self._shown:
            yield
            yield from add_layers(self._viewer, self.all)
            self.activate()

    def activate(self) -> None:
        if self.all and self.outline in self._viewer.layers:
            self._viewer.layers.selection.active = self.outline

    def remove(self) -> None:
        StepRunner().start(remove_layers(self._viewer, self._stale + self.all))

    def set_model(self, model: Model) -> None:
        self._model = model
        if self.all:
            colours = [kind.colour for kind in model.classes]
            self.preview.colormap = cyclic_colormap([*colours, HIGHLIGHT])
            self.samples.colormap = cyclic_colormap(
                [*colours, REJECTED_COLOUR, FINISHED_COLOUR, UNFINISHED_COLOUR]
            )
            self._show_clicks()

    def show_outline(self, t: int, point: tuple[int, ...], outline: Outline) -> None:
        self.drawn.clear()
        self._paintable_frame(t)[outline.box] = outline.mask
        self._open_click = t, point
        self.outline.refresh()
        self._show_clicks()

    def outline_is_on_show(self) -> bool:
        if self.image is None or not self.outline.visible:
            return False
        where = self._viewer, self.image.layer, self.image.layout
        frame = self.drawn.get(current_frame(*where))
        return frame is not None and bool(frame[in_view(*where)].any())

    def go_to_outline(self) -> None:
        self.show(True)
        for t, mask in self.drawn.items():
            if self.image is not None and (outline := outline_of(mask)) is not None:
                width = max(outline.mask.shape[-2:])
                go_to(
                    self._viewer, self.image.layer, self.image.layout, t, point_in(outline), width
                )

    def take_outline(self) -> dict[int, Array]:
        """Clear the open outline, and return it as it was drawn."""
        drawn, self._open_click = dict(self.drawn), None
        self.drawn.clear()
        if self.all:
            self.outline.refresh()
            self._show_clicks()
        return drawn

    def show_rectangle(self, t: int, bounds: Box) -> None:
        self.drawn.clear()
        draw_rectangle(self._paintable_frame(t), bounds, BRUSH)
        self.outline.refresh()

    def show_box(self, t: int, fills: Array, edges: Array) -> None:
        """Show an open box in place of the preview and the samples."""
        self.drawn.clear()
        self.drawn[t] = fills
        self.outline.refresh()
        self.show_preview({t: edges})
        if not self._box_is_open:
            self._box_is_open = True
            self.samples.refresh()

    def close_box(self) -> None:
        self._box_is_open = False
        self.take_outline()
        self.show_preview({})
        if self.all:
            self.outline.mode = "pan_zoom"
            self.samples.refresh()

    def show_preview(self, frames: dict[int, Array]) -> None:
        self._previews.clear()
        self._previews.update(frames)
        if self.all:
            self.preview.refresh()

    def samples_here(self) -> Sequence[Sample]:
        """Return the samples that were taken from this image."""
        if self.image is None or self._model is None:
            return []
        return [sample for sample in self._model.samples if is_from(sample, self.image)]

    def _paintable_frame(self, t: int) -> Array:
        assert self.image is not None
        if t not in self.drawn:
            self.drawn[t] = np.zeros(self.image.layout.geometry.frame_shape, np.uint8)
        return self.drawn[t]

    def _sample_frame(self, t: int) -> Array | None:
        if self.image is None or (model := self._model) is None or self._box_is_open:
            return None
        name, shape = self.image.stack.name, self.image.layout.geometry.frame_shape
        samples = [sample for sample in model.samples if sample.lies_in(name, t, shape)]
        finished, unfinished = (
            [box for box in boxes if box.lies_in(name, t, shape)]
            for boxes in (model.boxes, model.unfinished)
        )
        if not (samples or finished or unfinished):
            return None
        names = [*(kind.name for kind in model.classes), None]
        frame = np.zeros(shape, np.uint8)
        for box in finished:
            labels = box.frame_labels.clip(0)
            numbers = np.array([0, *(names.index(kind) + 1 for kind in box.class_names)], np.uint8)
            # Edges are left out, so that neighbours of one class can be told apart.
            inner = (labels > 0) & (contours(labels, numbers) == 0)
            frame[box.frame_crop][inner] = numbers[labels[inner]]
        for sample in sorted(samples, key=lambda sample: sample.class_name is not None):
            frame[sample.voxels(shape)] = names.index(sample.class_name) + 1
        for number, boxes in enumerate((finished, unfinished), len(names) + 1):
            for box in boxes:
                draw_rectangle(frame, box.bounds, number)
        return frame

    def _show_clicks(self) -> None:
        if self.image is None:
            return
        clicks = [(sample.t, sample.point) for sample in self.samples_here()]
        clicks += [self._open_click] if self._open_click else []
        layout = self.image.layout
        positions = layout.coordinates(np.array([t for t, _ in clicks]), [at for _, at in clicks])
        if "C" in layout.axes:
            positions[:, layout.axes.index("C")] = self.image.stack.channel or 0
        if not np.array_equal(positions, self.clicks.data):
            self.clicks.data = positions


def is_from(example: Sample | FinishedBox, image: LayerImage) -> bool:
    """Return whether a sample or box has this image's name and lies inside it."""
    geometry = image.stack.geometry
    return example.t < geometry.frame_count and example.lies_in(
        image.stack.name, example.t, geometry.frame_shape
    )
