"""How colonies grow and spread between two frames, found before any cell is matched."""

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.linking import constants as c
from cellsieve.engine.lineage.linking.cells import Cells


def swollen(sources: Cells, present: Mask, targets: Cells, radius: float) -> Cells:
    """Grow the sources, and spread each colony over the targets that it has become.

    Cells inside a colony neither appear nor vanish, so its area and its second moments tell how
    it grew. A colony at the border does lose cells, and is left as it is. Only the sources that
    were `present` in the last frame are measured; the others go along with their colony.
    """
    colonies = _colonies(np.concatenate([sources.place, targets.place]), radius)
    old, new = np.split(colonies, [len(sources.row)])
    count, seen = colonies.max() + 1, sources.take(present)
    before = np.bincount(old[present], seen.size, count)
    after = np.bincount(new, targets.size, count)
    cut = np.bincount(colonies, np.concatenate([sources.at_border, targets.at_border])) > 0
    whole = (
        ~cut & (before > 0) & (after > before / c.MOST_GROWTH) & (after < before * c.MOST_GROWTH)
    )
    if not whole.any() or after[whole].sum() < c.LEAST_GROWTH * before[whole].sum():
        return sources
    growth = np.where(whole, after / np.maximum(before, 1e-9), 1)
    centre, spread = _moments(seen, old[present], count)
    new_centre, new_spread = _moments(targets, new, count)
    maps = np.tile(np.eye(2), (count, 1, 1))
    maps[whole] = _least_stretch(spread[whole], new_spread[whole])
    centre, new_centre = centre * whole[:, None], new_centre * whole[:, None]
    place, offsets = sources.place.copy(), sources.place[:, -2:] - centre[old]
    place[:, -2:] = new_centre[old] + np.einsum("nij,nj->ni", maps[old], offsets)
    return sources._replace(place=place).lengthened(growth[old])


def _colonies(places: Array, radius: float) -> Array:
    pairs = KDTree(places).query_pairs(c.COLONY_REACH * radius, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(places),) * 2)
    return np.asarray(csgraph.connected_components(graph, directed=False)[1])


def _moments(cells: Cells, colonies: Array, count: int) -> tuple[Array, Array]:
    """Return the centre and the covariance of each colony's pixels."""
    shares = cells.size / np.bincount(colonies, cells.size, count)[colonies]
    centres, spreads = np.zeros((count, 2)), np.zeros((count, 2, 2))
    np.add.at(centres, colonies, shares[:, None] * cells.place[:, -2:])
    offsets = cells.place[:, -2:] - centres[colonies]
    own = cells.spread + offsets[:, :, None] * offsets[:, None, :]
    np.add.at(spreads, colonies, shares[:, None, None] * own)
    return centres, spreads


def _least_stretch(before: Array, after: Array) -> Array:
    """Return the linear maps that turn one covariance into the other, and move points least."""
    root, inverse = _power(before, 0.5), _power(before, -0.5)
    return np.asarray(inverse @ _power(root @ after @ root, 0.5) @ inverse)


def _power(matrices: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return np.asarray(vectors * values[:, None, :] ** exponent @ vectors.transpose(0, 2, 1))
