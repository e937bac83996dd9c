"""What is added to the score near the samples that it gets wrong, so that they teach their like.

The network's odds follow the majority of the samples, and one corrected nucleus among fifty clear
ones hardly moves them. This is a support vector machine on top of those odds: the smallest
smooth change that puts every sample on its right side. It is 0 far from the samples that needed it.
"""

from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features
from cellsieve.engine.data.arrays import Array


@dataclass(frozen=True, eq=False)
class ScoreCorrection:
    """A sum of Gaussian bumps in the space of features, each with a centre and a height in odds.

    `raised_log_radii` are those of the nuclei that would not be found without it.
    """

    centres: Array
    heights: Array
    raised_log_radii: Array

    @classmethod
    def learn(cls, features: Features, shortfalls: Array, signs: Array) -> "ScoreCorrection":
        """Raise (sign 1) or lower (sign -1) each candidate's score by at least its shortfall.

        A negative shortfall is the room that a candidate has to move the other way.
        """
        places = _places(features)
        weights, missing = np.zeros(len(places)), shortfalls.astype(float)
        for _ in range(c.CORRECTION_STEPS if len(places) else 0):
            steps = (weights + missing).clip(0, c.MAX_CORRECTION) - weights
            worst = int(abs(steps).argmax())
            if abs(steps[worst]) < c.CORRECTION_TOLERANCE:
                break
            weights[worst] += steps[worst]
            missing -= (
                steps[worst] * signs[worst] * signs * _likeness(places, places[[worst]])[:, 0]
            )
        used, lost = weights > 0, (signs > 0) & (shortfalls > c.TAUGHT_MARGIN)
        return cls(places[used], (weights * signs)[used], features.log_radius[lost])

    def of(self, features: Features) -> Array:
        """Return the odds to add to each candidate's score."""
        return np.asarray(
            np.einsum("nc,c->n", _likeness(_places(features), self.centres), self.heights)
        )


def _places(features: Features) -> Array:
    return np.column_stack([getattr(features, name) / unit for name, unit in c.LIKENESS.items()])


def _likeness(places: Array, centres: Array) -> Array:
    squares = np.square(places).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.asarray(np.exp(np.einsum("nf,cf->nc", places, centres) - squares / 2))
