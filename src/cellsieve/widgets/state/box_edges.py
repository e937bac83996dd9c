"""The background of a box that may belong to an object that the box's edge cuts."""

import numpy as np
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Mask

# The rim takes no more than this share of a side, so that a small box keeps some background.
WIDEST_RIM = 1 / 3
# A deleted outline with more than this many times the largest object's voxels was no cut object.
LARGEST_CUT_OBJECT = 2


def rim(labels: Array, bounds: Box, spacing: tuple[float, ...]) -> Mask:
    """Return the voxels of `bounds` that an object with its middle outside it may reach.

    Such an object is easily overlooked. The frame's own edges have no rim.
    """
    lengths = [
        max((side.stop - side.start) * step for side, step in zip(box, spacing, strict=True))
        for box in filter(None, ndimage.find_objects(labels))
    ]
    reach = np.median(lengths) / 2 if lengths else 0
    core = []
    for side, size, step in zip(bounds, labels.shape, spacing, strict=True):
        length = side.stop - side.start
        width = int(min(np.ceil(reach / step), WIDEST_RIM * length))
        core.append(slice(width * (side.start > 0), length - width * (side.stop < size)))
    mask = np.ones(labels[bounds].shape, bool)
    mask[tuple(core)] = False
    return mask


def deleted_at_the_edge(before: Array, after: Array, bounds: Box) -> Mask:
    """Return the voxels of `bounds` in objects that its edge cuts and that the user deleted.

    People delete these because they are not wholly in the box, and not because they are wrong.
    """
    sizes = np.bincount(before[before > 0], minlength=1)
    inside = np.bincount(before[bounds].ravel(), minlength=len(sizes))
    left = np.bincount(before[after > 0], minlength=len(sizes))
    deleted = (inside < sizes) & (left < sizes / 2)
    if after.any():
        deleted &= sizes <= LARGEST_CUT_OBJECT * np.bincount(after[after > 0]).max()
    return np.asarray(deleted[before[bounds]])
