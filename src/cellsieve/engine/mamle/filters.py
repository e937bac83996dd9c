"""The 2D filters that the stages share, on float32 images."""

import math

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def smooth(image: Array, sigma: float) -> Array:
    """Blur with a Gaussian, mirrored at the border."""
    side = 2 * int(np.ceil(3 * sigma)) + 1
    return cv2.GaussianBlur(image, (side, side), sigma, borderType=cv2.BORDER_REFLECT)


def square(side: float) -> Array:
    """Return the square footprint whose odd side is nearest to `side`."""
    return np.ones((2 * max(int(side / 2), 1) + 1,) * 2, np.uint8)


def top_hat(image: Array, side: float) -> Array:
    """Subtract the background: whatever a square of this side fits under."""
    footprint = square(side)
    # Without the margin, shading that rises towards the edge would be left as a rim of contrast.
    margin = len(footprint) // 2
    opened = cv2.morphologyEx(np.pad(image, margin, mode="edge"), cv2.MORPH_OPEN, footprint)
    return np.asarray(image - opened[margin:-margin, margin:-margin])


def components(mask: Mask) -> tuple[Array, Array]:
    """Label the 4-connected parts of a mask from 1; also return the area of each label from 0."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return labels, stats[:, cv2.CC_STAT_AREA]


def fill_holes(mask: Mask, largest: float) -> Mask:
    """Fill the holes of fewer than `largest` pixels."""
    holes, areas = components(~mask)
    filled = areas < largest
    filled[0] = True
    return np.asarray(filled[holes])


def otsu(values: Array) -> float:
    """Return the threshold that best parts `values` into two classes."""
    low, span = float(values.min()), float(np.ptp(values))
    if span == 0:
        return low
    levels = ((values.reshape(1, -1) - low) * (255 / span)).astype(np.uint8)
    return low + (cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0] + 1) * span / 255


def thinned(image: Array, most: int = 40_000) -> Array:
    """Return about `most` evenly spread pixels, which is enough for any statistic."""
    step = max(int(np.sqrt(image.size / most)), 1)
    return image[::step, ::step].ravel()


def noise_level(image: Array) -> float:
    """Estimate the standard deviation of the pixel noise from diagonal differences."""
    if min(image.shape) < 2:
        return 0.0
    corners = image[1:, 1:], image[:-1, :-1], image[1:, :-1], image[:-1, 1:]
    a, b, c, d = (thinned(corner) for corner in corners)
    # Clipped rather than a median, which is zero where most pixels hold no photon.
    sizes = np.sort(np.abs(a + b - c - d, dtype=np.float64))
    return float(np.sqrt(np.mean(np.minimum(sizes, sizes[int(0.995 * sizes.size)]) ** 2))) / 2


def depth(mask: Mask) -> Array:
    """Return each pixel's distance from the nearest pixel outside `mask`."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)


def morphed(mask: Mask, operation: int, footprint: Array = CROSS) -> Mask:
    """Apply one of OpenCV's morphological operations to a mask."""
    return cv2.morphologyEx(mask.view(np.uint8), operation, footprint).view(bool)


def sampled(planes: Array, places: Array) -> Array:
    """Interpolate a plane, or each of a stack, at points x + iy; beyond the edge, at the edge."""
    # OpenCV takes the points as two images, whose sides must be short.
    side = math.isqrt(places.size) + 1
    x, y = np.zeros((2, side, side), np.float32)
    x.ravel()[: places.size], y.ravel()[: places.size] = places.real.ravel(), places.imag.ravel()
    values = [
        cv2.remap(plane, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE).ravel()[: places.size]
        for plane in planes.reshape(-1, *planes.shape[-2:])
    ]
    return np.array(values).reshape(*planes.shape[:-2], *places.shape)
