"""How large each class's nuclei are at each moment: typed by the user, or learnt."""

import math

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import ObjectClass, SizeRange
from cellsieve.engine.training.model import Model

# Holds the trend level until the samples span a fair part of the movie.
_TREND_STIFFNESS = 0.05
# A learnt range reaches this factor past the samples, and this much further for a lone sample.
_MARGIN, _LONE_MARGIN = 1.2, 2.0


class Sizes:
    """Volumes (areas in 2D) by class and by progress through the movie, from 0 to 1.

    Attributes
    ----------
    trend
        The change in log size over the whole movie, which all classes share.
    """

    def __init__(self, model: Model) -> None:
        self._classes = model.classes
        samples = model.accepted
        names = np.array([sample.class_name for sample in samples])
        times = np.array([sample.progress for sample in samples])
        logs = np.log([sample.size for sample in samples])
        alike = (names[:, None] == names).astype(float)
        later = times - alike @ times / alike.sum(axis=1)
        self.trend = float(later @ logs / (later @ later + _TREND_STIFFNESS))
        self._at_start = {str(name): (logs - self.trend * times)[names == name] for name in names}

    def ranges(self, progress: float) -> Array:
        """Return each class's smallest and largest size; NaN where nothing is known."""
        rows = [
            typed_range(kind, progress) or self._learnt(kind, progress) for kind in self._classes
        ]
        return np.array(rows)

    def typed(self, progress: float) -> Array:
        """Return the ranges that the user gave: else no limits, and NaN for a class not taught."""
        return np.array(
            [
                (typed_range(kind, progress) or (0, math.inf))
                if kind.name in self._at_start
                else (math.nan, math.nan)
                for kind in self._classes
            ]
        )

    def _learnt(self, kind: ObjectClass, progress: float) -> tuple[float, float]:
        if kind.name not in self._at_start:
            return math.nan, math.nan
        sizes = np.exp(self._at_start[kind.name] + self.trend * progress)
        margin = _MARGIN * _LONE_MARGIN ** (1 / len(sizes))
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
