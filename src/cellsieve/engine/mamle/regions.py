"""Measures of the regions in a 2D label image: moments, ellipses and widths."""

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters

AREA, Y, X, YY, XX, XY = range(6)  # the columns of a row of moments
# px: the largest disc's centre lies between pixels, which makes it this much wider.
OFF_CENTRE = 0.7


def pixel_moments(y: Array, x: Array) -> list[Array]:
    """Return each pixel's share of the moments, a column at a time."""
    return [y**of_y * x**of_x for of_y, of_x in ((0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1))]


def region_moments(labels: Array) -> Array:
    """Return a row of moments for each of the labels 1 to n."""
    y, x = np.nonzero(labels)
    owners = labels[y, x] - 1
    return np.column_stack([np.bincount(owners, column) for column in pixel_moments(y, x)])


def ellipses(moments: Array) -> tuple[Array, Array, Array]:
    """Return the major and minor axes of each moment ellipse (eq. 9-10), and its angle from y."""
    area = moments[:, AREA]
    y, x = moments[:, Y] / area, moments[:, X] / area
    # A pixel's own variance keeps the width of a line finite.
    yy, xx = moments[:, YY] / area - y * y + 1 / 12, moments[:, XX] / area - x * x + 1 / 12
    xy = moments[:, XY] / area - x * y
    mean, spread = (yy + xx) / 2, np.hypot((yy - xx) / 2, xy)
    return 4 * np.sqrt(mean + spread), 4 * np.sqrt(mean - spread), np.arctan2(2 * xy, yy - xx) / 2


def edge_distance(labels: Array) -> Array:
    """Return each pixel's distance from the edge of its own region; 0 in the background."""
    steps = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, filters.CROSS)
    distance = np.minimum(filters.depth((steps == 0) & (labels > 0)), max(labels.shape))
    return np.asarray((distance + 0.5) * (labels > 0), np.float32)


def cell_widths(labels: Array, distance: Array) -> Array:
    """Return the diameter of the largest disc in each label from 0, given `edge_distance`."""
    deepest = np.zeros(int(labels.max()) + 1, np.float32)
    np.maximum.at(deepest, labels.ravel(), distance.ravel())
    return np.where(deepest > 0, 2 * deepest + OFF_CENTRE, 0)


def true_maps(labels: Array) -> tuple[Array, Array]:
    """Return the `cell_widths`, and the foreground, depth and contact that would be right."""
    distance = edge_distance(labels)
    widths = cell_widths(labels, distance)
    values, square = labels.astype(np.float32), filters.square(3)
    lowest = cv2.erode(np.where(labels > 0, values, np.float32(1e9)), square)
    depth = distance / np.maximum((widths - OFF_CENTRE) / 2, 1)[labels]
    return widths, np.array([labels > 0, depth, cv2.dilate(values, square) > lowest], np.float32)
