"""How tightly the user outlines, learnt from the accepted samples."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.agita.lessons import lesson, own_evidence
from cellsieve.engine.agita.outlines import LEVELS
from cellsieve.engine.arrays import Array
from cellsieve.engine.training.sample import Sample

# Keeps the level the same for bright and dim nuclei until samples of both say otherwise.
_STIFFNESS = 0.3
# A sample counts half if its log level is this many median errors from the line, plus this much.
_OUTLIER, _ROUGHNESS = 2.0, 0.03
# The line is not followed to tighter levels than this, unless the samples are tighter.
_TIGHTEST = 0.7


class Convention:
    """The outline level as a power of brightness.

    People who outline by eye, at one display contrast, draw bright nuclei loosely and dim ones
    tightly. A robust line through the samples' log levels follows that, or stays level.

    Attributes
    ----------
    usual
        The samples' median level.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        levels = np.log([lesson(sample).level for sample in samples])
        brightness = own_evidence(samples)["brightness"]
        self.usual = float(np.exp(np.median(levels)))
        errors = levels - np.median(levels)
        outlier = _OUTLIER * np.median(abs(errors)) + _ROUGHNESS
        for _ in range(4):
            weights = 1 / (1 + (errors / outlier) ** 2)
            self._brightness = np.average(brightness, weights=weights)
            self._level = np.average(levels, weights=weights)
            offsets = brightness - self._brightness
            self._slope = (weights * offsets) @ levels / (weights @ offsets**2 + _STIFFNESS)
            errors = levels - self._level - self._slope * offsets

    def levels(self, brightness: Array) -> Array:
        """Return the level at which to outline candidates of the given `evidence` brightness."""
        levels = np.exp(self._level + self._slope * (brightness - self._brightness))
        return np.asarray(levels.clip(LEVELS.min(), max(_TIGHTEST, self.usual)))
