"""Fragments: pieces of foreground too small to span two cells."""

import cv2
import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import FOREGROUND, RELIEF_BLUR
from cellsieve.engine.mamle.preprocess.maps import Maps

DIAGONAL = np.float32(0.5**0.5)
Slope = tuple[float | np.float32, int]  # the drop to a neighbour, and the step in index to it


def make_fragments(maps: Maps) -> Array:
    """Cut the foreground along every valley of depth, however shallow; label the parts from 1."""
    relief = maps.contact - maps.depth
    relief = cv2.GaussianBlur(relief, (3, 3), RELIEF_BLUR)
    # A wall around the foreground and the image spares the kernel all its tests.
    np.putmask(relief, maps.foreground <= FOREGROUND, np.inf)
    walled = cv2.copyMakeBorder(relief, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=np.inf)
    labels = np.empty(relief.shape, np.int32)
    _point_downhill(walled, labels)
    _label_basins(labels.ravel())
    return labels


@compiled
def _point_downhill(walled: Array, lower: Array) -> None:
    """Write ``-1 - i`` where a pixel drains to pixel `i`, 1 at a minimum, and 0 in the wall."""
    height, width = lower.shape
    # Written without branches or inner loops, so that the compiler works on many pixels at once.
    for y in range(height):
        above, row, below, out = walled[y], walled[y + 1], walled[y + 2], lower[y]
        for x in range(width):
            here, north, south = row[x + 1], above[x + 1], below[x + 1]
            west, east = row[x], row[x + 2]
            # A plateau drains towards its first pixel.
            best = (here - north, -width) if here >= north else (np.float32(0), 0)
            best = (here - west, -1) if here - west >= best[0] else best
            best = _steeper(best, here - east, 1, east)
            best = _steeper(best, here - south, width, south)
            best = _steeper(best, (here - above[x]) * DIAGONAL, -width - 1, min(north, west))
            best = _steeper(best, (here - above[x + 2]) * DIAGONAL, 1 - width, min(north, east))
            best = _steeper(best, (here - below[x]) * DIAGONAL, width - 1, min(south, west))
            best = _steeper(best, (here - below[x + 2]) * DIAGONAL, width + 1, min(south, east))
            out[x] = (-1 - (y * width + x + best[1]) if best[1] else 1) * (here < np.inf)


@compiled
def _steeper(best: Slope, drop: float, step: int, side: float) -> Slope:
    # Not across a corner of the wall, or a fragment would not be connected.
    return (drop, step) if (drop > best[0]) & (side < np.inf) else best


@compiled
def _label_basins(labels: Array) -> None:
    """Number the minima from 1, and give every pixel the number of the one that it drains to."""
    count = 0
    for pixel in range(labels.size):
        if labels[pixel] > 0:
            count += 1
            labels[pixel] = count
    for pixel in range(labels.size):
        label = labels[pixel]
        while label < 0:
            label = labels[-1 - label]
        labels[pixel] = label
