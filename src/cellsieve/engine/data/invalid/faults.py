"""Stored pixels made ready to segment, whatever their type, offset, gain or faults."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellsieve.engine.data.arrays import Array, Index, Mask

# Ranges beyond these would under- or overflow float32 once filters square and sum them.
SAFE_RANGE = (2.0**-4, 2.0**17)
NARROWEST_BLANK = 5  # px: a narrower gap may lie inside an object, and is mended
COARSE = 256  # px: the side at which a blank's filling is worked out


class Faults(NamedTuple):
    """The pixels of one channel that are not the specimen. A mask that would be empty is None.

    Attributes
    ----------
    invalid
        All of them: NaN and infinities, filled borders, blank slices, bars, hot and dead pixels.
    blank
        Those that leave a gap too wide to mend, in which nothing can be seen.
    """

    invalid: Mask | None = None
    blank: Mask | None = None

    def part(self, index: Index) -> "Faults":
        masks = (None if mask is None else mask[index] for mask in self)
        return Faults(*(mask if mask is not None and mask.any() else None for mask in masks))


def faults_of(pixels: Array) -> Faults:
    """Find the pixels of a 2D or 3D channel that are not the specimen."""
    # Imported here, because OpenCV is slow to load and reading a result needs none of this.
    import cv2

    from cellsieve.engine.data.invalid.borders import blank_slices, filled_parts
    from cellsieve.engine.data.invalid.hot_pixels import hot_lines, hot_pixels
    from cellsieve.engine.data.invalid.white_marks import white_marks

    if pixels.dtype.kind == "b":
        return Faults()
    planes = _planes(pixels)
    # Zeros take no memory until they are written to.
    invalid, blank = np.zeros(planes.shape, bool), np.zeros(planes.shape, bool)
    for z, plane in enumerate(planes):
        if plane.dtype.kind == "f" and not (finite := np.isfinite(plane)).all():
            invalid[z] = ~finite
            square = np.ones((NARROWEST_BLANK,) * 2, np.uint8)
            blank[z] = cv2.morphologyEx(invalid[z].view(np.uint8), cv2.MORPH_OPEN, square)
    for z, filled in filled_parts(planes):
        invalid[z] |= filled
        blank[z] |= filled
    level = blank_slices(planes, invalid)
    invalid[level] = blank[level] = True
    for find in hot_lines, white_marks, hot_pixels:
        for z, hot in find(planes, invalid):
            invalid[z] |= hot
    if not invalid.any():
        return Faults()
    return Faults(
        invalid.reshape(pixels.shape), blank.reshape(pixels.shape) if blank.any() else None
    )


def valid_range(pixels: Array, faults: Faults) -> Array:
    """Return the lowest and the highest valid pixel, in their own type; zeros if there is none."""
    if faults.invalid is None:
        return np.array([pixels.min(), pixels.max()])
    pairs = zip(_planes(pixels), _planes(faults.invalid), strict=True)
    valid = (plane[~invalid] for plane, invalid in pairs)
    ends = np.array(
        [(each.min(), each.max()) for each in valid if each.size] or [(0, 0)], pixels.dtype
    )
    return np.array([ends.min(), ends.max()])


def prepared(pixels: Array, faults: Faults, span: Array | None = None) -> NDArray[np.float32]:
    """Return contiguous float32 pixels that start at zero, with the faulty ones filled in.

    For a part of a frame, `span` is the whole frame's `valid_range`, so that all parts compare.
    """
    image = np.zeros(pixels.shape, np.float32)
    if faults.invalid is not None and faults.invalid.all():
        return image
    valid = True if faults.invalid is None else ~faults.invalid
    low, high = valid_range(pixels, faults) if span is None else span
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
