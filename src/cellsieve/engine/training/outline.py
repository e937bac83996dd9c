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
