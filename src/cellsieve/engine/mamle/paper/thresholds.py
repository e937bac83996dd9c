"""Step ii: colonies told from the background."""

import itertools

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.constants import (
    BLOCK_FREEDOM,
    RANGE_DEVIATIONS,
    RANGE_ROUNDS,
    RANGE_WINDOW,
)


def block_otsu(image: Array, window: int) -> Mask:
    """Threshold by Otsu's method in each block, interpolated bilinearly between their centres."""
    overall = filters.otsu(image)
    upper = image > overall
    if not upper.any():
        return upper
    rows, columns = (
        np.linspace(0, side, max(round(side / window), 1) + 1).astype(int) for side in image.shape
    )
    levels = [
        [filters.otsu(image[top:bottom, left:right]) for left, right in itertools.pairwise(columns)]
        for top, bottom in itertools.pairwise(rows)
    ]
    low, high = (overall + BLOCK_FREEDOM * (image[k].mean() - overall) for k in (~upper, upper))
    held = np.clip(levels, low, high).astype(np.float32)
    return np.asarray(image > cv2.resize(held, image.shape[::-1], interpolation=cv2.INTER_LINEAR))


def range_filtered(image: Array, cell_width: float) -> Mask:
    """Find colonies by their local range, then keep their bright pixels.

    The threshold on the range starts at Otsu's and is re-estimated from what is left as
    background until it no longer falls.
    """
    footprint = filters.square(RANGE_WINDOW * cell_width)
    ranges = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, footprint)
    # By the root: the halo has a far greater range than the cells inside a colony.
    level = filters.otsu(np.sqrt(ranges)) ** 2
    for _ in range(RANGE_ROUNDS):
        quiet = ranges[ranges <= max(level, ranges.min())]
        lower = float(quiet.mean() + RANGE_DEVIATIONS * quiet.std())
        if lower >= level:
            break
        level = lower
    colonies = filters.fill_holes(ranges > level, 4 * cell_width**2)
    # The filter widened every colony by half its footprint.
    colonies = filters.morphed(colonies, cv2.MORPH_ERODE, footprint)
    if not colonies.any():
        return colonies
    return np.asarray(colonies & (image > filters.otsu(image[colonies])))
