"""A lazy array of frames that a Labels layer can slice and paint on."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike

from cellsieve.engine.data.arrays import Array
from cellsieve.widgets.layers.axis_layout import AxisLayout

Key = tuple[Any, ...]
_TYPE_ONLY = ContextVar("type_only", default=False)


@contextmanager
def type_only() -> Iterator[None]:
    """Answer ``data[0]`` with blanks, which spares reading a whole volume.

    napari asks for it just to learn the labels' type, as it adds a layer or selects a label.
    """
    token = _TYPE_ONLY.set(True)
    try:
        yield
    finally:
        _TYPE_ONLY.reset(token)


class FrameArray:
    """An array with the shape of `layout` that stores no pixels: it asks `read` for each frame.

    Parameters
    ----------
    read
        Returns frame `t`, or None if it is empty.
    read_slice
        Returns slice `z` of frame `t` likewise, if that is quicker than reading the whole volume.
    write
        Returns frame `t` as an array to paint on.
    shown
        Turns a piece of a frame into what this array shows of it, such as one class.
    """

    def __init__(
        self,
        layout: AxisLayout,
        dtype: DTypeLike,
        read: Callable[[int], Array | None],
        *,
        read_slice: Callable[[int, int], Array | None] | None = None,
        write: Callable[[int], Array] | None = None,
        shown: Callable[[Array], Array] = np.array,
    ) -> None:
        self.layout, self.shape, self.dtype = layout, layout.shape, np.dtype(dtype)
        self.ndim, self.size = len(layout.shape), math.prod(layout.shape)
        self._read, self._write, self._shown = read, write, shown
        self._read_slice = read_slice

    def __getitem__(self, key: Any) -> Array:
        if isinstance(key, int) and _TYPE_ONLY.get():
            return np.broadcast_to(self.dtype.type(0), self.shape[1:])
        key = self._expanded(key)
        values = np.zeros(np.broadcast_to(False, self.shape)[key].shape, self.dtype)
        for t, within, place in self._by_frame(key):
            if (frame := self._frame_for(t, key)) is not None:
                values[place] = self._shown(np.asarray(self._spread(frame)[within]))
        return values

    def __setitem__(self, key: Any, values: Any) -> None:
        if self._write is None:
            raise TypeError("this layer is a view of another, and cannot be painted")
        key = self._expanded(key)
        values = np.broadcast_to(values, np.broadcast_to(False, self.shape)[key].shape)
        for t, within, place in self._by_frame(key):
            self._spread(self._write(t))[within] = values[place]

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> Array:
        """Return a plain NumPy copy, so that a duplicated layer is independent of this one."""
        return self[...]

    def _frame_for(self, t: int, key: Key) -> Array | None:
        """Return frame `t`; or, if `key` picks one slice of it, that slice at every depth."""
        axis, shape = self.layout.axes.find("Z"), self.layout.geometry.frame_shape
        if (
            self._read_slice is None
            or len(shape) < 3
            or not isinstance(key[axis], int | np.integer)
        ):
            return self._read(t)
        plane = self._read_slice(t, int(key[axis]) % self.shape[axis])
        return None if plane is None else np.broadcast_to(plane, shape)

    def _spread(self, frame: Array) -> Array:
        """View a frame with the array's shape, repeated along time and channels."""
        strides = dict(zip(self.layout.geometry.frame_axes, frame.strides, strict=True))
        return as_strided(frame, self.shape, [strides.get(axis, 0) for axis in self.layout.axes])

    def _expanded(self, key: Any) -> Key:
        """Return `key` with one entry for each axis."""
        parts = key if isinstance(key, tuple) else (key,)
        gap = next((at for at, part in enumerate(parts) if part is ...), len(parts))
        before, after = parts[:gap], parts[gap + 1 :]
        return (*before, *[slice(None)] * (self.ndim - len(before) - len(after)), *after)

    def _by_frame(self, key: Key) -> Iterator[tuple[int, Key, Any]]:
        """Yield each frame that `key` touches, the key within it, and its index in the output."""
        axis = self.layout.axes.find("T")
        times = np.arange(self.shape[axis])[key[axis]] if axis >= 0 else np.array(0)
        if times.ndim == 0:
            yield int(times), key, ...
        elif isinstance(key[axis], slice):
            before = (slice(None),) * sum(isinstance(part, slice) for part in key[:axis])
            for place, t in enumerate(times.tolist()):
                yield t, (*key[:axis], t, *key[axis + 1 :]), (*before, place)
        else:
            times, *indices = np.broadcast_arrays(times, *key)
            for t in np.unique(times).tolist():
                yield t, tuple(index[times == t] for index in indices), times == t
