"""From the time stamps in a file to times that can be relied on."""

import math
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import numpy as np

from cellsieve.engine.data.arrays import Array

# In seconds. A step outside this range is a fault of the clock: no camera is faster than the
# first, and no time lapse waits a year.
SHORTEST_STEP, LONGEST_STEP = 1e-6, 3e7


def seconds(moment: datetime | str | None) -> float:
    """Return a date and time as seconds since 1970; NaN if it is none."""
    if isinstance(moment, str):
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else math.nan


def first_of_each_time(planes: Array, axes: Sequence[str]) -> Array:
    """From a value for each plane, along the first of `axes`, take each time point's first."""
    first = tuple(slice(None) if axis == "T" else 0 for axis in axes[: planes.ndim])
    return np.atleast_1d(planes[first])


def achieved_times(
    stamps: Sequence[float], missing: Collection[int] = ()
) -> tuple[float, ...] | None:
    """Return each frame's seconds from the first, rising; None if too few stamps are sound.

    A frame whose stamp is absent, repeated or out of line lies evenly between its neighbours.
    Where the clock was set back, as between two movies that were joined, the step is the usual one.
    """
    clock = np.array(stamps, float)
    clock[list(missing)] = np.nan
    frames = np.flatnonzero(np.isfinite(clock))
    frames = frames[np.diff(clock[frames], prepend=np.nan) != 0]
    frames = np.delete(frames, _out_of_line(clock[frames]))
    steps = np.diff(clock[frames]) / np.diff(frames)
    sound = (steps >= SHORTEST_STEP) & (steps <= LONGEST_STEP)
    if not sound.any() or 2 * sound.sum() < len(clock) - len(missing) - 1:
        return None
    usual = np.median(steps[sound])
    every = np.full(len(clock) - 1, usual)
    every[frames[0] : frames[-1]] = np.repeat(np.where(sound, steps, usual), np.diff(frames))
    return (0.0, *np.cumsum(every).round(6).tolist())


def typical_step(times: Sequence[float]) -> float:
    return float(f"{np.median(np.diff(times)):.6g}")


def _out_of_line(clock: Array) -> Array:
    """Return the places of stamps that do not lie between two neighbours that are in order."""
    before, own, after = clock[:-2], clock[1:-1], clock[2:]
    return 1 + np.flatnonzero((before < after) & ((own <= before) | (own >= after)))
