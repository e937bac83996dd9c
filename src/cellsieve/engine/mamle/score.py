"""The probability that a candidate is one whole cell."""

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import (
    DAUGHTER_SHARE,
    DIVISION_SHIFTS,
    LONGEST_SEPTUM,
    SMOOTH_SADDLE,
)
from cellsieve.engine.mamle.features import Features, feature_rows
from cellsieve.engine.mamle.networks import run_network
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet
from cellsieve.engine.predictions import SUREST


def score(maps: Maps, candidates: CandidateSet, features: Features, division: float = 0.5) -> Array:
    """Return the scorer's probabilities, as the `division` setting moves them."""
    (probabilities,) = run_network("scorer", feature_rows(features))
    scores = probabilities.ravel().astype(float)
    # Where two like parts meet across a short edge, belief passes between them and their union.
    dividing = features.smaller_part - features.area > np.log(DAUGHTER_SHARE)
    dividing &= features.inner_length < np.log1p(LONGEST_SEPTUM)
    dividing &= features.inner_saddle < SMOOTH_SADDLE
    factors = np.where(dividing, np.exp(np.interp(division, (0, 0.5, 1), DIVISION_SHIFTS)), 1)
    for unions, first, second in candidates.unions():
        one, two = scores[unions], np.minimum(scores[first], scores[second])
        weighted = two * factors[unions]
        moved = (one + two) * weighted / (one + weighted + 1e-12) - two
        scores[unions] -= moved
        scores[first] += moved
        scores[second] += moved
    return np.asarray(np.clip(scores, 0, SUREST))
