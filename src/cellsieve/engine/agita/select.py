"""Select: the best candidates that do not overlap."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from cellsieve.engine.agita.ellipsoids import Ellipsoids
from cellsieve.engine.data.arrays import Array

# Two nuclei may press into each other, but never by this share of either one.
_MOST_OVERLAP = 0.3
# Parts replace their whole if their gains add up to this many times its own. At 1, two passable
# halves would outvote a good nucleus.
_SPLIT = 1.6
# Shares of the whole's size: a part has less than the first, or it is a near copy; together they
# have more than the second, or they are chromosomes in a nucleus.
_PART, _FILLED = 0.7, 0.48


def best_disjoint(shapes: Ellipsoids, gains: Array) -> Array:
    """Return the indices of disjoint candidates with a positive gain.

    The best are taken first. Each then gives way if it alone keeps out several that together
    are clearly better, as a pair of anaphase plates is better than the round blob they make.
    """
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
    clashes, gains = _clashes(shapes[order]), gains[order]
    sizes = shapes.radii[order] ** shapes.ndim
    kept: set[int] = set()

    def admitted(ranks: Iterable[int]) -> set[int]:
        taken: set[int] = set()
        for rank in sorted(ranks):
            if clashes[rank].isdisjoint(kept) and clashes[rank].isdisjoint(taken):
                taken.add(rank)
        return taken

    kept |= admitted(range(len(order)))
    for whole in sorted(kept):
        kept.remove(whole)
        parts = admitted(rank for rank in clashes[whole] if sizes[rank] < _PART * sizes[whole])
        filled = sizes[list(parts)].sum() > _FILLED * sizes[whole]
        kept |= parts if filled and gains[list(parts)].sum() > _SPLIT * gains[whole] else {whole}
    return np.asarray(order[sorted(kept)])


def _clashes(shapes: Ellipsoids) -> list[set[int]]:
    """Return, for each shape, those that it overlaps too much."""
    pairs = KDTree(shapes.centres).query_pairs(
        2 * shapes.reach.max(initial=0), output_type="ndarray"
    )
    apart = abs(np.diff(shapes.centres[pairs], axis=1))[:, 0]
    pairs = pairs[(apart < shapes.reach[pairs].sum(axis=1)).all(axis=1)]
    small, large = np.take_along_axis(pairs, shapes.radii[pairs].argsort(axis=1), axis=1).T
    clashes: list[set[int]] = [set() for _ in range(len(shapes))]
    for a, b in pairs[shapes[small].share_inside(shapes[large]) > _MOST_OVERLAP].tolist():
        clashes[a].add(b)
        clashes[b].add(a)
    return clashes
