"""Dragging a rectangle on the image."""

from collections.abc import Iterator
from typing import Any

import napari
import numpy as np
from psygnal import Signal

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.methods import method_of
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.train.layers import TrainLayers

# A narrower rectangle, in voxels, is a slip of the hand.
LEAST_SIDE = 8


class BoxDrawer:
    """While its button is down, a drag draws a box and does not pan.

    `drawn` gives the frame, and the box as an index of it.
    """

    drawn = Signal(int, tuple)

    def __init__(self, dock: Dock, training: Training, layers: TrainLayers) -> None:
        self._dock, self._training, self._layers = dock, training, layers
        self.button = button(
            "Box", "Drag a box, then put every object in it right (B).", checkable=True
        )
        self.button.toggled.connect(self._on_toggle)
        dock.viewer.mouse_drag_callbacks.append(self._on_press)
        dock.cleanup.callback(dock.viewer.mouse_drag_callbacks.remove, self._on_press)

    @property
    def is_on(self) -> bool:
        return self.button.isChecked()

    def stop(self) -> None:
        self.button.setChecked(False)

    def _on_toggle(self, on: bool) -> None:
        if on:
            self._dock.viewer.dims.ndisplay = 2
            self._layers.restore()
            self._layers.activate()
            self._layers.outline.mode = "pan_zoom"
        if self._layers.all and self._layers.outline.mode == "pan_zoom":
            self._layers.outline.mouse_pan = not on

    def _on_press(self, viewer: napari.Viewer, event: Any) -> Iterator[None]:
        image = self._layers.image
        if image is None or not self.is_on or event.button != 1:
            return
        layout, geometry = image.layout, image.stack.geometry
        extra = viewer.dims.ndim - image.layer.ndim
        if set(viewer.dims.displayed) != {extra + layout.axes.index(axis) for axis in "YX"}:
            self._dock.hint.fail("A box is drawn on a slice: show the image's Y and X axes.")
            return

        def corner() -> Array:
            at = np.clip(image.layer.world_to_data(event.position), 0, np.array(layout.shape) - 1)
            return np.asarray(layout.points_of(at[None])[0])

        t, first = layout.frame_of(image.layer.world_to_data(event.position)), corner()
        flat = method_of(self._training.model.settings).slice_by_slice
        yield
        while event.type == "mouse_move":
            self._layers.show_rectangle(t, _bounds(first, corner(), geometry, flat=True))
            yield
        bounds = _bounds(first, corner(), geometry, flat=flat)
        self._layers.take_outline()
        if self.is_on and min(side.stop - side.start for side in bounds[-2:]) >= LEAST_SIDE:
            self.stop()
            self.drawn.emit(t, bounds)


def _bounds(one: Array, other: Array, geometry: Geometry, *, flat: bool) -> Box:
    """Return the box between two corners. Unless it is `flat`, it is as deep as it is narrow."""
    low, high = np.minimum(one, other), np.maximum(one, other) + 1
    if len(low) == 3 and not flat:
        reach = round(((high - low) * geometry.spacing)[1:].min() / 2 / geometry.spacing[0])
        low[0], high[0] = max(low[0] - reach, 0), min(high[0] + reach, geometry.frame_shape[0])
    return tuple(map(slice, low.tolist(), high.tolist()))
