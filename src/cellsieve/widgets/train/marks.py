"""Contours and rectangles, drawn as labels."""

import math

import numpy as np

from cellsieve.engine.data.arrays import Array, Box

# A rectangle's line is one voxel wide for each this many along the frame, so that it still
# shows when the whole frame is in view.
VOXELS_PER_LINE_WIDTH = 400


def contours(labels: Array, numbers: Array) -> Array:
    """Outline each slice's objects with their entry in `numbers`.

    napari's own contours would join neighbours of one class.
    """
    edge = np.zeros(labels.shape, bool)
    for axis in (-2, -1):
        along, marked = np.moveaxis(labels, axis, 0), np.moveaxis(edge, axis, 0)
        differs = along[1:] != along[:-1]
        marked[1:] |= differs
        marked[:-1] |= differs
    drawn = np.zeros(labels.shape, np.uint8)
    drawn[edge] = numbers[labels[edge]]
    return drawn


def draw_rectangle(frame: Array, bounds: Box, value: int) -> None:
    """Draw the edge of `bounds` on each slice of `frame` that it includes."""
    width, inside = math.ceil(max(frame.shape[-2:]) / VOXELS_PER_LINE_WIDTH), frame[bounds]
    inside[..., :width, :] = inside[..., -width:, :] = value
    inside[..., :width] = inside[..., -width:] = value
