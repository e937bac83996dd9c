"""Choosing a voxel on a ray or in an outline, and making an outline from a mask."""

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.outline import Outline

# Along a ray, brightness is averaged over this many voxels, so that one hot pixel is not picked.
RAY_SMOOTHING = 5


def brightest_voxel(frame: Frame, ray: Array) -> tuple[int, ...]:
    """Return the brightest voxel of a ray, which is the one that the 3D view shows."""
    brightness = np.convolve(frame.image[tuple(ray.T)], np.bartlett(RAY_SMOOTHING + 2)[1:-1])
    place = brightness[RAY_SMOOTHING // 2 :][: len(ray)].argmax()
    return tuple(ray[place].tolist())


def outline_of(mask: Array) -> Outline | None:
    """Return a mask's non-zero voxels, cropped to their bounding box; None if there are none."""
    voxels = np.unravel_index(np.flatnonzero(mask.astype(bool)), mask.shape)
    if not len(voxels[0]):
        return None
    box = tuple(slice(int(along.min()), int(along.max()) + 1) for along in voxels)
    return Outline(box, mask[box].astype(bool))


def point_in(outline: Outline, near: tuple[int, ...] | None = None) -> tuple[int, ...]:
    """Return the voxel of an outline that is nearest to `near`, or to its centre."""
    voxels = np.argwhere(outline.mask) + [side.start for side in outline.box]
    offsets = voxels - (voxels.mean(axis=0) if near is None else near)
    return tuple(voxels[np.square(offsets).sum(axis=1).argmin()].tolist())
