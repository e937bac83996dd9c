"""Planes that were never recorded: lost files, skipped channels, a run that was stopped."""

from dataclasses import replace

import numpy as np

from cellsieve.engine.data.arrays import Array, LazyArray, Mask
from cellsieve.engine.errors import InputError
from cellsieve.io.readers.blocks import BlockArray
from cellsieve.io.readers.stored import Stored


class WithGaps(BlockArray):
    """An array in which a time point that is absent is 0, and any other absent plane NaN."""

    def __init__(self, name: str, data: LazyArray, axes: str, recorded: Mask) -> None:
        planes = _by_time_and_channel(recorded, axes)
        _require_whole_stacks(planes)
        self.recorded, taken = recorded, np.asarray(planes.any(axis=(1, 2)))
        whole = bool(planes[taken].all())
        dtype = data.dtype if whole else np.result_type(data.dtype, np.float32)

        def read(position: tuple[int, ...]) -> Array:
            if recorded[position[: recorded.ndim]]:
                return np.asarray(data[position])
            empty = "T" in axes and not taken[position[axes.index("T")]]
            return np.full(data.shape[len(position) :], 0 if empty else np.nan, dtype)

        leading = max(getattr(data, "leading", 0), recorded.ndim)
        super().__init__(name, data.shape, dtype, leading, read)


def missing_frames(recorded: Mask, axes: str, channel: int | None) -> tuple[int, ...]:
    """Return the time points that lack `channel`, or all channels if it is None."""
    taken = np.asarray(_by_time_and_channel(recorded, axes).any(axis=2))
    if channel is not None and taken.shape[1] > 1:
        taken = taken[:, [channel]]
    return tuple(np.flatnonzero(~taken.any(axis=1)).tolist())


def until_stopped(stored: Stored, name: str) -> Stored:
    """Leave out the time points that were planned but not reached, and one that was broken off."""
    data, recorded, axis = stored.data, stored.recorded, stored.axes.find("T")
    if recorded is None or axis < 0 or recorded.all() or not recorded.any():
        return stored
    by_time = np.moveaxis(recorded, axis, 0).reshape(data.shape[axis], -1)
    last = int(np.flatnonzero(by_time.any(axis=1))[-1])
    broken_off = by_time[:last].any() and not (by_time[:last] == by_time[last]).all(axis=1).any()
    count = last if broken_off else last + 1
    shape = (*data.shape[:axis], count, *data.shape[axis + 1 :])
    return replace(
        stored,
        data=BlockArray(name, shape, data.dtype, recorded.ndim, data.__getitem__),
        stamps=stored.stamps[:count],
        recorded=recorded.take(range(count), axis),
    )


def _by_time_and_channel(recorded: Mask, axes: str) -> Mask:
    """Arrange `recorded` by time, channel and slice, with length 1 for an axis that it lacks."""
    own = axes[: recorded.ndim]
    order = own + "".join(axis for axis in "TCZ" if axis not in own)
    return recorded.reshape(recorded.shape + (1,) * (3 - len(own))).transpose(
        [order.index(axis) for axis in "TCZ"]
    )


def _require_whole_stacks(planes: Mask) -> None:
    if (unused := np.flatnonzero(~planes.any(axis=(0, 2)))).size:
        raise InputError(f"channel {unused[0]} has no pixels: is a file of the image missing?")
    slices, depth = planes.sum(axis=2), planes.shape[2]
    # Beside a stack, one channel, usually bright field, may be taken in a single slice.
    flat = (slices.max(axis=0) == 1) & (slices.max() == depth)
    for t, channel in np.argwhere((slices > 0) & (slices < depth) & ~flat)[:1]:
        raise InputError(
            f"frame {t} has only {slices[t, channel]} of its {depth} slices: "
            "is a file of the image missing?"
        )
