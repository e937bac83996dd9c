"""Run-length encoding of labels: small, and quick to renumber, measure and compare."""

import math
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels


def run_bounds(*frames: Array, within_rows: bool = False) -> Array:
    """Return the flat index at which each run starts, and last the number of voxels.

    A run ends where any of the frames changes value and, if `within_rows`, at the end of a row.
    """
    first, *others = (frame.ravel() for frame in frames)
    edges = np.empty(first.size + 1, bool)
    np.not_equal(first[1:], first[:-1], out=edges[1:-1])
    for flat in others:
        edges[1:-1] |= flat[1:] != flat[:-1]
    edges[:: frames[0].shape[-1] if within_rows else first.size] = True
    return np.flatnonzero(edges)


class Runs(NamedTuple):
    """A label frame in row-major order, as each run's label and length."""

    values: Labels
    lengths: Array

    @classmethod
    def pack(cls, labels: Array) -> "Runs":
        flat = labels.ravel()
        bounds = run_bounds(flat)
        return cls(flat[bounds[:-1]].astype(np.uint32), np.diff(bounds))

    def unpack(self, shape: tuple[int, ...]) -> Labels:
        return np.repeat(self.values, self.lengths).reshape(shape)

    def merged(self) -> "Runs":
        """Join the runs that follow each other and have the same label."""
        firsts = run_bounds(self.values)[:-1]
        return Runs(self.values[firsts], np.add.reduceat(self.lengths, firsts))

    def shifted(self, offset: int) -> "Runs":
        """Add `offset` to every label but the background."""
        return Runs(np.where(self.values > 0, self.values + np.uint32(offset), 0), self.lengths)


class PackedPlanes:
    """Runs of which a few steps along the first axis can be unpacked, without the rest."""

    def __init__(self, runs: Runs, shape: tuple[int, ...]) -> None:
        self._values, self._ends, self._plane = runs.values, np.cumsum(runs.lengths), shape[1:]

    def between(self, start: int, stop: int) -> Labels:
        low, high = (step * math.prod(self._plane) for step in (start, stop))
        first, last = np.searchsorted(self._ends, [low + 1, high])
        lengths = np.diff(self._ends[first : last + 1].clip(max=high), prepend=low)
        return Runs(self._values[first : last + 1], lengths).unpack((-1, *self._plane))
