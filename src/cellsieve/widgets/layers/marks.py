"""Contours and rectangles, drawn as labels."""

import math

import numpy as np

from cellsieve.engine.data.arrays import Array, Box, Mask

# A rectangle's line is one voxel wide for each this many along the frame, so that it still
# shows when the whole frame is in view.
VOXELS_PER_LINE_WIDTH = 400


def contours(labels: Array, numbers: Array) -> Array:
    """Outline each slice's objects with their entry in `numbers`.

    napari's own contours would join neighbours of one class.
    """
    drawn, edge = np.zeros(labels.shape, np.uint8), _edges(labels)
    drawn[edge] = numbers[labels[edge]]
    return drawn


def hollowed(labels: Array, width: int = 1) -> Array:
    """Keep only the outer `width` pixels of each slice's objects.

    napari's own contours take many times as long, and the viewer stands still meanwhile.
    """
    if labels.ndim < 2 or not labels.any():
        return labels
    # Only the rows that hold anything are looked at, with a blank one on each side.
    rows = np.flatnonzero(labels.any(axis=(*range(labels.ndim - 2), -1)))
    band = np.s_[..., max(rows[0] - 1, 0) : rows[-1] + 2, :]
    inner, kept = labels[band], labels.copy()
    for _ in range(width):
        inner = inner * ~_edges(inner)
    kept[band] -= inner
    return kept


def thickened(lines: Array, width: int) -> Array:
    """Widen the lines in each slice to at least `width` pixels."""
    wide = lines.copy()
    for axis in (-2, -1) if lines.ndim > 1 else ():
        along = np.moveaxis(wide, axis, 0)
        # Each side grows in turn, so that a line stays where it was.
        for step in range(width - 1):
            grown, source = (along[1:], along[:-1]) if step % 2 else (along[:-1], along[1:])
            np.maximum(grown, source, out=grown)
    return wide


def _edges(labels: Array) -> Mask:
    edge = np.zeros(labels.shape, bool)
    for axis in (-2, -1):
        along, marked = np.moveaxis(labels, axis, 0), np.moveaxis(edge, axis, 0)
        differs = along[1:] != along[:-1]
        marked[1:] |= differs
        marked[:-1] |= differs
    return edge


def draw_rectangle(frame: Array, bounds: Box, value: int) -> None:
    """Draw the edge of `bounds` on each slice of `frame` that it includes."""
    width, inside = math.ceil(max(frame.shape[-2:]) / VOXELS_PER_LINE_WIDTH), frame[bounds]
    inside[..., :width, :] = inside[..., -width:, :] = value
    inside[..., :width] = inside[..., -width:] = value
