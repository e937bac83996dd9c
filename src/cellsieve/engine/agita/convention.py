"""How tightly the user outlines, learnt from the accepted samples."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.agita.lessons import lesson, own_evidence
from cellsieve.engine.agita.outlines import LEVELS, USUAL_LEVEL
from cellsieve.engine.arrays import Array
from cellsieve.engine.training.sample import Sample

# Keeps the level the same for bright and dim nuclei until samples of both say otherwise.
_STIFFNESS = 0.3
# A sample whose log level is this far from the line counts half.
_OUTLIER = 0.8
# A log level within this of the usual one is the usual one, give or take.
_AS_PROPOSED = 0.15


class Convention:
    """The outline level as a power of brightness.

    People who outline by eye, at one display contrast, draw bright nuclei loosely and dim ones
    tightly. A robust line through the samples' log levels follows that, or stays level.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        levels = np.log([lesson(sample).level for sample in samples])
        brightness = own_evidence(samples)["brightness"]
        # Reading a level back from an outline is rough. Accepted proposals teach the next ones, so
        # its errors would add up if samples that are mostly as proposed were taken at their word.
        if np.quantile(abs(levels - np.log(USUAL_LEVEL)), 0.6) < _AS_PROPOSED:
            levels[:] = np.log(USUAL_LEVEL)
        errors = levels - np.median(levels)
        for _ in range(4):
            weights = 1 / (1 + (errors / _OUTLIER) ** 2)
            self._brightness = np.average(brightness, weights=weights)
            self._level = np.average(levels, weights=weights)
            offsets = brightness - self._brightness
            self._slope = (weights * offsets) @ levels / (weights @ offsets**2 + _STIFFNESS)
            errors = levels - self._level - self._slope * offsets

    def levels(self, brightness: Array) -> Array:
        """Return the level at which to outline candidates of the given `evidence` brightness."""
        levels = np.exp(self._level + self._slope * (brightness - self._brightness))
        return np.asarray(levels.clip(LEVELS.min(), 0.7))
