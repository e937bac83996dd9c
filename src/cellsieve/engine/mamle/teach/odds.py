"""Probabilities as log-odds, to which teaching adds its changes."""

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.predictions import SUREST


def log_odds(probabilities: Array) -> Array:
    """Hold probabilities short of 0 and 1 first, or no change could move them."""
    held = np.clip(probabilities, 1 - SUREST, SUREST)
    return np.asarray(np.log(held / (1 - held)))


def probability(odds: Array) -> Array:
    """Undo `log_odds`. On float32 images this is several times quicker than SciPy's `expit`."""
    return np.asarray((1 + np.tanh(odds / 2)) / 2)
