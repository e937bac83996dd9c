"""Whether a patch has the blurred edge that a lens gives."""

import math

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Box, Mask
from cellsieve.engine.data.invalid.hot_pixels import SKIRT

SURROUND = 4  # px: how far from a mark its background is read


def around(box: Array) -> Box:
    """Return a patch with its surroundings, from its row of OpenCV's statistics."""
    x, y, width, height, _ = box
    return np.s_[
        max(y - SURROUND, 0) : y + height + SURROUND, max(x - SURROUND, 0) : x + width + SURROUND
    ]


def surroundings(values: Array, own: Mask, valid: Mask) -> tuple[float, float]:
    """Return the level a little way from a patch, and right beside it; NaN if none shows."""
    steps = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L1, 3)
    base, beside = (np.sort(values[valid & (steps == step)]) for step in (SURROUND, 1))
    if not (base.size and beside.size):
        return math.nan, math.nan
    return float(base[len(base) // 2]), float(beside[len(beside) // 2])


def is_sharp(values: Array, own: Mask, valid: Mask, least: float) -> bool:
    """Tell whether a patch stands `least` from its background, and lifts no pixel beside it."""
    base, beside = surroundings(values, own, valid)
    height = abs(float(np.median(values[own])) - base)
    return height > least and abs(beside - base) < SKIRT * height
