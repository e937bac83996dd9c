"""Objects as runs of voxels along X: one pass over the labels serves every measurement."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Labels, Mask
from cellsieve.engine.data.runs import run_bounds


def frozen_flat(array: Array) -> Array:
    """Return a flat, read-only view, so that a kernel is compiled for one type of array only."""
    flat = np.ascontiguousarray(array).reshape(-1)
    flat.flags.writeable = False
    return flat


@dataclass(frozen=True, eq=False)
class Spans:
    """An index of a frame's runs by object. A span is a run of one label within one row.

    Spans are grouped by ascending label, and in raster order within each.

    Attributes
    ----------
    labels
        The label of each object.
    bounds
        Object ``i`` has the spans from ``bounds[i]`` up to ``bounds[i + 1]``.
    starts, lengths
        Each span's first voxel, as an index into the flattened frame, and its voxel count.
    """

    frame: Labels
    labels: Labels
    bounds: Array
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, labels: Array, only: Array | None = None) -> "Spans":
        """Find the spans of every object, or of the labels in `only`."""
        frame = np.ascontiguousarray(labels, np.uint32)
        starts = run_bounds(frame, within_rows=True)
        values = frame.ravel()[starts[:-1]]
        kept = np.flatnonzero(values != 0 if only is None else np.isin(values, only[only != 0]))
        # One plain sort of label and place together is several times quicker than a stable one.
        keys = np.sort(values[kept].astype(np.uint64) << 32 | kept.astype(np.uint64))
        kept, values = keys.astype(np.uint32).astype(np.intp), (keys >> 32).astype(np.uint32)
        firsts = np.flatnonzero(np.diff(values, prepend=np.uint32(0)))
        bounds = np.append(firsts, len(kept))
        return cls(frame, values[firsts], bounds, starts[kept], starts[kept + 1] - starts[kept])

    @cached_property
    def corners(self) -> Array:
        """The indices of each span's first voxel, with one row per axis."""
        return np.array(np.unravel_index(self.starts, self.frame.shape))

    @cached_property
    def sizes(self) -> Array:
        """The number of voxels in each object."""
        return self.total(self.lengths)

    @cached_property
    def low(self) -> Array:
        """Each object's lowest index, with one row per axis."""
        return np.minimum.reduceat(self.corners, self.bounds[:-1], axis=1)

    @cached_property
    def high(self) -> Array:
        """Each object's highest index, with one row per axis."""
        ends = *self.corners[:-1], self.corners[-1] + self.lengths - 1
        return np.array([np.maximum.reduceat(axis, self.bounds[:-1]) for axis in ends])

    @cached_property
    def centroids(self) -> Array:
        """Each object's mean index, with one row per axis."""
        sums = self.total(self.corners * self.lengths).astype(float)
        sums[-1] += self.total(self.lengths * (self.lengths - 1)) / 2
        return np.asarray(sums / self.sizes)

    @property
    def touches_border(self) -> Mask:
        last = np.array(self.frame.shape)[:, None] - 1
        return np.asarray(((self.low == 0) | (self.high == last)).any(axis=0))

    def batches(self, voxels: int) -> Iterator["Spans"]:
        """Yield the objects in turn, in groups of about so many voxels."""
        if 0 < self.sizes.sum() <= voxels:
            yield self  # It keeps what it has worked out.
            return
        groups = (np.cumsum(self.sizes) - self.sizes) // voxels
        for first, stop in pairwise([*np.flatnonzero(np.diff(groups, prepend=-1)), len(groups)]):
            bounds = self.bounds[first : stop + 1]
            own = slice(bounds[0], bounds[-1])
            labels = self.labels[first:stop]
            yield Spans(self.frame, labels, bounds - bounds[0], self.starts[own], self.lengths[own])

    def indices(self) -> Array:
        """Return the indices of the objects' voxels, a row per axis, in the order of `gather`."""
        indices = np.repeat(self.corners, self.lengths, axis=1)
        indices[-1] += np.arange(indices.shape[1])
        indices[-1] -= np.repeat(np.cumsum(self.lengths) - self.lengths, self.lengths)
        return indices

    def total(self, values: Array) -> Array:
        """Add up values given per span (along the last axis) over each object."""
        return np.add.reduceat(values, self.bounds[:-1], axis=-1)

    def gather(self, image: Array) -> Array:
        """Return the objects' pixels of `image`, one object after another."""
        values = np.empty(self.lengths.sum(), image.dtype)
        size = image.dtype.itemsize
        source = frozen_flat(image).view(np.uint8)
        _copy_spans(source, self.starts * size, self.lengths * size, values.view(np.uint8))
        return values


@compiled
def _copy_spans(source: Array, starts: Array, lengths: Array, target: Array) -> None:
    """Copy bytes, so that one compiled loop serves every pixel type."""
    filled = 0
    for span in range(len(starts)):
        start, at = np.uint64(starts[span]), np.uint64(filled)
        for step in range(np.uint64(lengths[span])):
            target[at + step] = source[start + step]
        filled += lengths[span]
