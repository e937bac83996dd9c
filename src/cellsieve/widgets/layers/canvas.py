"""Finding the voxels under a click, and moving the viewer to a frame or an object."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import napari
import numpy as np
from napari.layers import Layer

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.widgets.layers.axis_layout import AxisLayout

# `go_to` zooms in until the object is at least this wide on the screen.
LEAST_OBJECT_PX = 40
# Narrower objects count as this many voxels wide, which limits that zoom.
LEAST_WIDTH = 10
# The camera stays put if the object is already within this central share of the canvas.
CLEAR_SHARE = 0.8


class Hit(NamedTuple):
    """The voxels under a click, nearest first: one in a slice, a ray of them in the 3D view."""

    t: int
    points: Array


def hit(layer: Layer, layout: AxisLayout, event: Any) -> Hit | None:
    """Return what a mouse event points at, or None if it misses the image."""
    coordinates = np.array([layer.world_to_data(event.position)])
    extra = len(event.position) - layer.ndim
    displayed = [axis - extra for axis in event.dims_displayed if axis >= extra]
    if len(displayed) == 3:
        if {layout.axes[axis] for axis in displayed} != set("ZYX"):
            return None
        near, far = layer.get_ray_intersections(event.position, event.view_direction, displayed)
        if near is None or far is None:
            return None
        coordinates = np.linspace(near, far, int(np.abs(far - near).max()) + 2)
    points = layout.points_of(coordinates)
    return Hit(layout.frame_of(coordinates[0]), points) if len(points) else None


def data_position(viewer: napari.Viewer, layer: Layer) -> Array:
    """Return the position of the sliders in a layer's data coordinates."""
    return np.asarray(layer.world_to_data(viewer.dims.point))


def current_frame(viewer: napari.Viewer, layer: Layer, layout: AxisLayout) -> int:
    return layout.frame_of(data_position(viewer, layer))


def sliced_axes(viewer: napari.Viewer, layer: Layer, layout: AxisLayout) -> dict[str, int]:
    """Return the slider's voxel for each axis of a frame that is not on show."""
    position, extra = data_position(viewer, layer), viewer.dims.ndim - layer.ndim
    return {
        axis: round(position[place])
        for place, axis in enumerate(layout.axes)
        if axis in layout.geometry.frame_axes and extra + place not in viewer.dims.displayed
    }


def voxels_across(viewer: napari.Viewer, layer: Layer, screen_px: float) -> int:
    """Return how many voxels, and at least one, make a line about so wide on the screen."""
    return max(round(screen_px / (viewer.scene.camera.zoom * abs(float(layer.scale[-1])))), 1)


def in_view(viewer: napari.Viewer, layer: Layer, layout: AxisLayout) -> Box:
    """Return the box of the frame on show that the canvas covers; all of it in the 3D view."""
    dims, camera = viewer.dims, viewer.scene.camera
    low, high = np.zeros(layer.ndim), np.array(layout.shape, float)
    time = layout.axes.find("T")
    if time >= 0 and not 0 <= round(data_position(viewer, layer)[time]) < layout.shape[time]:
        return (slice(0),) * len(layout.geometry.frame_axes)  # A longer movie has led past its end.
    if dims.ndisplay == 2:
        corners, half = np.tile(dims.point, (4, 1)), np.divide(viewer.canvas.size, 2 * camera.zoom)
        signs = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
        corners[:, list(dims.displayed)] = camera.center[-2:] + signs * half
        places = np.rint([layer.world_to_data(corner) for corner in corners])
        low, high = places.min(axis=0).clip(0), (places.max(axis=0) + 1).clip(0)
    along = map(layout.axes.index, layout.geometry.frame_axes)
    return tuple(slice(int(low[axis]), int(high[axis])) for axis in along)


def slide_to(
    viewer: napari.Viewer, layer: Layer, layout: AxisLayout, axis: str, index: int
) -> None:
    """Move the slider of one of a layer's axes, such as "T", if the layer has that axis."""
    if axis in layout.axes:
        place, position = layout.axes.index(axis), data_position(viewer, layer)
        position[place] = index
        slider = viewer.dims.ndim - layer.ndim + place
        viewer.dims.set_point(slider, layer.data_to_world(position)[place])


def go_to(
    viewer: napari.Viewer,
    layer: Layer,
    layout: AxisLayout,
    t: int,
    point: Sequence[float],
    width: float,
) -> None:
    """Show `point` of frame `t`, zooming in if an object `width` voxels across would be tiny."""
    dims, camera = viewer.dims, viewer.scene.camera
    extra = dims.ndim - layer.ndim
    world = np.array(dims.point, float)
    target = layer.data_to_world(np.rint(layout.coordinates(t, [point])[0]))
    for place, axis in enumerate(layout.axes):
        if axis != "C":
            world[extra + place] = target[place]
    dims.point = tuple(world)

    centre = world[list(dims.displayed)]
    least_zoom = LEAST_OBJECT_PX / (
        max(width, LEAST_WIDTH) * abs(layer.scale[layout.axes.index("X")])
    )
    offset = np.abs(centre - camera.center[-len(centre) :]).max() * camera.zoom
    if camera.zoom < least_zoom or offset > CLEAR_SHARE * min(viewer.canvas.size) / 2:
        camera.zoom = max(camera.zoom, least_zoom)
        camera.center = tuple(centre)
