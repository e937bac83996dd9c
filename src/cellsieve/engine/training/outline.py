"""Outlines proposed for a click."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.data.arrays import Box, Labels, Mask


@dataclass(frozen=True, eq=False)
class Outline:
    """The voxels of one object.

    Parameters
    ----------
    box
        A slice for each axis of the frame. Together they enclose the object.
    mask
        An array of the box's shape that is True in the object.
    """

    box: Box
    mask: Mask

    @property
    def tight(self) -> "Outline":
        """The same object in its smallest box."""
        box = bounding_box(self.mask)
        return Outline(shifted(box, self.box), self.mask[box])

    def seen_in(self, box: Box) -> Mask:
        """Return the object's voxels in another box of its frame."""
        seen = np.zeros([side.stop - side.start for side in box], bool)
        common = tuple(
            slice(start := max(a.start, b.start), max(start, min(a.stop, b.stop)))
            for a, b in zip(box, self.box, strict=True)
        )
        seen[shifted(common, box, -1)] = self.mask[shifted(common, self.box, -1)]
        return seen


@dataclass(frozen=True, eq=False)
class Proposal:
    """The outlines that a click may mean, from tightest to loosest, and the likeliest of them."""

    outlines: tuple[Outline, ...]
    best: int

    @property
    def outline(self) -> Outline:
        return self.outlines[self.best]


def painted(shape: tuple[int, ...], outlines: Iterable[Outline]) -> Labels:
    """Label disjoint outlines 1 to n in a frame of `shape`."""
    labels = np.zeros(shape, np.uint32)
    for label, outline in enumerate(outlines, 1):
        labels[outline.box][outline.mask] = label
    return labels


def shifted(box: Box, by: Box, sign: int = 1) -> Box:
    """Move a box by the corner of another: out of that crop with `sign` 1, into it with -1."""
    steps = (sign * side.start for side in by)
    return tuple(slice(s.start + step, s.stop + step) for s, step in zip(box, steps, strict=True))


def bounding_box(mask: Mask) -> Box:
    """Return the smallest box that holds all of a mask, which must not be empty."""
    axes = range(mask.ndim)
    filled = [np.flatnonzero(mask.any(axis=tuple(a for a in axes if a != axis))) for axis in axes]
    return tuple(slice(int(along[0]), int(along[-1]) + 1) for along in filled)
