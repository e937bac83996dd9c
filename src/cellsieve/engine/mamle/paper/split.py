"""Step vi: large regions split where one part is likeliest to be a cell."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle import graph as g
from cellsieve.engine.mamle.outlines import connected_pieces
from cellsieve.engine.mamle.paper.likelihood import Gaussian

TURNS = np.arange(8) * np.pi / 4  # the directions of a cut, from the region's major axis
LEAST_PART = 0.25  # of the mean area
LARGEST_PART = 4  # mean areas: nothing larger is likely, and the bound keeps clumps cheap


def split(labels: Array, shape: Gaussian) -> Array:
    """Cut the likeliest cell off each region above the mean area, and repeat on the rest."""
    y, x = np.nonzero(labels)
    count = int(labels.max())
    starts, order = g.grouped(labels[y, x].astype(np.int64) - 1, count)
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
    return connected_pieces(result)[0]


def _likeliest_part(y: Array, x: Array, shape: Gaussian) -> Mask | None:
    """Return the pixels on one side of the best straight cut; None if the whole is likelier."""
    moments = np.column_stack([*g.pixel_moments(y - y[0], x - x[0])])
    whole = moments.sum(axis=0, keepdims=True)
    least = max(int(LEAST_PART * shape.mean[0]), 1)
    most = min(y.size - least, int(LARGEST_PART * shape.mean[0]))
    if most <= least:
        return None
    best, part = float(shape.distance(whole)[0]), None
    for angle in g.ellipses(whole)[2] + TURNS:
        along = y * np.cos(angle) + x * np.sin(angle)
        nearest = np.argpartition(along, most)[:most]
        nearest = nearest[np.argsort(along[nearest], kind="stable")]
        distances = shape.distance(np.cumsum(moments[nearest], axis=0)[least:])
        if distances.min() < best:
            best, part = float(distances.min()), np.zeros(y.size, bool)
            part[nearest[: least + distances.argmin() + 1]] = True
    return part
