"""What the network is shown: an image less its local mean, over its local deviation."""

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import NEIGHBOURHOOD
from cellsieve.engine.mamle.filters import thinned

SHRINK = 4  # the local statistics are taken on a grid this many times coarser


def brightness_range(image: Array) -> float:
    """Return the range of an image's values, leaving out the extreme thousandth at each end."""
    values = np.sort(thinned(image, 100_000))
    extreme = round(0.001 * (len(values) - 1))
    return float(values[-1 - extreme] - values[extreme]) or float(np.ptp(image)) or 1.0


def local_contrast(image: Array, floor: float) -> Array:
    """Normalise a float32 image whose sides are multiples of `SHRINK`.

    The deviation is never taken to be under `floor`, so that flat background stays flat.
    """
    size = image.shape[::-1]

    def local_mean(values: Array) -> Array:
        small = cv2.resize(values, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(
            small, (0, 0), NEIGHBOURHOOD / SHRINK, borderType=cv2.BORDER_REFLECT
        )

    detail: Array = image - cv2.resize(local_mean(image), size)
    detail /= floor
    detail *= cv2.resize(1 / np.sqrt(1 + local_mean(detail * detail)), size)
    return detail
