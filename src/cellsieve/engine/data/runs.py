"""Run-length encoding of labels: small, and quick to renumber, measure and compare."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Box, Labels, Mask, full_index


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

    @classmethod
    def of_slabs(cls, slabs: Iterable[Array]) -> "Runs":
        """Pack a frame that comes in parts along its first axis, one part at a time."""
        return cls(*map(np.concatenate, zip(*map(cls.pack, slabs), strict=True)))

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
        given = full_index(index, len(self.shape))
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

    def boxes(self, wanted: Array) -> Iterator[tuple[int, Box]]:
        """Yield each of the `wanted` labels that is there, ascending, with a box that holds it."""
        runs = np.flatnonzero(np.isin(self._values, wanted))
        runs = runs[np.argsort(self._values[runs], kind="stable")]
        labels, firsts = np.unique(self._values[runs], return_index=True)
        low = np.array(np.unravel_index(self._bounds[runs], self.shape))
        high = np.array(np.unravel_index(self._bounds[runs + 1] - 1, self.shape))
        # A run that goes on in the next row, or slice, spans the axes after that one.
        wraps = np.cumsum(low != high, axis=0) > (low != high)
        low, high = np.where(wraps, 0, low), np.where(wraps, np.c_[list(self.shape)] - 1, high)
        starts, lasts = np.minimum.reduceat(low.T, firsts), np.maximum.reduceat(high.T, firsts)
        for label, start, last in zip(labels.tolist(), starts, lasts, strict=True):
            yield label, tuple(map(slice, start.tolist(), (last + 1).tolist()))
