"""Step vi: large regions split where one part is likeliest to be a cell."""

import numpy as np
from skimage.measure import label

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle.constants import LARGEST_PART, LEAST_PART
from cellsieve.engine.mamle.paper.likelihood import Gaussian
from cellsieve.engine.mamle.regions import ellipses, pixel_moments

TURNS = np.arange(8) * np.pi / 4  # the directions of a cut, from the region's major axis


def split(labels: Array, shape: Gaussian) -> Array:
    """Cut the likeliest cell off each region above the mean area, and repeat on the rest."""
    y, x = np.nonzero(labels)
    count = int(labels.max())
    starts = np.append(0, np.cumsum(np.bincount(labels[y, x])[1:]))
    order = np.argsort(labels[y, x], kind="stable")
    result = labels.copy()
    for region in np.flatnonzero(np.diff(starts) > shape.mean[0]):
        rest = order[starts[region] : starts[region + 1]]
        while rest.size > shape.mean[0]:
            part = _likeliest_part(y[rest], x[rest], shape)
            if part is None:
                break
            count += 1
            result[y[rest[part]], x[rest[part]]] = count
            rest = rest[~part]
    # A straight cut through a branched region leaves several pieces on one side.
    return np.asarray(label(result, connectivity=1))


def _likeliest_part(y: Array, x: Array, shape: Gaussian) -> Mask | None:
    """Return the pixels on one side of the best straight cut; None if the whole is likelier."""
    moments = np.column_stack(pixel_moments(y - y[0], x - x[0]))
    whole = moments.sum(axis=0, keepdims=True)
    least = max(int(LEAST_PART * shape.mean[0]), 1)
    most = min(y.size - least, int(LARGEST_PART * shape.mean[0]))
    if most <= least:
        return None
    best, part = float(shape.distance(whole)[0]), None
    for angle in ellipses(whole)[2] + TURNS:
        along = y * np.cos(angle) + x * np.sin(angle)
        nearest = np.argpartition(along, most)[:most]
        nearest = nearest[np.argsort(along[nearest], kind="stable")]
        distances = shape.distance(np.cumsum(moments[nearest], axis=0)[least:])
        if distances.min() < best:
            best, part = float(distances.min()), np.zeros(y.size, bool)
            part[nearest[: least + distances.argmin() + 1]] = True
    return part
