"""Tell classes apart by appearance, from a few samples of each."""

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.forest import Forest


class PhaseClassifier:
    """A forest and a linear discriminant, voting together.

    The forest copes with a class that has several forms, such as anaphase before and after the
    chromosomes part. The discriminant sees sums of features, such as brightness corrected for
    depth, which a forest needs many more samples to learn.
    """

    def __init__(self, features: Array, targets: Array, class_count: int) -> None:
        self._mean, self._spread = features.mean(axis=0), features.std(axis=0) + c.MIN_DEVIATION
        rows = self._standard(features)
        self._forest = Forest(rows, targets, class_count, tried=c.SPLIT_FEATURES)
        members = targets == np.arange(class_count)[:, None]
        self._taught = members.any(axis=1)
        means = members @ rows / np.maximum(members.sum(axis=1, keepdims=True), 1)
        scatter = rows - means[targets]
        freedom = len(rows) - self._taught.sum()
        prior = c.PRIOR_SAMPLES * np.eye(rows.shape[1])
        covariance = (scatter.T @ scatter + prior) / (freedom + c.PRIOR_SAMPLES)
        covariance += c.SHRINKAGE * (
            np.diag(covariance).mean() * np.eye(len(covariance)) - covariance
        )
        self._weights = np.linalg.solve(covariance, means.T)
        self._offsets = -0.5 * np.einsum("cf,fc->c", means, self._weights)

    def probabilities(self, features: Array) -> Array:
        """Return each row's probability of each class; 0 for a class with no samples."""
        rows = self._standard(features)
        linear = np.where(self._taught, rows @ self._weights + self._offsets, -np.inf)
        linear = np.exp(linear - linear.max(axis=1, keepdims=True))
        votes = self._forest.probabilities(rows) + c.FOREST_FLOOR
        votes *= (linear + c.LINEAR_FLOOR) ** c.LINEAR_WEIGHT
        votes *= self._taught
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _standard(self, features: Array) -> Array:
        return np.asarray(
            ((features - self._mean) / self._spread).clip(-c.MAX_DEVIATIONS, c.MAX_DEVIATIONS)
        )
