"""Frame numbers as times."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry


class Clock(NamedTuple):
    """When each frame was taken, in `unit`.

    Attributes
    ----------
    times
        One for each frame, and one more, a typical step on, for the end of the last frame.
    """

    times: Array
    unit: str

    @classmethod
    def of(cls, geometry: Geometry) -> "Clock":
        """Count in minutes where times are known, so that all tables share their columns."""
        frames = np.arange(geometry.frame_count + 1.0)
        if not geometry.interval_s:
            return cls(frames, "frames")
        if geometry.times_s is None:
            return cls(frames * geometry.interval_s / 60, "min")
        end = geometry.times_s[-1] + geometry.interval_s
        return cls(np.append(geometry.times_s, end) / 60, "min")

    def at(self, frames: ArrayLike) -> Array:
        """Return the time of each frame. Fractions lie between frames, or before the first."""
        early = np.minimum(frames, 0) * self.times[1]
        return np.asarray(early + np.interp(np.asarray(frames), range(len(self.times)), self.times))

    def nearest_frame(self, time: float) -> int:
        return int(np.abs(self.times[:-1] - time).argmin())
