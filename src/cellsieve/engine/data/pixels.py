"""Stored pixels made ready to segment, whatever their type, offset, gain or faults."""

import numpy as np
from numpy.typing import NDArray

from cellsieve.engine.data.arrays import Array, Mask

# A lone pixel is hot or dead when it overshoots all the rest by this share of their range.
LONE_PIXEL_OVERSHOOT = 0.5
# Ranges beyond these would under- or overflow float32 once filters square and sum them.
SAFE_RANGE = (2.0**-4, 2.0**17)


def prepared(pixels: Array) -> NDArray[np.float32]:
    """Return contiguous float32 pixels that start at zero, with faulty ones filled in."""
    if pixels.dtype.kind == "f":
        pixels = _filled(pixels, ~np.isfinite(pixels))
    pixels = _without_lone_extremes(pixels)
    low = pixels.min()
    extent = float(pixels.max()) - float(low)
    if extent and not SAFE_RANGE[0] <= extent <= SAFE_RANGE[1]:
        return np.ascontiguousarray((pixels.astype(float) - float(low)) / extent, np.float32)
    # Wide types lose their offset before they are narrowed, or rounding would erase the signal.
    exact = np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64
    image = np.empty(pixels.shape, np.float32)
    np.subtract(pixels, low, dtype=exact, out=image)
    return image


def _without_lone_extremes(pixels: Array) -> Array:
    if pixels.shape[-1] < 3:
        return pixels
    # The extremes that two neighbouring pixels reach together.
    floor = float(np.maximum(pixels[..., 1:], pixels[..., :-1]).min())
    ceiling = float(np.minimum(pixels[..., 1:], pixels[..., :-1]).max())
    margin = LONE_PIXEL_OVERSHOOT * abs(ceiling - floor)
    low, high = np.float64(min(floor, ceiling) - margin), np.float64(max(floor, ceiling) + margin)
    if low <= pixels.min() and pixels.max() <= high:
        return pixels
    return _filled(pixels, (pixels < low) | (pixels > high))


def _filled(pixels: Array, faulty: Mask) -> Array:
    """Give a faulty pixel the mean of its valid neighbours; inside a wider gap, the median."""
    if not faulty.any():
        return pixels
    if faulty.all():
        return np.zeros_like(pixels)
    *slices, rows, columns = np.nonzero(faulty)
    sums, counts = np.zeros(len(rows)), np.zeros(len(rows))
    for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        beside = (
            *slices,
            np.clip(rows + down, 0, pixels.shape[-2] - 1),
            np.clip(columns + right, 0, pixels.shape[-1] - 1),
        )
        sums += np.where(faulty[beside], 0, pixels[beside])
        counts += ~faulty[beside]
    values = sums / np.maximum(counts, 1)
    if not counts.all():
        values[counts == 0] = np.median(pixels[~faulty])
    filled = pixels.copy()
    filled[faulty] = values
    return filled
