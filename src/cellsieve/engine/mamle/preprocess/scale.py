"""The scale at which the network sees an image."""

import math
from fractions import Fraction

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import (
    LEAST_SHOWN,
    NARROWEST,
    NATURAL_WIDTH,
    WIDTH_POWER,
    WORKING_WIDTHS,
)


def working_width(cell_width: float) -> float:
    """Return the width at which cells of this width are best shown."""
    best = NATURAL_WIDTH * (cell_width / NATURAL_WIDTH) ** WIDTH_POWER
    return float(np.clip(best, *WORKING_WIDTHS))


def zoom_for(cell_width: float, factor: float = 1.0) -> Fraction:
    """Return `factor` times the best zoom as a simple fraction, so that tiles can share a grid."""
    cell_width = max(cell_width, NARROWEST)
    best = factor * max(working_width(cell_width), LEAST_SHOWN) / cell_width
    step = Fraction(2) ** (math.floor(math.log2(best)) - 2)
    return round(best / step) * step


def zoomed(image: Array, zoom: Fraction) -> Array:
    """Resample by exactly `zoom`: by averaging when shrinking, by interpolation when enlarging."""
    if zoom == 1:
        return image
    padded = padded_to(image, zoom.denominator)
    size = [int(side * zoom) for side in padded.shape[::-1]]
    result = cv2.resize(padded, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    return result[: math.ceil(image.shape[0] * zoom), : math.ceil(image.shape[1] * zoom)]


def padded_to(image: Array, multiple: int) -> Array:
    """Mirror an image at its far edges until its sides are multiples."""
    below, beside = (-side % multiple for side in image.shape)
    if not below and not beside:
        return image
    return cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_REFLECT)
