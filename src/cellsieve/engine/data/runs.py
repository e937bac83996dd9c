"""Run-length encoding of labels: small, and quick to renumber, measure and compare."""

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

    def shifted(self, offset: int) -> "Runs":
        """Add `offset` to every label but the background."""
        return Runs(np.where(self.values > 0, self.values + np.uint32(offset), 0), self.lengths)
