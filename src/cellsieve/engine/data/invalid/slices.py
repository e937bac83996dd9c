"""A channel while it is being searched for faults."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask


class Slices:
    """The slices of a channel, and the faults that have been found in them so far.

    Attributes
    ----------
    lows, highs
        The extremes of each slice, as stored. They are NaN if any pixel is.
    bits
        The invalid pixels and then the blank ones, eight to a byte along X.
    """

    def __init__(self, pixels: Array) -> None:
        self.planes = planes = pixels if pixels.ndim == 3 else pixels[None]
        self.lows, self.highs = planes.min(axis=(1, 2)), planes.max(axis=(1, 2))
        # Zeros take no memory until they are written to.
        self.bits = np.zeros((2, *planes.shape[:2], -(-planes.shape[2] // 8)), np.uint8)
        self.faulty = np.zeros(len(planes), bool)
        self._none = np.zeros(planes.shape[1:], bool)

    def known(self, z: int) -> Mask:
        """Return the pixels of a slice that are known to be invalid."""
        return unpacked(self.bits[0, z], self.planes.shape[2]) if self.faulty[z] else self._none

    def mark(self, z: int, mask: Mask, *, blank: bool = False) -> None:
        self.bits[: 1 + blank, z] |= np.packbits(mask, axis=-1)
        self.faulty[z] |= mask.any()

    def extremes(self, z: int) -> Array:
        """Return the lowest and the highest valid pixel of a slice; nothing if it has none."""
        if not self.faulty[z]:
            return np.array([self.lows[z], self.highs[z]])
        valid = self.planes[z][~self.known(z)]
        return np.array([valid.min(), valid.max()]) if valid.size else valid


def unpacked(bits: Array, width: int) -> Mask:
    return np.unpackbits(bits, axis=-1, count=width).view(bool)
