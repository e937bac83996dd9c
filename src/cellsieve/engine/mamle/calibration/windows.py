"""The parts of an image that are likeliest to hold cells."""

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Box

BLOCK = 16  # px of the working scale: busyness is judged in blocks of this side
STRONG = 0.2  # of the brightness range: an edge counts no more for being stronger than this


def busyness(image: Array, brightness_range: float) -> Array:
    """Rate each block of an image at the working scale by its detail of about a cell's size."""
    small = cv2.pyrDown(image)
    detail = cv2.absdiff(small, cv2.blur(small, (7, 7)))
    detail = np.minimum(detail / (STRONG * brightness_range), 1, out=detail)
    blocks = [max(side // BLOCK, 1) for side in image.shape[::-1]]
    return np.asarray(cv2.resize(detail * detail, blocks, interpolation=cv2.INTER_AREA))


def busiest_windows(busy: Array, shape: tuple[int, ...], side: float, count: int) -> list[Box]:
    """Return up to `count` squares of an image of `shape`, the busiest first, mostly disjoint.

    In a narrow image they are longer instead, so that they hold as much.
    """
    sides = np.minimum(side * side / np.minimum(side, shape[::-1]), shape).astype(int)
    if np.prod(shape) <= 2 * np.prod(sides):
        return [tuple(slice(0, length) for length in shape)]
    rows, columns = np.maximum(sides * busy.shape // shape, 1).tolist()
    busy, windows = busy.copy(), []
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
