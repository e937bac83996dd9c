"""Burnt-in scale bars and saturated blocks: level at the top value, with an edge no lens gives."""

from collections.abc import Iterator

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.invalid.hot_pixels import RAREST, SKIRT, WIDEST_CLUSTER

LEVEL_SHARE = 0.5  # of the brighter pixels: in a drawing or a mask, more equal the next one
GRAIN = 5  # px: the side of the mean that tells a specimen from noise
# Of the pixels' range: that mean leaves noise about a fifth of it, and a specimen most of it.
SPECIMEN_RANGE = 0.4
SURROUND = 4  # px: how far from a mark its background is read


def white_marks(planes: Array, known: Mask) -> Iterator[tuple[int, Mask]]:
    """Yield each slice that has such marks, and their mask.

    Where nothing else is to be seen, they are taken for the objects of a drawn image.
    """
    marked = [z for z, plane in enumerate(planes) if _marks(plane, known[z]).any()]
    if any(_shows_specimen(planes[z], known[z] | _marks(planes[z], known[z])) for z in marked):
        yield from ((z, _marks(planes[z], known[z])) for z in marked)


def _marks(plane: Array, known: Mask) -> Mask:
    """Mark the patches at the top value that lift no pixel beside them, if any is wide."""
    marks = np.zeros(plane.shape, bool)
    top = np.max(plane, where=~known, initial=0) if known.any() else plane.max()
    white = (plane == top) & ~known
    if not WIDEST_CLUSTER**2 < np.count_nonzero(white) < RAREST * plane.size:
        return marks
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(white.view(np.uint8))

    def mark(numbers: Array) -> None:
        for number in numbers:
            x, y, width, height, _ = boxes[number]
            box = np.s_[
                max(y - SURROUND, 0) : y + height + SURROUND,
                max(x - SURROUND, 0) : x + width + SURROUND,
            ]
            own = patches[box] == number
            if _is_sharp(plane[box], own, ~(white[box] | known[box])):
                marks[box] |= own

    wide = boxes[1:, cv2.CC_STAT_AREA] > WIDEST_CLUSTER**2
    mark(1 + np.flatnonzero(wide))
    if marks.any():
        mark(1 + np.flatnonzero(~wide))  # The lettering of a bar.
    return marks


def _is_sharp(values: Array, own: Mask, valid: Mask) -> bool:
    steps = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L1, 3)
    beside, around = values[valid & (steps == 1)], values[valid & (steps == SURROUND)]
    if not (beside.size and around.size):
        return False
    base = float(np.median(around))
    return abs(float(np.median(beside)) - base) < SKIRT * (float(values[own][0]) - base)


def _shows_specimen(plane: Array, invalid: Mask) -> bool:
    filled = np.where(invalid, np.median(plane[~invalid]), plane).astype(float)
    bright = (filled > (filled.min() + filled.max()) / 2) & ~invalid
    level = (filled == np.roll(filled, 1, axis=1)) & (filled != np.median(filled))
    if (level & bright).sum() >= LEVEL_SHARE * bright.sum():
        return False
    smooth, raw = (
        np.ptp(np.quantile(image, [0.001, 0.999]))
        for image in (cv2.blur(filled, (GRAIN, GRAIN)), filled)
    )
    return bool(smooth > SPECIMEN_RANGE * raw)
