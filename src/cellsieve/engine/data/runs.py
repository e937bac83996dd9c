"""Run-length encoding of labels: small, and quick to renumber, measure and compare."""

from typing import Any, NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels, Mask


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

    def only(self, kept: Mask) -> "Runs":
        """Keep some of the labels 1 to n, and number them from 1."""
        values = np.append(0, np.cumsum(kept) * kept).astype(np.uint32)[self.values]
        firsts = run_bounds(values)[:-1]
        return Runs(values[firsts], np.add.reduceat(self.lengths, firsts))

    def shifted(self, offset: int) -> "Runs":
        """Add `offset` to every label but the background."""
        return Runs(np.where(self.values > 0, self.values + np.uint32(offset), 0), self.lengths)


class PackedLabels:
    """Runs as a read-only array. An index of integers and slices unpacks only what it picks."""

    dtype = np.dtype(np.uint32)

    def __init__(self, runs: Runs, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._values, self._bounds = runs.values, np.append(0, runs.lengths).cumsum()

    def __getitem__(self, index: Any) -> Labels:
        given = index if isinstance(index, tuple) else (index,)
        given = *given, *[slice(None)] * (len(self.shape) - len(given))
        *leading, across = (np.arange(n)[part] for n, part in zip(self.shape, given, strict=True))
        left, right = across.min(), across.max() + 1
        rows = np.zeros((), int)
        for picked, size in zip(leading, self.shape, strict=False):
            rows = np.add.outer(rows * size, picked)
        starts = rows.ravel() * self.shape[-1] + left
        stops = starts + (right - left)
        firsts = self._bounds.searchsorted(starts, "right") - 1
        counts = self._bounds.searchsorted(stops) - firsts
        # Every run that each row meets, cut to the row.
        runs = np.arange(counts.sum()) + (firsts - counts.cumsum() + counts).repeat(counts)
        lengths = np.minimum(self._bounds[runs + 1], stops.repeat(counts))
        lengths -= np.maximum(self._bounds[runs], starts.repeat(counts))
        labels: Labels = self._values[runs].repeat(lengths).reshape(*rows.shape, right - left)
        return labels[..., :: given[-1].step] if isinstance(given[-1], slice) else labels[..., 0]
