"""What a method says of a frame: its labels, and each object's class and confidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Labels

# Probability: an object is also doubtful if its class is more likely wrong than right.
SURE_CLASS = 0.5
# Sets of disjoint runners-up that a frame keeps for tracking: enough for a cell's parts and for its
# union with a neighbour.
RUNNER_UP_LAYERS = 2
# The confidence of 1 is kept for outlines that a user has set or taught.
SUREST = 0.999


class Segmentation(NamedTuple):
    """One frame's objects, labelled 1 to n, each one connected piece.

    `predictions` has one row per label, in order: ``class``, ``confidence`` (0 to 1),
    ``doubtful`` and, with several classes, ``p_<class>``.
    """

    labels: Labels
    predictions: pd.DataFrame


def prediction_table(
    class_probabilities: Array, objectness: Array, names: Sequence[str], doubtful_below: float
) -> pd.DataFrame:
    """Make the `predictions` of a `Segmentation`.

    Parameters
    ----------
    class_probabilities
        One row per object, and one column for each of `names`.
    objectness
        The probability that each outline is right, whatever its class. It is the confidence.
    """
    unsure_class = class_probabilities.max(axis=1) < SURE_CLASS
    columns = {
        "class": np.array(names)[class_probabilities.argmax(axis=1)],
        "confidence": objectness,
        "doubtful": (objectness < doubtful_below) | unsure_class,
    }
    if len(names) > 1:
        columns |= {f"p_{name}": p for name, p in zip(names, class_probabilities.T, strict=True)}
    return pd.DataFrame(columns)
