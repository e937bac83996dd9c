"""Labels packed as runs of equal values: small, and quick to renumber."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels


class Runs(NamedTuple):
    """A label frame in row-major order, as each run's label and length."""

    values: Labels
    lengths: Array

    @classmethod
    def pack(cls, labels: Array) -> "Runs":
        flat = labels.ravel()
        starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
        return cls(flat[starts].astype(np.uint32), np.diff(starts, append=flat.size))

    def unpack(self, shape: tuple[int, ...]) -> Labels:
        return np.repeat(self.values, self.lengths).reshape(shape)

    def shifted(self, offset: int) -> "Runs":
        """Add `offset` to every label but the background."""
        return Runs(np.where(self.values > 0, self.values + np.uint32(offset), 0), self.lengths)
