"""The axes, size and calibration that an image shares with its labels."""

from itertools import pairwise
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, model_validator

from cellsieve.engine.data.limits import require_within_limits

Unit: TypeAlias = Literal["um", "px"]


class Geometry(BaseModel):
    """An image less its channels.

    Attributes
    ----------
    axes
        Letters from ``TZYX``, in the array's order.
    voxel_um
        The voxel's size along each spatial axis, or None without calibration.
    interval_s
        The typical time between frames, where it is known.
    times_s
        When each frame was taken, in seconds from the first; None if the file has no time stamps.
    missing
        The frames that a numbered series of files lacks. They are empty and keep their numbers.
    """

    model_config = ConfigDict(frozen=True)

    axes: str
    shape: tuple[int, ...]
    voxel_um: tuple[float, ...] | None = None
    interval_s: float | None = None
    times_s: tuple[float, ...] | None = None
    missing: tuple[int, ...] = ()

    @model_validator(mode="after")
    def _is_sound(self) -> "Geometry":
        require_within_limits(zip(self.axes, self.shape, strict=False))
        times, count = self.times_s, self.frame_count
        if times is not None and (
            len(times) != count or not all(a < b for a, b in pairwise(times))
        ):
            raise ValueError("the time stamps must rise, and there must be one for each frame")
        if not all(0 <= t < count for t in self.missing):
            raise ValueError("a missing frame lies outside the movie")
        return self

    def size(self, axis: str) -> int:
        """Return the length of an axis; 1 if the image lacks it."""
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1

    @property
    def frame_count(self) -> int:
        return self.size("T")

    @property
    def present_frames(self) -> list[int]:
        """The numbers of the frames that are not missing."""
        return sorted(set(range(self.frame_count)).difference(self.missing))

    @property
    def frame_axes(self) -> str:
        """The axes of one frame. A single slice is a 2D image."""
        return "ZYX" if self.size("Z") > 1 else "YX"

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return tuple(map(self.size, self.frame_axes))

    @property
    def spacing(self) -> tuple[float, ...]:
        """The voxel's size along `frame_axes`, in `unit`."""
        return (self.voxel_um or (1.0, 1.0, 1.0))[-len(self.frame_axes) :]

    @property
    def unit(self) -> Unit:
        return "um" if self.voxel_um else "px"

    def time_s(self, t: int) -> float | None:
        """Return the seconds from the first frame to frame `t`, if they are known."""
        if self.times_s is not None:
            return self.times_s[t]
        return t * self.interval_s if self.interval_s else None

    def frame_index(self, t: int) -> tuple[int | slice, ...]:
        """Return the index that takes frame `t` from an array of this geometry."""
        return tuple(
            slice(None) if axis in self.frame_axes else t if axis == "T" else 0
            for axis in self.axes
        )
