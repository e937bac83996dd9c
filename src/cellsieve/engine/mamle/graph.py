"""Fragments and the contacts between them, as sums that add up when fragments are joined."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.foreground import Maps

# Columns of `Graph.sums`. The last four are over pixel sides: SHORE counts those that face the
# background, SLOPE and RIM sum the gradient and the valley there, BORDER counts the image's edge.
AREA, Y, X, YY, XX, XY, CONTRAST, RIDGE, SHORE, SLOPE, RIM, BORDER = range(12)
# Columns of `Graph.contacts`: the length; sums of the gradient, the valley and the valley over
# the local peak; the valley's least value; and the greatest depth.
LENGTH, GRADIENT, VALLEY, RELATIVE, PASS, NECK = range(6)


class Graph(NamedTuple):
    """A labelled image in tables. Fragment `i` has the label ``i + 1``.

    Attributes
    ----------
    sums, depths
        Each fragment's sums, and its greatest depth.
    starts, pixels
        Fragment `i` has the (y, x) rows ``pixels[starts[i]:starts[i + 1]]``.
    pairs, contacts
        The two fragments of each contact, and its measures.
    """

    sums: Array
    depths: Array
    starts: Array
    pixels: Array
    pairs: Array
    contacts: Array


def make_graph(labels: Array, maps: Maps) -> Graph:
    """Tabulate the regions of an int32 label image."""
    return Graph(*_tabulate(labels, int(labels.max()), *maps))


def pixel_moments(y: Array, x: Array) -> Iterator[Array]:
    """Yield each pixel's share of the first six columns of `Graph.sums`, a column at a time."""
    for of_y, of_x in ((0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1)):
        yield y**of_y * x**of_x


def region_moments(labels: Array) -> Array:
    """Return those sums for the labels 1 to n."""
    y, x = np.nonzero(labels)
    owners = labels[y, x] - 1
    return np.column_stack([np.bincount(owners, column) for column in pixel_moments(y, x)])


def ellipses(sums: Array) -> tuple[Array, Array, Array]:
    """Return the major and minor axes of each moment ellipse (eq. 9-10), and its angle from y."""
    area = sums[:, AREA]
    y, x = sums[:, Y] / area, sums[:, X] / area
    # A pixel's own variance keeps the width of a line finite.
    yy, xx = sums[:, YY] / area - y * y + 1 / 12, sums[:, XX] / area - x * x + 1 / 12
    xy = sums[:, XY] / area - x * y
    mean, spread = (yy + xx) / 2, np.hypot((yy - xx) / 2, xy)
    return 4 * np.sqrt(mean + spread), 4 * np.sqrt(mean - spread), np.arctan2(2 * xy, yy - xx) / 2


def grouped(owners: Array, count: int) -> tuple[Array, Array]:
    """Return `starts` and `order`, with owner `i`'s items at ``order[starts[i]:starts[i + 1]]``."""
    starts = np.append(0, np.cumsum(np.bincount(owners, minlength=count)))
    return starts, _dealt(owners, starts)


@compiled
def _dealt(owners: Array, starts: Array) -> Array:
    order, place = np.empty(owners.size, np.int64), starts.copy()
    for item in range(owners.size):
        order[place[owners[item]]] = item
        place[owners[item]] += 1
    return order


@compiled
def _tabulate(
    labels: Array,
    count: int,
    contrast: Array,
    peak: Array,
    depth: Array,
    valley: Array,
    ridge: Array,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    height, width = labels.shape
    starts = np.zeros(count + 2, np.int64)
    for y in range(height):
        for x in range(width):
            if labels[y, x]:
                starts[labels[y, x] + 1] += 1
    for label in range(count):
        starts[label + 2] += starts[label + 1]
    pixels = np.empty((starts[-1], 2), np.int32)
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            if label:
                pixels[starts[label], 0], pixels[starts[label], 1] = y, x
                starts[label] += 1

    sums, depths = np.zeros((count, BORDER + 1)), np.zeros(count)
    # Connected regions of a plane have fewer than three contacts each.
    pairs, contacts = np.empty((4 * count, 2), np.int64), np.zeros((4 * count, NECK + 1))
    latest = np.full(count + 1, -1)  # the newest contact that leads to each label
    found = 0
    for own in range(count):
        first = found
        for pixel in range(starts[own], starts[own + 1]):
            y, x = int(pixels[pixel, 0]), int(pixels[pixel, 1])
            sums[own, AREA] += 1
            sums[own, Y] += y
            sums[own, X] += x
            sums[own, YY] += float(y) * y
            sums[own, XX] += float(x) * x
            sums[own, XY] += float(y) * x
            sums[own, CONTRAST] += contrast[y, x]
            sums[own, RIDGE] += ridge[y, x]
            depths[own] = max(depths[own], depth[y, x])
            for dy, dx in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                v, u = y + dy, x + dx
                if v < 0 or u < 0 or v == height or u == width:
                    sums[own, BORDER] += 1
                    continue
                other = labels[v, u]
                if 0 < other <= own + 1:
                    continue
                across = contrast[y, x] - contrast[v, u]
                ahead = contrast[min(y + abs(dx), height - 1), min(x + abs(dy), width - 1)]
                along = (ahead - contrast[max(y - abs(dx), 0), max(x - abs(dy), 0)]) / 2
                slope = np.sqrt(across * across + along * along)
                dip = (valley[y, x] + valley[v, u]) / 2
                if other == 0:
                    sums[own, SHORE] += 1
                    sums[own, SLOPE] += slope
                    sums[own, RIM] += dip
                    continue
                if latest[other] < first:
                    if found == len(pairs):
                        continue
                    latest[other] = found
                    pairs[found, 0], pairs[found, 1] = own, other - 1
                    contacts[found, PASS] = dip
                    found += 1
                row = latest[other]
                contacts[row, LENGTH] += 1
                contacts[row, GRADIENT] += slope
                contacts[row, VALLEY] += dip
                contacts[row, RELATIVE] += dip / peak[y, x]
                contacts[row, PASS] = min(contacts[row, PASS], dip)
                contacts[row, NECK] = max(contacts[row, NECK], (depth[y, x] + depth[v, u]) / 2)
    return sums, depths, starts[:-1], pixels, pairs[:found], contacts[:found]
