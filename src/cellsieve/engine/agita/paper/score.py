"""Score: a gate on each shape descriptor, then a random forest's class probabilities."""

import math
from typing import NamedTuple

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.paper.hierarchy import Hierarchy
from cellsieve.engine.agita.paper.preprocess import FilteredFrame
from cellsieve.engine.agita.teach.sizes import within
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.forest import Forest


class Gate(NamedTuple):
    """The least and greatest value of each descriptor that a nucleus may have."""

    low: Array
    high: Array

    @classmethod
    def learn(cls, shapes: Array, sensitivity: float) -> "Gate":
        """Take the range of the accepted samples' descriptors, widened the fewer they are."""
        # The second term gives a width to a single sample, whose range is 0.
        width = np.ptp(shapes, axis=0) + (np.abs(shapes).mean(axis=0) + c.MIN_MOMENT) / len(shapes)
        margin = width * c.GATE_MARGIN / len(shapes) * c.GATE_SENSITIVITY ** (2 * sensitivity - 1)
        return cls(shapes.min(axis=0) - margin, shapes.max(axis=0) + margin)


def random_forest(features: Array, targets: Array, class_count: int) -> Forest:
    """Fit the paper's classifier."""
    return Forest(features, targets, class_count, trees=c.PAPER_TREES, bagged=True)


def score(
    frame: FilteredFrame, candidates: Hierarchy, shapes: Array, *, gate: Gate, forest: Forest
) -> Array:
    """Return a row of class probabilities for each candidate.

    The row is all 0 if the candidate fails the gate, is most like the rejections, or is outside
    the size range of its most probable class.
    """
    passed = np.flatnonzero(((shapes >= gate.low) & (shapes <= gate.high)).all(axis=1))
    votes = forest.probabilities(shapes[passed])
    sizes = candidates.counts[passed] * math.prod(frame.spacing)
    allowed = np.pad(within(sizes, frame.size_ranges), ((0, 0), (0, 1)))
    valid = allowed[np.arange(len(votes)), votes.argmax(axis=1)]
    scores = np.zeros((len(candidates), len(frame.size_ranges)))
    scores[passed[valid]] = votes[valid, :-1]
    return scores
