"""From a candidate's ellipsoid to its voxels, at a given level of brightness."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles, in_3d, regress, shift_and_stretch
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Box, Labels, Mask
from cellsieve.engine.training.outline import Outline, shifted


class Claim(NamedTuple):
    """A candidate's voxels: their `strength` falls from 1 at its centre, and is 0 outside."""

    box: Box
    strength: Array


def trace(image: PhysicalImage, rays: RayProfiles, levels: Array) -> Iterator[Claim]:
    """Yield each candidate's voxels at its level."""
    shapes, ndim = rays.fitted(levels), rays.shapes.ndim
    _, heights, falls = rays.edges(levels)
    typical = rays.outside + levels * rays.contrast
    # Haze and neighbours lift the edge on some sides, so its brightness varies with direction.
    lift = regress(heights - typical[:, None], falls, ndim)
    slopes, curves = map(in_3d, shift_and_stretch(lift, ndim))
    boxes = image.boxes(shapes.centres, (1 + c.OUTLINE_LEEWAY) * shapes.reach)
    corners = np.reshape([[side.start for side in box] for box in boxes], (-1, ndim))
    centres = (shapes.centres - image.origin) / image.step - corners
    maps, centres = in_3d(shapes.inverse * image.step), in_3d(centres)
    for n, box in enumerate(boxes):
        crop = image.crop(box).smoothed(c.OUTLINE_BLUR * shapes.radii[n])
        volume = crop.volume
        strength = np.zeros(volume.shape, np.float32)
        edge = typical[n], c.OUTLINE_PULL * rays.contrast[n], c.OUTLINE_LEEWAY
        _claim(volume, centres[n], maps[n], slopes[n], curves[n], edge, strength)
        if not strength.any():
            strength.flat[strength.size // 2] = 1
        yield Claim(box, strength.reshape(crop.values.shape))


@compiled
def _claim(
    volume: Array,
    centre: Array,
    to_ball: Array,
    slope: Array,
    curve: Array,
    edge: tuple[float, float, float],
    strength: Array,
) -> None:
    """Claim the voxels near an ellipsoid: further out the more they are brighter than its edge."""
    (level, pull, leeway), m = edge, to_ball
    for z in range(volume.shape[0]):
        for y in range(volume.shape[1]):
            for x in range(volume.shape[2]):
                dz, dy, dx = z - centre[0], y - centre[1], x - centre[2]
                u = m[0, 0] * dz + m[0, 1] * dy + m[0, 2] * dx
                v = m[1, 0] * dz + m[1, 1] * dy + m[1, 2] * dx
                w = m[2, 0] * dz + m[2, 1] * dy + m[2, 2] * dx
                far = np.sqrt(u * u + v * v + w * w)
                lift = (slope[0] * u + slope[1] * v + slope[2] * w) * far
                lift += curve[0, 0] * u * u + curve[1, 1] * v * v + curve[2, 2] * w * w
                lift += 2 * (curve[0, 1] * u * v + curve[0, 2] * u * w + curve[1, 2] * v * w)
                above = volume[z, y, x] - level - lift / (far * far + 1e-9)
                limit = 1 + leeway * min(max(above / pull, -1.0), 1.0)
                strength[z, y, x] = (far < limit) / (1 + far)


def numbered_pieces(mask: Mask) -> tuple[Labels, int]:
    """Return a mask's pieces, whose voxels connect through faces, and their number."""
    pieces = np.empty(mask.shape, np.uint32)
    return pieces, ndimage.label(mask, _faces(mask.ndim), pieces)


@cache
def _faces(ndim: int) -> Array:
    return np.asarray(ndimage.generate_binary_structure(ndim, 1))


def largest_filled(mask: Mask, free: Mask | bool = True) -> Mask:
    """Keep the largest piece of a mask, and fill its holes where they are `free`."""
    # A mask that each row crosses at most once has no hole.
    entries = np.count_nonzero(mask[..., 1:] > mask[..., :-1]) + np.count_nonzero(mask[..., 0])
    pieces, count = numbered_pieces(mask)
    if count > 1:
        mask = pieces == np.bincount(pieces[mask]).argmax()
    if entries == np.count_nonzero(mask.any(axis=-1)):
        return mask
    around, inner = np.ones(np.add(mask.shape, 2), bool), (slice(1, -1),) * mask.ndim
    around[inner] = ~mask
    return np.asarray(mask | (numbered_pieces(around)[0][inner] > 1) & free)


def packed(boxes: Sequence[Box]) -> tuple[tuple[int, ...], list[Box]]:
    """Move boxes together by leaving out the slices, rows and columns that none of them uses.

    Returns the shape that then holds them, and the boxes. A few nuclei so cost no whole frame.
    """
    shape, moved = [], []
    for sides in zip(*boxes, strict=True):
        used = np.zeros(max(side.stop for side in sides), bool)
        for side in sides:
            used[side] = True
        before = [0, *np.cumsum(used).tolist()]
        shape.append(before[-1])
        moved.append([slice(before[side.start], before[side.stop]) for side in sides])
    return tuple(shape), list(zip(*moved, strict=True))


def resolve_overlaps(claims: Sequence[Claim]) -> dict[int, Outline]:
    """Give each contested voxel to the object whose centre is nearest, in that object's radii.

    Returns the outlines by their place in `claims`. An object left with no voxel is dropped.
    """
    shape, places = packed([claim.box for claim in claims])
    strongest = np.zeros(shape, np.float32)
    for place, claim in zip(places, claims, strict=True):
        np.maximum(strongest[place], claim.strength, out=strongest[place])
    kept = {}
    for index, (place, (box, strength)) in enumerate(zip(places, claims, strict=True)):
        won = (strength == strongest[place]) & (strength > 0)
        if won.any():
            own = Outline(place, won).tight
            mask = largest_filled(own.mask, free=strongest[own.box] == 0)
            strongest[own.box][mask] = np.inf
            kept[index] = Outline(shifted(shifted(own.box, place, -1), box), mask)
    return kept
