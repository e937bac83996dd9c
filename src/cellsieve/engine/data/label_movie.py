"""The labels of a whole movie in little memory."""

import math
from collections.abc import Callable, Iterator
from threading import RLock
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels, LazyArray
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.runs import PackedLabels, Runs


class LabelMovie:
    """A uint32 array that keeps its frames packed and unpacks one at a time.

    Frames never set come from `source`, or are empty without one.
    """

    dtype = np.dtype(np.uint32)

    def __init__(
        self, geometry: Geometry, source: Callable[[int], Array | Runs] | None = None
    ) -> None:
        self.geometry = geometry
        self.shape = geometry.shape
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self._source = source
        self._packed: dict[int, Runs] = {}
        self._latest: tuple[int, Labels | Runs] | None = None
        self._lock = RLock()

    def frame(self, t: int) -> Labels:
        """Return the labels of frame `t`, read-only, in the geometry's `frame_shape`."""
        with self._lock:
            labels = self._latest[1] if self._latest and self._latest[0] == t else self.as_held(t)
            if isinstance(labels, Runs):
                labels = labels.unpack(self.geometry.frame_shape)
            labels.flags.writeable = False
            self._latest = t, labels
            return labels

    def lazy_frame(self, t: int) -> LazyArray:
        """Return frame `t` to take parts from. A large one is not unpacked whole."""
        labels = self.as_held(t)
        return (
            PackedLabels(labels, self.geometry.frame_shape) if isinstance(labels, Runs) else labels
        )

    def slices(self, t: int) -> Iterator[Labels]:
        """Yield each slice of frame `t`; the frame itself if it is 2D."""
        labels = self.lazy_frame(t)
        return (labels[at] for at in np.ndindex(labels.shape[:-2]))

    def runs(self, t: int) -> Runs:
        labels = self.as_held(t)
        return labels if isinstance(labels, Runs) else Runs.pack(labels)

    def labels_in(self, t: int) -> Labels:
        """Return the labels that frame `t` holds, ascending."""
        values = self.runs(t).values
        return np.unique(values[values > 0])

    def as_held(self, t: int) -> Labels | Runs:
        """Return the labels of frame `t`, packed if that is how they are held or read."""
        with self._lock:
            if t in self._packed:
                return self._packed[t]
            if self._latest is None or self._latest[0] != t:
                self._latest = t, self._read(t)
            return self._latest[1]

    def set_frame(self, t: int, labels: Array | Runs) -> None:
        with self._lock:
            self._packed[t] = labels if isinstance(labels, Runs) else Runs.pack(labels)
            if self._latest is not None and self._latest[0] == t:
                self._latest = None

    @property
    def has_source(self) -> bool:
        return self._source is not None

    def packed_frames(self) -> dict[int, Runs]:
        """Return the frames that are held in memory, as opposed to read from `source`."""
        with self._lock:
            return dict(self._packed)

    def detach(self) -> None:
        """Take every frame out of `source`, so that what it reads can be replaced."""
        for t in range(self.geometry.frame_count):
            with self._lock:
                if self._source is not None and t not in self._packed:
                    self._packed[t] = self.runs(t)
        self._source = None

    def _read(self, t: int) -> Labels | Runs:
        shape = self.geometry.frame_shape
        if self._source is None:
            return Runs(np.zeros(1, np.uint32), np.array([math.prod(shape)]))
        labels = self._source(t)
        return labels if isinstance(labels, Runs) else np.asarray(labels, np.uint32).reshape(shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        whole = np.empty(self.shape, dtype or self.dtype)
        for t in range(self.geometry.frame_count):
            whole[self.geometry.frame_index(t)] = self.frame(t)
        return whole
