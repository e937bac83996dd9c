"""How tightly the user outlines, learnt from the accepted samples."""

from collections.abc import Sequence

import numpy as np

from cellsieve.engine.agita.lessons import lesson, own_evidence
from cellsieve.engine.agita.outlines import LEVELS
from cellsieve.engine.agita.stages import Descriptors
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.sample import Sample

# Keeps the level the same for bright and dim nuclei until samples of both say otherwise.
_STIFFNESS = 0.3
# A sample counts half if its log level is this many median errors from the fit, plus this much.
_OUTLIER, _ROUGHNESS = 2.0, 0.03
# The fit is not followed to tighter levels than this, unless the samples are tighter.
_TIGHTEST = 0.7


class Convention:
    """The outline level as a power of a nucleus's brightness, and of its frame's.

    People who outline by eye, at one display contrast, draw bright nuclei loosely and dim ones
    tightly. A robust regression of the samples' log levels follows that, or stays level.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        levels = np.log([lesson(sample).level for sample in samples])
        causes = _causes(own_evidence(samples))
        # Another microscope's noise says nothing of the user, so the frame's term is not extended.
        self._limits = [-np.inf, causes[:, 1].min()], [np.inf, causes[:, 1].max()]
        self._tightest = max(_TIGHTEST, np.exp(np.median(levels)))
        errors = levels - np.median(levels)
        outlier = _OUTLIER * np.median(abs(errors)) + _ROUGHNESS
        for _ in range(4):
            weights = 1 / (1 + (errors / outlier) ** 2)
            self._middle = np.average(causes, axis=0, weights=weights)
            self._level = np.average(levels, weights=weights)
            offsets = causes - self._middle
            weighted = offsets.T * weights
            normal = weighted @ offsets + _STIFFNESS * np.eye(2)
            self._slopes = np.linalg.solve(normal, weighted @ levels)
            errors = levels - self._level - offsets @ self._slopes

    def levels(self, evidence: Descriptors) -> Array:
        """Return the level at which to outline each candidate."""
        offsets = _causes(evidence).clip(*self._limits) - self._middle
        levels = np.exp(self._level + offsets @ self._slopes)
        return np.asarray(levels.clip(LEVELS.min(), self._tightest))


def _causes(evidence: Descriptors) -> Array:
    """Return logs of each nucleus's brightness in its frame, and of the frame's over its noise."""
    return np.column_stack([evidence["brightness"], evidence["clarity"] - evidence["brightness"]])
