"""Select: the best candidates that do not overlap."""

import numpy as np
from scipy.spatial import KDTree

from cellsieve.engine.agita.ellipsoids import Ellipsoids
from cellsieve.engine.arrays import Array

# Two nuclei may press into each other, but never by this share of either one.
_MOST_OVERLAP = 0.3


def best_disjoint(shapes: Ellipsoids, gains: Array) -> Array:
    """Return the indices of candidates with a positive gain, taken best first."""
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
    shapes = shapes[order]
    near = KDTree(shapes.centres).query_ball_point(
        shapes.centres, 2 * shapes.reach.max(axis=1, initial=0)
    )
    first = np.repeat(np.arange(len(order)), [len(others) for others in near])
    second = np.concatenate([[], *near]).astype(int)
    a, b = shapes[first], shapes[second]
    clash = np.maximum(a.share_inside(b), b.share_inside(a)) > _MOST_OVERLAP
    pairs = np.unique(np.sort([first[clash], second[clash]], axis=0), axis=1)
    kept = np.ones(len(order), bool)
    for better, worse in pairs.T.tolist():
        if better != worse and kept[better]:
            kept[worse] = False
    return np.asarray(order[kept])
