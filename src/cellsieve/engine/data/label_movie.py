"""The labels of a whole movie in little memory."""

import math
from collections.abc import Callable
from threading import RLock
from typing import Any

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.runs import Runs


class LabelMovie:
    """A uint32 array that keeps its frames packed and unpacks one at a time.

    Frames never set come from `source`, or are empty without one.
    """

    dtype = np.dtype(np.uint32)

    def __init__(self, geometry: Geometry, source: Callable[[int], Array] | None = None) -> None:
        self.geometry = geometry
        self.shape = geometry.shape
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self._source = source
        self._packed: dict[int, Runs] = {}
        self._latest: tuple[int, Labels] | None = None
        self._lock = RLock()

    def frame(self, t: int) -> Labels:
        """Return the labels of frame `t`, read-only, in the geometry's `frame_shape`."""
        with self._lock:
            if self._latest is None or self._latest[0] != t:
                labels = self._unpack(t)
                labels.flags.writeable = False
                self._latest = t, labels
            return self._latest[1]

    def labels_in(self, t: int) -> Labels:
        """Return the labels that frame `t` holds, ascending."""
        values = (self._packed.get(t) or Runs.pack(self.frame(t))).values
        return np.unique(values[values > 0])

    def as_held(self, t: int) -> Labels | Runs:
        """Return the labels of frame `t`, packed if that is how they are held."""
        with self._lock:
            return self._packed[t] if t in self._packed else self.frame(t)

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
                    self._packed[t] = Runs.pack(self._unpack(t))
        self._source = None

    def _unpack(self, t: int) -> Labels:
        shape = self.geometry.frame_shape
        if t in self._packed:
            return self._packed[t].unpack(shape)
        if self._source is None:
            return np.zeros(shape, np.uint32)
        return np.asarray(self._source(t), np.uint32).reshape(shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        whole = np.empty(self.shape, dtype or self.dtype)
        for t in range(self.geometry.frame_count):
            whole[self.geometry.frame_index(t)] = self.frame(t)
        return whole
