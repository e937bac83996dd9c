"""Tell classes apart by appearance, from a few samples of each."""

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.forest import Forest

# Descriptors are cut off this many deviations out, so that no strange one decides alone.
_WILDEST = 4.0
# The share of the covariance between descriptors that is distrusted, with few samples to show it.
_SHRINKAGE = 0.1
# The discriminant is far surer of itself than the forest, so its evidence is scaled down.
_LINEAR_WEIGHT = 0.2
# Few descriptors tell any two phases apart, so each split tries this large a share of them.
_TRIED = 0.4


class PhaseClassifier:
    """A forest and a linear discriminant, voting together.

    The forest copes with a class of several looks, such as anaphase before and after the
    chromosomes part. The discriminant sees sums of descriptors, such as brightness corrected for
    depth, which a forest needs many more samples to learn.
    """

    def __init__(self, features: Array, targets: Array, class_count: int) -> None:
        self._mean, self._spread = features.mean(axis=0), features.std(axis=0) + 1e-3
        rows = self._standard(features)
        self._forest = Forest(rows, targets, class_count, tried=_TRIED)
        members = targets == np.arange(class_count)[:, None]
        self._taught = members.any(axis=1)
        means = members @ rows / np.maximum(members.sum(axis=1, keepdims=True), 1)
        scatter = rows - means[targets]
        freedom = len(rows) - self._taught.sum()
        # Two imagined samples that vary as the classes do keep a lone sample from being trusted.
        covariance = (scatter.T @ scatter + 2 * np.eye(rows.shape[1])) / (freedom + 2)
        covariance += _SHRINKAGE * (
            np.diag(covariance).mean() * np.eye(len(covariance)) - covariance
        )
        self._weights = np.linalg.solve(covariance, means.T)
        self._offsets = -0.5 * np.einsum("cf,fc->c", means, self._weights)

    def probabilities(self, features: Array) -> Array:
        """Return each row's probability of each class; 0 for a class with no samples."""
        rows = self._standard(features)
        linear = np.where(self._taught, rows @ self._weights + self._offsets, -np.inf)
        linear = np.exp(linear - linear.max(axis=1, keepdims=True))
        votes = (self._forest.probabilities(rows) + 0.02) * (linear + 1e-6) ** _LINEAR_WEIGHT
        votes *= self._taught
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _standard(self, features: Array) -> Array:
        return np.asarray(((features - self._mean) / self._spread).clip(-_WILDEST, _WILDEST))
