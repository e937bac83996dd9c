"""How large each class's nuclei are at each moment: typed by the user, or learnt."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import ObjectClass, SizeRange
from cellsieve.engine.training.model import Model


@dataclass(frozen=True, eq=False)
class SizeRanges:
    """Volumes (areas in 2D) by class and by progress through the movie, from 0 to 1.

    Attributes
    ----------
    trend
        The change in log size over the whole movie, which all classes share.
    at_start
        By class, the log size that each of its samples would have at the start of the movie.
    """

    classes: tuple[ObjectClass, ...]
    trend: float
    at_start: Mapping[str, Array]

    @classmethod
    def learn(cls, model: Model) -> "SizeRanges":
        """Regress the samples' log sizes on their progress, with an offset for each class."""
        samples = model.accepted
        names = np.array([sample.class_name for sample in samples])
        times = np.array([sample.progress for sample in samples])
        logs = np.log([sample.size for sample in samples])
        alike = (names[:, None] == names).astype(float)
        later = times - alike @ times / alike.sum(axis=1)
        trend = float(later @ logs / (later @ later + c.TREND_RIDGE))
        at_start = {str(name): (logs - trend * times)[names == name] for name in names}
        return cls(model.classes, trend, at_start)

    def ranges(self, progress: float) -> Array:
        """Return each class's smallest and largest size; NaN where nothing is known."""
        rows = [
            typed_range(kind, progress) or self._learnt(kind, progress) for kind in self.classes
        ]
        return np.array(rows)

    def typed(self, progress: float) -> Array:
        """Return each class's typed range: 0 to infinity if it has none, NaN with no samples."""
        return np.array(
            [
                (typed_range(kind, progress) or (0, math.inf))
                if kind.name in self.at_start
                else (math.nan, math.nan)
                for kind in self.classes
            ]
        )

    def _learnt(self, kind: ObjectClass, progress: float) -> tuple[float, float]:
        if kind.name not in self.at_start:
            return math.nan, math.nan
        sizes = np.exp(self.at_start[kind.name] + self.trend * progress)
        margin = c.SIZE_MARGIN * c.LONE_SIZE_MARGIN ** (1 / len(sizes))
        return sizes.min() / margin, sizes.max() * margin


def typed_range(kind: ObjectClass, progress: float) -> SizeRange | None:
    """Interpolate linearly between the ranges that the user gave; one alone holds throughout."""
    first, last = kind.size_first or kind.size_last, kind.size_last or kind.size_first
    if first is None or last is None:
        return None
    low, high = np.array(first) * (1 - progress) + np.array(last) * progress
    return low, high


def within(sizes: Array, ranges: Array) -> Array:
    """Tell, for each size and each class, whether the size lies in the class's range."""
    return np.asarray((sizes[:, None] >= ranges[:, 0]) & (sizes[:, None] <= ranges[:, 1]))
