"""Surface area (perimeter in 2D) by Crofton's formula, which holds for voxels of any shape."""

import itertools
import math
from functools import lru_cache

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.measure.spans import Spans, frozen_flat

# Directions sampled to share out the sphere among the steps: enough for weights within 1%.
_PROBES = 4096


@lru_cache(maxsize=32)
def surface_steps(spacing: tuple[float, ...]) -> tuple[Array, Array]:
    """Return the steps along which boundary crossings are counted, and the weight of each.

    An object's surface is the sum, over the steps, of the weight times the number of its voxels
    from which that step leaves it. There are 13 steps in 3D and 4 in 2D. Diagonal ones are
    stretched along the finer axes, so that they stay diagonal in physical space.
    """
    ndim, voxel = len(spacing), np.array(spacing)
    signs = np.array([s for s in itertools.product((-1, 0, 1), repeat=ndim) if s > (0,) * ndim])
    coarsest = (np.abs(signs) * voxel).max(axis=1, keepdims=True)
    steps = signs * np.rint(coarsest / voxel).astype(np.int64)
    lengths = np.linalg.norm(steps * voxel, axis=1)
    nearest = np.abs(_even_directions(ndim) @ (steps * voxel).T / lengths).argmax(axis=1)
    shares = np.bincount(nearest, minlength=len(steps)) / _PROBES
    # Cauchy: a convex body's surface is 4 times its mean shadow; a perimeter, pi times.
    return steps, (4 if ndim == 3 else math.pi) * shares * voxel.prod() / lengths


def _even_directions(ndim: int) -> Array:
    """Spread unit vectors evenly over half a circle, or half a sphere."""
    places = (np.arange(_PROBES) + 0.5) / _PROBES
    if ndim == 2:
        return np.column_stack([np.sin(np.pi * places), np.cos(np.pi * places)])
    turn, ring = np.arange(_PROBES) * np.pi * (3 - math.sqrt(5)), np.sqrt(1 - places**2)
    return np.column_stack([places, ring * np.sin(turn), ring * np.cos(turn)])


def surfaces(spans: Spans, spacing: tuple[float, ...]) -> Array:
    """Return each object's surface. The image's edge closes an object that it cuts."""
    steps, weights = surface_steps(tuple(spacing))
    flat, shape = frozen_flat(spans.frame), np.array(spans.frame.shape)
    inner = np.zeros(len(spans.starts))
    _add_inner_steps(flat, shape, spans.starts, spans.corners, spans.lengths, steps, weights, inner)
    return np.asarray(spans.sizes * weights.sum() - spans.total(inner))


@compiled
def _add_inner_steps(
    flat: Array,
    shape: Array,
    starts: Array,
    corners: Array,
    lengths: Array,
    steps: Array,
    weights: Array,
    inner: Array,
) -> None:
    """Add to `inner` the weights of the steps from each span that stay in its object."""
    last = len(shape) - 1
    for span in range(len(starts)):
        label = flat[starts[span]]
        for step in range(len(steps)):
            row, inside = 0, True
            for axis in range(last):
                index = corners[axis, span] + steps[step, axis]
                inside &= 0 <= index < shape[axis]
                row = (row + index) * shape[axis + 1]
            if inside:
                x, count = corners[last, span] + steps[step, last], 0
                for at in range(row + max(x, 0), row + min(x + lengths[span], shape[last])):
                    count += flat[np.uint64(at)] == label
                inner[span] += count * weights[step]
