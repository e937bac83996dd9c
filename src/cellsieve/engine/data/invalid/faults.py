"""Finding the pixels of a channel that are not the specimen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellsieve.engine.data.arrays import Array, Index, Mask
from cellsieve.engine.data.invalid.slices import Slices, unpacked

NARROWEST_BLANK = 5  # px: a narrower gap may lie inside an object, and is mended


@dataclass(frozen=True, eq=False)
class Faults:
    """The pixels of one channel that are not the specimen.

    Attributes
    ----------
    span
        The lowest and the highest valid pixel, in their own type; zeros if there is none. A part
        keeps the span of its whole frame, so that all parts compare.
    bits, width
        `invalid` and `blank`, packed along X, and the number of pixels along X. None if no pixel
        is invalid.
    """

    span: Array
    bits: Array | None = None
    width: int = 0

    @cached_property
    def invalid(self) -> Mask | None:
        """NaN and infinities, filled borders, blank slices, marks, hot and dead pixels."""
        return None if self.bits is None else unpacked(self.bits[0], self.width)

    @cached_property
    def blank(self) -> Mask | None:
        """The invalid pixels that leave a gap too wide to mend, in which nothing can be seen."""
        if self.bits is None or not self.bits[1].any():
            return None
        return unpacked(self.bits[1], self.width)

    def part(self, index: Index) -> "Faults":
        """Return the faults in a part of the channel, without unpacking the rest."""
        if self.bits is None:
            return self
        *rows, across = index + (slice(None),) * (self.bits.ndim - 1 - len(index))
        columns = np.arange(self.width)[across]
        first, skipped = divmod(columns[0], 8)
        bits = self.bits[:, *rows, first : columns[-1] // 8 + 1]
        masks = unpacked(bits, skipped + len(columns))[..., skipped:]
        if not masks[0].any():
            return Faults(self.span)
        return Faults(self.span, np.packbits(masks, axis=-1), len(columns))


def faults_of(pixels: Array, colours: Sequence[Array] = ()) -> Faults:
    """Search a 2D or 3D channel. If it is the mean of a colour picture, pass its `colours` too."""
    # Imported here, because OpenCV is slow to load and reading a result needs none of this.
    import cv2

    from cellsieve.engine.data.invalid.borders import blank_slices, filled_parts
    from cellsieve.engine.data.invalid.hot_pixels import hot_lines, hot_pixels
    from cellsieve.engine.data.invalid.marks import burnt_in_marks

    slices = Slices(pixels)
    if pixels.dtype.kind != "b":
        for z in np.flatnonzero(~(np.isfinite(slices.lows) & np.isfinite(slices.highs))).tolist():
            lost, square = ~np.isfinite(slices.planes[z]), np.ones((NARROWEST_BLANK,) * 2, np.uint8)
            slices.mark(z, lost)
            wide = cv2.morphologyEx(lost.view(np.uint8), cv2.MORPH_OPEN, square)
            slices.mark(z, wide > 0, blank=True)
        # Each search passes over what those before it have marked.
        for z, mask in filled_parts(slices):
            slices.mark(z, mask, blank=True)
        for z in blank_slices(slices):
            slices.mark(z, np.ones(slices.planes.shape[1:], bool), blank=True)
        for search in hot_lines(slices), burnt_in_marks(slices, colours), hot_pixels(slices):
            for z, mask in search:
                slices.mark(z, mask)
    ends = np.concatenate([slices.extremes(z) for z in range(len(slices.planes))])
    span = np.array([ends.min(), ends.max()] if ends.size else [0, 0], pixels.dtype)
    if not slices.faulty.any():
        return Faults(span)
    return Faults(span, slices.bits.reshape(2, *pixels.shape[:-1], -1), pixels.shape[-1])
