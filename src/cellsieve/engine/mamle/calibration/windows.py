"""The parts of an image that are likeliest to hold cells."""

from fractions import Fraction

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Box
from cellsieve.engine.mamle.preprocess.scale import zoomed

BLOCK = 16  # px of the working scale: busyness is judged in blocks of this side
STRONG = 0.2  # of the brightness range: an edge counts no more for being stronger than this


def busiest_windows(
    image: Array, brightness_range: float, zoom: Fraction, side: int, count: int
) -> list[Box]:
    """Return up to `count` squares that are `side` wide once zoomed, the busiest first.

    They are mostly disjoint. In a narrow image they are longer instead, so that they hold as much.
    """
    shape, length = image.shape, float(side / zoom)
    sides = np.minimum(length**2 / np.minimum(length, shape[::-1]), shape).astype(int)
    if image.size <= 2 * sides.prod():
        return [tuple(slice(0, whole) for whole in shape)]
    busy = _busyness(zoomed(image, min(zoom, Fraction(1))), brightness_range)
    rows, columns = np.maximum(sides * busy.shape // shape, 1).tolist()
    windows = []
    for _ in range(count):
        # A tent-shaped weight puts what is busy in the middle of the window, not at its edge.
        half = max(columns // 2, 1) | 1, max(rows // 2, 1) | 1
        sums = busy
        for _ in range(2):
            sums = cv2.blur(sums, half, borderType=cv2.BORDER_CONSTANT)
        y, x = map(int, np.unravel_index(sums.argmax(), sums.shape))
        middle = (np.array([y, x]) + 0.5) * shape / busy.shape
        corner = np.clip(middle - sides / 2, 0, shape - sides).astype(int)
        windows.append(tuple(map(slice, corner.tolist(), (corner + sides).tolist())))
        busy[max(y - rows, 0) : y + rows, max(x - columns, 0) : x + columns] *= 0.2
    return windows


def _busyness(image: Array, brightness_range: float) -> Array:
    """Rate each block of an image at the working scale by its detail of about a cell's size."""
    small = cv2.pyrDown(image)
    detail = cv2.absdiff(small, cv2.blur(small, (7, 7)))
    detail = np.minimum(detail / (STRONG * brightness_range), 1, out=detail)
    blocks = [max(side // BLOCK, 1) for side in image.shape[::-1]]
    return np.asarray(cv2.resize(detail * detail, blocks, interpolation=cv2.INTER_AREA))
