"""A region from a Shapes or a Labels layer, and back."""

import numpy as np
from napari.layers import Labels, Layer, Shapes

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.region import Region
from cellsieve.widgets.images.layer_image import full_resolution
from cellsieve.widgets.layers.placement import placement
from cellsieve.widgets.layers.roles import ROLE
from cellsieve.widgets.result_view.view import ResultView

ELLIPSE_CORNERS = 120


def can_be_region(layer: Layer) -> bool:
    return isinstance(layer, Shapes | Labels) and ROLE not in layer.metadata


def outlines_in(layer: Shapes, view: ResultView) -> list[list[Array]]:
    """Return the closed shapes as rows and columns of a result, in whatever slice they are."""
    found, across = [], [view.layout.axes.index(axis) for axis in "YX"]
    for corners, kind in zip(layer.data, layer.shape_type, strict=True):
        if kind not in ("line", "path"):
            world = np.zeros((len(corners), max(layer.ndim, view.objects.ndim)))
            world[:, -layer.ndim :] = [layer.data_to_world(corner) for corner in corners]
            ring = np.array([view.objects.world_to_data(place) for place in world])[:, across]
            found.append([_ellipse(ring) if kind == "ellipse" else ring])
    return found


def mask_in(layer: Labels, view: ResultView) -> Array:
    """Return a layer's labels. Paint in only one frame, or only one slice, holds for all."""
    mask, axes = np.asarray(full_resolution(layer)), list(view.layout.axes)
    if mask.shape != view.layout.shape:
        return mask
    for axis in filter(axes.__contains__, "CTZ"):
        place = axes.index(axis)
        painted = np.moveaxis(mask, place, 0).reshape(mask.shape[place], -1).any(axis=1)
        if axis != "C" and painted.sum() > 1:
            break
        mask = mask.max(axis=place)
        axes.remove(axis)
    return mask


def region_layer(region: Region, view: ResultView) -> Labels:
    """Show a region in every slice and frame in which it holds."""
    sizes = zip(view.layout.axes, view.layout.shape, strict=True)
    mask = region.mask.reshape([size if axis in region.axes else 1 for axis, size in sizes])
    everywhere = np.broadcast_to(mask, view.layout.shape)
    layer = Labels(everywhere, name="region", opacity=0.25, **placement(view.objects))
    layer.editable = False
    return layer


def _ellipse(box: Array) -> Array:
    """Trace the ellipse that touches the sides of a box, which may be turned."""
    turn = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, endpoint=False)[:, None]
    one, other = (box[1] - box[0]) / 2, (box[3] - box[0]) / 2
    return np.asarray(box.mean(axis=0) + np.cos(turn) * one + np.sin(turn) * other)
