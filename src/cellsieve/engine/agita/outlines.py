"""Outline: from a candidate's ellipsoid to its voxels, as tight as the user draws them."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.rays import Rays, regress, terms
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.training.outline import Outline

# Outlines from tightest to loosest, as shares of the way from the surroundings to the inside.
LEVELS = np.array([0.9, 0.8, 0.7, 0.62, 0.54, 0.46, 0.38, 0.3, 0.23, 0.17, 0.12, 0.08, 0.05])
# Until the user's samples say otherwise: the true edge of a blurred ball is just under half height.
USUAL_LEVEL = 0.46
# In radii: the blur that keeps noise out of an outline, and how far it may leave its ellipsoid.
_BLUR, _LEEWAY = 0.08, 0.3
# The share of the contrast that moves an outline by its whole leeway: sharp edges are followed,
# while in a blur the ellipsoid decides.
_PULL = 0.3


def trace(grid: Grid, rays: Rays, levels: Array) -> Iterator[tuple[Outline, Array]]:
    """Yield each candidate's voxels at its level, and their depth in its ellipsoid."""
    shapes, ndim = rays.fitted(levels), rays.shapes.ndim
    _, heights, falls = rays.edges(levels)
    typical = rays.outside + levels * rays.contrast
    # Haze and neighbours lift the edge on some sides, so its brightness varies with direction.
    slopes = regress((heights - typical[:, None]) / rays.contrast[:, None], falls, ndim)
    for index, (centre, radius) in enumerate(zip(shapes.centres, shapes.radii, strict=True)):
        box = grid.box(centre, (1 + _LEEWAY) * shapes.reach[index])
        crop = grid.crop(box).smoothed(_BLUR * radius)
        places = np.ogrid[tuple(slice(size) for size in crop.values.shape)]
        offsets = [
            (place * step + start).astype(np.float32)
            for place, step, start in zip(places, crop.step, crop.origin - centre, strict=True)
        ]
        unit = [
            np.asarray(sum(factor * offset for factor, offset in zip(row, offsets, strict=True)))
            for row in shapes.inverse[index].astype(np.float32)
        ]
        depth = np.sqrt(sum(np.square(part) for part in unit))
        mask = depth < 1 - _LEEWAY
        rim = np.flatnonzero(~mask & (depth < 1 + _LEEWAY))
        far = depth.take(rim)
        outward = np.array([part.take(rim) / far for part in unit])
        lift = np.einsum("t,tv->v", slopes[index], terms(outward))
        above = (crop.values.take(rim) - typical[index]) / rays.contrast[index]
        pull = (above - lift) / _PULL
        mask.put(rim, far < 1 + _LEEWAY * pull)
        mask.put(depth.argmin(), True)
        yield Outline(box, mask), depth


def solid(mask: Mask, free: Mask | bool = True) -> Mask:
    """Keep the largest piece of a mask, and fill its holes where they are `free`."""
    pieces, count = ndimage.label(mask)
    if count > 1:
        mask = pieces == np.bincount(pieces[mask]).argmax()
    gaps, count = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return mask if count == 1 else mask | (gaps[(slice(1, -1),) * mask.ndim] > 1) & free


def share_out(
    shape: tuple[int, ...], traced: Sequence[tuple[Outline, Array]]
) -> dict[int, Outline]:
    """Give each voxel to the object in which it lies deepest. One left with none is dropped."""
    claims = np.zeros(shape, np.float32)
    strengths = [
        np.where(outline.mask, 1 / (1 + depth), np.float32(-1)) for outline, depth in traced
    ]
    for (outline, _), strength in zip(traced, strengths, strict=True):
        np.maximum(claims[outline.box], strength, out=claims[outline.box])
    kept = {}
    for index, ((outline, _), strength) in enumerate(zip(traced, strengths, strict=True)):
        claimed = claims[outline.box]
        won = strength == claimed
        if won.any():
            kept[index] = Outline(outline.box, solid(won, free=claimed == 0))
            claimed[kept[index].mask] = np.inf
    return kept
