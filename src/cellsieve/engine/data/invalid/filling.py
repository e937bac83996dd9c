"""Stored pixels made ready to segment, whatever their type, offset, gain or faults."""

import numpy as np
from numpy.typing import NDArray

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.invalid.faults import NARROWEST_BLANK, Faults

# Ranges beyond these would under- or overflow float32 once filters square and sum them.
SAFE_RANGE = (2.0**-4, 2.0**17)
COARSE = 256  # px: the side at which a blank's filling is worked out


def prepared(pixels: Array, faults: Faults) -> NDArray[np.float32]:
    """Return contiguous float32 pixels that start at zero, with the faulty ones filled in."""
    image = np.zeros(pixels.shape, np.float32)
    if faults.invalid is not None and faults.invalid.all():
        return image
    valid = True if faults.invalid is None else ~faults.invalid
    low, high = faults.span
    extent = float(high) - float(low)
    if extent and not SAFE_RANGE[0] <= extent <= SAFE_RANGE[1]:
        np.divide(pixels.astype(float) - float(low), extent, out=image, where=valid)
    else:
        # Wide types lose their offset before they are narrowed, or rounding would erase the signal.
        exact = np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64
        np.subtract(pixels, low, dtype=exact, out=image, where=valid)
    if faults.invalid is not None:
        _fill(_planes(image), _planes(faults.invalid), faults.blank)
    return image


def _planes(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else pixels[None]


def _fill(planes: Array, invalid: Mask, blank: Mask | None) -> None:
    """Give invalid pixels, which hold 0, values that make neither an edge nor an object."""
    empty = invalid.all(axis=(1, 2))
    for z in np.flatnonzero(invalid.any(axis=(1, 2)) & ~empty):
        wide = np.zeros_like(invalid[z]) if blank is None else _planes(blank)[z]
        left = _mend(planes[z], invalid[z], wide)
        if left.any():
            _continue(planes[z], left)
    seen = np.flatnonzero(~empty)
    for z in np.flatnonzero(empty):
        if seen[0] < z < seen[-1]:
            before, after = seen[seen < z][-1], seen[seen > z][0]
            share = (z - before) / (after - before)
            planes[z] = (1 - share) * planes[before] + share * planes[after]
        else:
            planes[z] = np.median(planes[z.clip(seen[0], seen[-1])])


def _mend(plane: Array, invalid: Mask, wide: Mask) -> Mask:
    """Fill narrow gaps from their sides inwards, with neighbours' means; return what is left."""
    left = invalid.copy()
    for _ in range(NARROWEST_BLANK // 2):
        rows, columns = np.nonzero(left & ~wide)
        beside = (
            np.clip(rows + np.c_[[-1, 1, 0, 0]], 0, plane.shape[0] - 1),
            np.clip(columns + np.c_[[0, 0, -1, 1]], 0, plane.shape[1] - 1),
        )
        counts = (~left[beside]).sum(axis=0)
        plane[rows, columns] = plane[beside].sum(axis=0) / np.maximum(counts, 1)
        left[rows, columns] = counts == 0
    return left


def _continue(plane: Array, gap: Mask) -> None:
    """Continue the picture smoothly over a gap, whose hard edge would pass for objects."""
    import cv2

    size = [min(side, COARSE) for side in plane.shape[::-1]]
    both = np.dstack([plane, ~gap]).astype(np.float32)
    coarse = cv2.resize(both, size, interpolation=cv2.INTER_AREA)
    # Ever wider means, each counting far less, so that the nearest part of the picture prevails.
    blurred = (
        0.01**k * cv2.GaussianBlur(coarse, (0, 0), 2 * 4**k, borderType=cv2.BORDER_REFLECT)
        for k in range(3)
    )
    total = sum(blurred, start=0.01**3 * coarse.mean(axis=(0, 1)))
    np.copyto(plane, cv2.resize(total[..., 0] / total[..., 1], plane.shape[::-1]), where=gap)
