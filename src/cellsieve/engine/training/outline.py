"""Outlines proposed for a click."""

from dataclasses import dataclass

from cellsieve.engine.arrays import Box, Mask


@dataclass(frozen=True, eq=False)
class Outline:
    """One object: a box of its frame, and the object's voxels in that box."""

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
