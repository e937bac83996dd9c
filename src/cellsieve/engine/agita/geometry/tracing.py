"""From a candidate's ellipsoid to its voxels, at a given level of brightness."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles, regress, terms
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.training.outline import Outline


def trace(
    image: PhysicalImage, rays: RayProfiles, levels: Array
) -> Iterator[tuple[Outline, Array]]:
    """Yield each candidate's voxels at its level, and its box's distances from the centre."""
    shapes, ndim = rays.fitted(levels), rays.shapes.ndim
    _, heights, falls = rays.edges(levels)
    typical = rays.outside + levels * rays.contrast
    # Haze and neighbours lift the edge on some sides, so its brightness varies with direction.
    slopes = regress((heights - typical[:, None]) / rays.contrast[:, None], falls, ndim)
    for index, (centre, radius) in enumerate(zip(shapes.centres, shapes.radii, strict=True)):
        box = image.box(centre, (1 + c.OUTLINE_LEEWAY) * shapes.reach[index])
        crop = image.crop(box).smoothed(c.OUTLINE_BLUR * radius)
        places = np.ogrid[tuple(slice(size) for size in crop.values.shape)]
        offsets = [
            (place * step + start).astype(np.float32)
            for place, step, start in zip(places, crop.step, crop.origin - centre, strict=True)
        ]
        unit = [
            np.asarray(sum(factor * offset for factor, offset in zip(row, offsets, strict=True)))
            for row in shapes.inverse[index].astype(np.float32)
        ]
        distance = np.sqrt(sum(np.square(part) for part in unit))
        mask = distance < 1 - c.OUTLINE_LEEWAY
        rim = np.flatnonzero(~mask & (distance < 1 + c.OUTLINE_LEEWAY))
        far = distance.take(rim)
        outward = np.array([part.take(rim) / far for part in unit])
        lift = np.einsum("t,tv->v", slopes[index], terms(outward))
        above = (crop.values.take(rim) - typical[index]) / rays.contrast[index]
        pull = (above - lift) / c.OUTLINE_PULL
        mask.put(rim, far < 1 + c.OUTLINE_LEEWAY * pull)
        mask.put(distance.argmin(), True)
        yield Outline(box, mask), distance


def largest_filled(mask: Mask, free: Mask | bool = True) -> Mask:
    """Keep the largest piece of a mask, and fill its holes where they are `free`."""
    pieces, count = ndimage.label(mask)
    if count > 1:
        mask = pieces == np.bincount(pieces[mask]).argmax()
    gaps, count = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return mask if count == 1 else mask | (gaps[(slice(1, -1),) * mask.ndim] > 1) & free


def resolve_overlaps(
    shape: tuple[int, ...], traced: Sequence[tuple[Outline, Array]]
) -> dict[int, Outline]:
    """Give each contested voxel to the object whose centre is nearest, in that object's radii.

    Returns the outlines by their place in `traced`. An object left with no voxel is dropped.
    """
    claims = np.zeros(shape, np.float32)
    strengths = [
        np.where(outline.mask, 1 / (1 + distance), np.float32(-1)) for outline, distance in traced
    ]
    for (outline, _), strength in zip(traced, strengths, strict=True):
        np.maximum(claims[outline.box], strength, out=claims[outline.box])
    kept = {}
    for index, ((outline, _), strength) in enumerate(zip(traced, strengths, strict=True)):
        claimed = claims[outline.box]
        won = strength == claimed
        if won.any():
            kept[index] = Outline(outline.box, largest_filled(won, free=claimed == 0))
            claimed[kept[index].mask] = np.inf
    return kept
