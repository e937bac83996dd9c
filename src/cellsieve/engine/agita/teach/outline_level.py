"""How tightly the user outlines, learnt from the accepted samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features
from cellsieve.engine.agita.teach.labelled_candidates import labelled_candidates, sample_features
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.sample import Sample


@dataclass(frozen=True, eq=False)
class OutlineLevel:
    """A regression of the log outline level on a nucleus's brightness and its frame's SNR.

    People who outline by eye, at one display contrast, draw bright nuclei loosely and dim ones
    tightly. The slopes follow that, and are near 0 for samples that do not show it.

    Attributes
    ----------
    log_level, centre
        The weighted means of the samples' log levels, and of the two predictors.
    snr_range
        The log SNR of the samples' frames. The fit is not extrapolated past it, because another
        microscope's noise says nothing about the user.
    tightest
        The highest level that is given.
    """

    log_level: float
    centre: Array
    slopes: Array
    snr_range: tuple[float, float]
    tightest: float

    @classmethod
    def learn(cls, samples: Sequence[Sample]) -> "OutlineLevel":
        """Fit by ridge regression, in which a sample with an odd level counts little."""
        levels = np.log([labelled_candidates(sample).level for sample in samples])
        predictors = _predictors(sample_features(samples))
        errors = levels - np.median(levels)
        outlier = c.LEVEL_OUTLIER * np.median(abs(errors)) + c.LEVEL_MIN_OUTLIER
        weights = 1 / (1 + (errors / outlier) ** 2)
        centre = np.average(predictors, axis=0, weights=weights)
        log_level, offsets = np.average(levels, weights=weights), predictors - centre
        weighted = offsets.T * weights
        slopes = np.linalg.solve(weighted @ offsets + c.LEVEL_RIDGE * np.eye(2), weighted @ levels)
        snr_range = predictors[:, 1].min(), predictors[:, 1].max()
        tightest = max(c.TIGHTEST_LEVEL, np.exp(np.median(levels)))
        return cls(log_level, centre, slopes, snr_range, tightest)

    def predict(self, features: Features) -> Array:
        """Return the level at which to outline each candidate."""
        predictors = _predictors(features)
        predictors[:, 1] = predictors[:, 1].clip(*self.snr_range)
        levels = np.exp(self.log_level + (predictors - self.centre) @ self.slopes)
        return np.asarray(levels.clip(min(c.OUTLINE_LEVELS), self.tightest))


def _predictors(features: Features) -> Array:
    """Return logs of each nucleus's brightness in its frame, and of the frame's SNR."""
    return np.column_stack([features.log_brightness, features.log_snr - features.log_brightness])
