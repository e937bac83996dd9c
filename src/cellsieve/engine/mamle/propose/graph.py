"""Fragments and the edges between them, as sums that add up when fragments are joined."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.regions import AREA, XX, XY, YY, X, Y

# The columns of a region's sums that follow its moments. These are sums of maps over its pixels...
FOREGROUND, DEPTH, DEPTH_SQUARED, CONTACT, CONTRAST, CONTRAST_SQUARED, DETAIL_SQUARED = range(6, 13)
# ...and these over its pixels' sides: the number that face the background, the steps in foreground
# and in contrast there, the depth there, and the number on the image's border.
SHORE, SHORE_STEP, SHORE_SLOPE, SHORE_DEPTH, BORDER = range(13, 18)
# The columns of an edge's sums: its length in pixel sides, its pixels' places, and two maps.
LENGTH, EDGE_Y, EDGE_X, EDGE_DEPTH, EDGE_CONTACT = range(5)


class RegionAdjacencyGraph(NamedTuple):
    """A labelled image in tables. Region `i` has the label ``i + 1``.

    Attributes
    ----------
    sums, peaks
        Each region's sums, and its greatest depth.
    pairs, edges, saddles
        For each edge: its two regions, its sums, and its greatest depth.
    """

    sums: Array
    peaks: Array
    pairs: Array
    edges: Array
    saddles: Array


def make_graph(labels: Array, maps: Maps) -> RegionAdjacencyGraph:
    """Tabulate the connected regions of an int32 label image."""
    planes = maps.foreground, maps.depth, maps.contact, maps.contrast, maps.detail
    return RegionAdjacencyGraph(*_tabulate(labels, int(labels.max()), *planes))


def sharpness(sums: Array) -> Array:
    """Return the logarithm of the fine detail in each region, which is low in haze and dirt."""
    return np.asarray(np.log(sums[:, DETAIL_SQUARED] / sums[:, AREA] + 1e-4) / 2)


@compiled
def _tabulate(
    labels: Array,
    count: int,
    foreground: Array,
    depth: Array,
    contact: Array,
    contrast: Array,
    detail: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    height, width = labels.shape
    sums, peaks = np.zeros((count, BORDER + 1)), np.zeros(count)
    # Connected regions of a plane have fewer than three edges each.
    pairs, edges = np.empty((3 * count, 2), np.int64), np.zeros((3 * count, EDGE_CONTACT + 1))
    saddles = np.zeros(3 * count)
    # Each region's edges to higher labels, as a linked list.
    newest, older, found = np.full(count, -1), np.empty(3 * count, np.int64), 0
    for y in range(height):
        for x in range(width):
            own = labels[y, x] - 1
            if own < 0:
                continue
            sums[own, AREA] += 1
            sums[own, Y] += y
            sums[own, X] += x
            sums[own, YY] += y * y
            sums[own, XX] += x * x
            sums[own, XY] += y * x
            sums[own, FOREGROUND] += foreground[y, x]
            sums[own, DEPTH] += depth[y, x]
            sums[own, DEPTH_SQUARED] += depth[y, x] * depth[y, x]
            sums[own, CONTACT] += contact[y, x]
            sums[own, CONTRAST] += contrast[y, x]
            sums[own, CONTRAST_SQUARED] += contrast[y, x] * contrast[y, x]
            sums[own, DETAIL_SQUARED] += detail[y, x] * detail[y, x]
            peaks[own] = max(peaks[own], depth[y, x])
            for side in range(4):
                v, u = y + (side == 0) - (side == 1), x + (side == 2) - (side == 3)
                if v < 0 or u < 0 or v == height or u == width:
                    sums[own, BORDER] += 1
                    continue
                other = labels[v, u] - 1
                if other < 0:
                    sums[own, SHORE] += 1
                    sums[own, SHORE_STEP] += foreground[y, x] - foreground[v, u]
                    sums[own, SHORE_SLOPE] += abs(contrast[y, x] - contrast[v, u])
                    sums[own, SHORE_DEPTH] += depth[y, x]
                elif other > own:
                    edge = newest[own]
                    while edge >= 0 and pairs[edge, 1] != other:
                        edge = older[edge]
                    if edge < 0:
                        edge, found = found, found + 1
                        pairs[edge, 0], pairs[edge, 1] = own, other
                        older[edge], newest[own] = newest[own], edge
                    level = (depth[y, x] + depth[v, u]) / 2
                    edges[edge, LENGTH] += 1
                    edges[edge, EDGE_Y] += (y + v) / 2
                    edges[edge, EDGE_X] += (x + u) / 2
                    edges[edge, EDGE_DEPTH] += level
                    edges[edge, EDGE_CONTACT] += (contact[y, x] + contact[v, u]) / 2
                    saddles[edge] = max(saddles[edge], level)
    return sums, peaks, pairs[:found], edges[:found], saddles[:found]
