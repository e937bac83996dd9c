"""The objects in a label image, however another program numbered them."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.measure.spans import Spans

# A piece below this share of a typical object's size does not count when the objects are counted.
_SPECK = 0.1
# With this many objects for each value, the values are classes or colours and not identities.
_OBJECTS_PER_VALUE = 2


def numbered_objects(values: Array) -> tuple[Labels, Array]:
    """Label a frame's objects 1 to n in the order of their values, and return those values too.

    A value is one object, even in several pieces. Only a piece that lies further from the largest
    than that one is long counts as another object, whose value was used again. In a binary mask,
    or one with a value for each class, every piece is an object.
    """
    from skimage.measure import label

    filled = values > 0
    kinds, places = np.unique(values[filled], return_inverse=True)
    ranks = np.zeros(values.shape, np.uint32)
    ranks[filled] = places + 1
    if not len(kinds):
        return ranks, np.empty(0, np.int64)
    # In a binary mask, the thin line that parts two objects leaves them touching at corners.
    pieces = Spans.of(label(ranks, connectivity=1 if len(kinds) == 1 else values.ndim))
    rank = ranks.flat[pieces.starts[pieces.bounds[:-1]]].astype(np.int64) - 1
    owners = _owners(pieces, rank)
    keys, numbers = np.unique(rank * len(rank) + owners, return_inverse=True)
    labels = np.insert(numbers + 1, 0, 0).astype(np.uint32)[pieces.frame]
    return labels, np.ceil(kinds[keys // len(rank)]).astype(np.int64)


def _owners(pieces: Spans, rank: Array) -> Array:
    """Return for each piece the piece whose object it is part of, given its value's rank."""
    own, sizes = np.arange(len(rank)), pieces.sizes
    typical = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    by_size = np.argsort(-sizes, kind="stable")
    largest = by_size[np.unique(rank[by_size], return_index=True)[1]]
    if np.count_nonzero(sizes > _SPECK * typical) >= _OBJECTS_PER_VALUE * len(largest):
        return own
    main, low, high = largest[rank], pieces.low, pieces.high
    gap = np.maximum(low - high[:, main], low[:, main] - high).max(axis=0)
    return np.where(gap <= (high - low).max(axis=0)[main] + 1, main, own)
