"""The radii that the default preset searches at, and expects."""

from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import radius_of
from cellsieve.engine.agita.teach.sizes import SizeRanges
from cellsieve.engine.data.arrays import Array


@dataclass(frozen=True, eq=False)
class SizePrior:
    """What the samples say of the radius of a fitted ellipsoid. All values are logs.

    Attributes
    ----------
    ranges
        Holds the size ranges that the user typed.
    at_start, trend
        The median radius at the start of the movie, and its change by the end.
    class_offsets
        How far the smallest and the largest class lie from that median.
    spread
        The standard deviation within a class.
    usual, extremes
        An inner and an outer pair of quantiles of all samples' radii.
    outline_offset
        How much larger the user's outlines are than their fitted ellipsoids.
    """

    ranges: SizeRanges
    ndim: int
    at_start: float
    trend: float
    class_offsets: tuple[float, float]
    spread: float
    usual: Array
    extremes: Array
    outline_offset: float

    def searched_radii(self, progress: float) -> Array:
        """Return the smallest and largest radius at which to look for candidates."""
        logs = np.append(self.typed(progress), self.extremes)
        logs = logs[np.isfinite(logs)]
        return np.asarray(np.exp([logs.min(), logs.max()]) * c.SEARCH_RANGE)

    def typed(self, progress: float) -> Array:
        """Return each class's typed range as logs of the fitted radius."""
        with np.errstate(divide="ignore"):
            radii = np.log(radius_of(self.ranges.typed(progress), self.ndim))
        return np.asarray(radii - self.outline_offset)

    def typical(self, progress: float, seen: Array | tuple[()] = ()) -> float:
        """Return the radius expected at a time point, given those of the nuclei `seen` there."""
        expected = [self.at_start + self.trend * progress] * c.EXPECTED_SIZE_WEIGHT
        return float(np.median([*expected, *seen]))
