"""Boxes of an image."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Box


def around(points: Array, margin: float, shape: tuple[int, ...]) -> Box:
    """Return the box that holds one point or rows of them, with a margin, inside `shape`."""
    points = np.atleast_2d(points)
    return tuple(
        slice(max(round(first - margin), 0), min(round(last + margin) + 1, side))
        for first, last, side in zip(points.min(axis=0), points.max(axis=0), shape, strict=True)
    )


def corner(box: Box) -> Array:
    """Return a box's first index along each axis."""
    return np.array([side.start for side in box])


def moved(box: Box, offset: Array) -> Box:
    """Return a box shifted by an offset along each axis."""
    steps = offset.tolist()
    return tuple(slice(s.start + by, s.stop + by) for s, by in zip(box, steps, strict=True))
