"""Select: the best candidates that do not overlap."""

import numpy as np
from scipy.spatial import KDTree

from cellsieve.engine.agita.ellipsoids import Ellipsoids
from cellsieve.engine.arrays import Array

# Two nuclei may press into each other, but never by this share of either one.
_MOST_OVERLAP = 0.3


def best_disjoint(shapes: Ellipsoids, gains: Array) -> Array:
    """Return the indices of candidates with a positive gain, taken best first.

    Gains are odds of being the one right outline, not amounts to be added: two passable halves
    must not outvote a good whole.
    """
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
    shapes = shapes[order]
    widest = 2 * shapes.reach.max(initial=0)
    better, worse = KDTree(shapes.centres).query_pairs(widest, output_type="ndarray").T
    apart = abs(shapes.centres[better] - shapes.centres[worse])
    near = (apart < shapes.reach[better] + shapes.reach[worse]).all(axis=1)
    better, worse = better[near], worse[near]
    first_smaller = shapes.radii[better] < shapes.radii[worse]
    small, large = np.where(first_smaller, [better, worse], [worse, better])
    clash = shapes[small].share_inside(shapes[large]) > _MOST_OVERLAP
    kept = [True] * len(order)
    for winner, loser in sorted(zip(better[clash].tolist(), worse[clash].tolist(), strict=True)):
        kept[loser] &= not kept[winner]
    return np.asarray(order[np.array(kept, bool)])
