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
    count = int(labels.max())
    sums, peaks = np.zeros((count, BORDER + 1)), np.zeros(count)
    # Connected regions of a plane have fewer than three edges each.
    room = 3 * count
    edges = np.empty((room, 2), int), np.zeros((room, EDGE_CONTACT + 1)), np.zeros(room)
    found = _tabulate(labels, *planes, sums, peaks, *edges, np.full(count, -1), np.empty(room, int))
    return RegionAdjacencyGraph(sums, peaks, *(table[:found] for table in edges))


def sharpness(sums: Array) -> Array:
    """Return the logarithm of the fine detail in each region, which is low in haze and dirt."""
    return np.asarray(np.log(sums[:, DETAIL_SQUARED] / sums[:, AREA] + 1e-4) / 2)


@compiled
def edge_row(low: int, high: int, free: int, pairs: Array, newest: Array, older: Array) -> int:
    """Return the row of `pairs` that holds two regions, entering them at `free` if none does.

    `newest`, which starts at -1, and `older` link each region's edges to higher ones in a list.
    """
    row: int = newest[low]
    while row >= 0 and pairs[row, 1] != high:
        row = older[row]
    if row >= 0:
        return row
    pairs[free, 0], pairs[free, 1] = low, high
    older[free], newest[low] = newest[low], free
    return free


@compiled
def _tabulate(
    labels: Array,
    foreground: Array,
    depth: Array,
    contact: Array,
    contrast: Array,
    detail: Array,
    sums: Array,
    peaks: Array,
    pairs: Array,
    edges: Array,
    saddles: Array,
    newest: Array,
    older: Array,
) -> int:
    """Fill in the tables, and return the number of edges."""
    height, width = labels.shape
    found = 0
    for y in range(height):
        for x in range(width):
            own = labels[y, x] - 1
            if own < 0:
                continue
            sure, deep, touch = foreground[y, x], depth[y, x], contact[y, x]
            bright, fine = contrast[y, x], detail[y, x]
            sums[own, AREA] += 1
            sums[own, Y] += y
            sums[own, X] += x
            sums[own, YY] += y * y
            sums[own, XX] += x * x
            sums[own, XY] += y * x
            sums[own, FOREGROUND] += sure
            sums[own, DEPTH] += deep
            sums[own, DEPTH_SQUARED] += deep * deep
            sums[own, CONTACT] += touch
            sums[own, CONTRAST] += bright
            sums[own, CONTRAST_SQUARED] += bright * bright
            sums[own, DETAIL_SQUARED] += fine * fine
            peaks[own] = max(peaks[own], deep)
            for side in range(4):
                v, u = y + (side == 0) - (side == 1), x + (side == 2) - (side == 3)
                if v < 0 or u < 0 or v == height or u == width:
                    sums[own, BORDER] += 1
                    continue
                other = labels[v, u] - 1
                if other < 0:
                    sums[own, SHORE] += 1
                    sums[own, SHORE_STEP] += sure - foreground[v, u]
                    sums[own, SHORE_SLOPE] += abs(bright - contrast[v, u])
                    sums[own, SHORE_DEPTH] += deep
                elif other > own:
                    edge = edge_row(own, other, found, pairs, newest, older)
                    found += edge == found
                    level = (deep + depth[v, u]) / 2
                    edges[edge, LENGTH] += 1
                    edges[edge, EDGE_Y] += (y + v) / 2
                    edges[edge, EDGE_X] += (x + u) / 2
                    edges[edge, EDGE_DEPTH] += level
                    edges[edge, EDGE_CONTACT] += (touch + contact[v, u]) / 2
                    saddles[edge] = max(saddles[edge], level)
    return found
