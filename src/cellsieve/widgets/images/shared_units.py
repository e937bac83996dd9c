"""Letting calibrated and uncalibrated images share one viewer.

napari gives all layers one slider for each axis. A movie in seconds beside one in frames gets a
step for every second, and layers whose units disagree get a warning at every change.
"""

from collections.abc import Sequence
from typing import Any

import napari
import numpy as np
from napari.layers import Layer

from cellsieve.widgets.layers.roles import ROLE, is_input

# The metadata key of the step and unit that each axis had before it was made to fit the others.
OWN_STEPS = "cellsieve_own_steps"
NO_UNIT = "pixel"


def share_units(viewer: napari.Viewer | None, arriving: Sequence[Layer] = ()) -> None:
    """Keep the viewer's layers in step from now on. Calling it again changes nothing.

    Layers that are `arriving` are brought into step now, since napari warns as it adds them.
    """
    if viewer is not None:
        # napari connects a function once only.
        viewer.layers.events.inserted.connect(_on_inserted)
        viewer.layers.events.removed.connect(_on_removed)
        for layer in arriving:
            _fit_frames(layer, viewer.layers)
        if arriving:
            _agree_on_units([*viewer.layers, *arriving])


def own_steps(layer: Layer) -> list[tuple[float, Any]]:
    """Return each axis's scale and unit as they would be if the layer were alone."""
    steps = list(zip(np.asarray(layer.scale).tolist(), layer.units, strict=True))
    for axis, (scale, unit) in layer.metadata.get(OWN_STEPS, {}).items():
        if axis >= -layer.ndim and str(layer.units[axis]) == NO_UNIT:
            # Frames are never measured by the layer's scale, but a user may correct a voxel's.
            steps[axis] = scale if _is_time(unit) else steps[axis][0], unit
    return steps


def _on_inserted(event: Any) -> None:
    _fit_frames(event.value, event.source)
    _agree_on_units(event.source)


def _fit_frames(new: Layer, layers: Sequence[Layer]) -> None:
    """Give a new movie the others' step from frame to frame, if only one of them is timed."""
    for other in filter(is_input, layers) if is_input(new) else ():
        for axis in range(-min(new.ndim, other.ndim), -2):
            units = own_steps(new)[axis][1], own_steps(other)[axis][1]
            frames = all(_is_time(unit) or str(unit) == NO_UNIT for unit in units)
            if frames and _is_time(units[0]) != _is_time(units[1]):
                # Only the new layer is rescaled: no other has been laid over it yet.
                scale = np.array(new.scale)
                scale[axis] = other.scale[axis]
                _drop_unit(new, axis)
                new.scale = scale


def _on_removed(event: Any) -> None:
    _agree_on_units(event.source)


def _agree_on_units(layers: Sequence[Layer]) -> None:
    """Take the units off axes on which the layers disagree, and give them back afterwards."""
    own = [layer for layer in layers if ROLE not in layer.metadata]  # Ours follow their image.
    for axis in range(-max((layer.ndim for layer in own), default=0), 0):
        steps = {layer: own_steps(layer)[axis] for layer in own if layer.ndim >= -axis}
        agreed = len({unit.dimensionality for _, unit in steps.values()}) == 1
        if agreed and all(layer.scale[axis] == scale for layer, (scale, _) in steps.items()):
            for layer, (_, unit) in steps.items():
                _set_unit(layer, axis, unit)
        else:
            for layer in steps:
                _drop_unit(layer, axis)


def _drop_unit(layer: Layer, axis: int) -> None:
    if str(layer.units[axis]) != NO_UNIT:
        known = layer.metadata.get(OWN_STEPS, {})
        layer.metadata[OWN_STEPS] = known | {axis: own_steps(layer)[axis]}
        _set_unit(layer, axis, NO_UNIT)


def _set_unit(layer: Layer, axis: int, unit: Any) -> None:
    if str(layer.units[axis]) != str(unit):
        units = list(layer.units)
        units[axis] = unit
        layer.units = units
        layer.scale = layer.scale  # napari slices in the old units until the scale is set again.


def _is_time(unit: Any) -> bool:
    return bool(unit.is_compatible_with("s"))
