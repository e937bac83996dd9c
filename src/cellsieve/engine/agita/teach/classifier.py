"""Tell classes apart by appearance, from a few samples of each."""

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.data.arrays import Array


class PhaseClassifier:
    """A kernel regression and a linear discriminant, voting together.

    The regression copes with a class that has several forms, such as anaphase before and after the
    chromosomes part. The discriminant sees sums of features, such as brightness corrected for
    depth, which the regression needs many more samples to learn.
    """

    def __init__(self, features: Array, targets: Array, class_count: int) -> None:
        self._mean, self._spread = features.mean(axis=0), features.std(axis=0) + c.MIN_DEVIATION
        self._samples = rows = self._standard(features)
        members = targets == np.arange(class_count)[:, None]
        self._taught = members.any(axis=1)
        means = members @ rows / np.maximum(members.sum(axis=1, keepdims=True), 1)
        scatter = rows - means[targets]
        freedom = len(rows) - self._taught.sum()
        prior = c.PRIOR_SAMPLES * np.eye(rows.shape[1])
        covariance = (scatter.T @ scatter + prior) / (freedom + c.PRIOR_SAMPLES)
        within = np.diag(covariance).copy()
        covariance += c.SHRINKAGE * (within.mean() * np.eye(len(within)) - covariance)
        self._weights = np.linalg.solve(covariance, means.T)
        self._offsets = -0.5 * np.einsum("cf,fc->c", means, self._weights)

        telling = (((1 - within).clip(0) + c.LEAST_TELLING) / within) ** c.TELLING_POWER
        self._telling, self._shares = telling / telling.sum(), members.mean(axis=1)
        kernel = self._likeness(rows) + c.KERNEL_RIDGE * np.eye(len(rows))
        self._votes = np.linalg.solve(kernel, members.T - self._shares)

    def probabilities(self, features: Array) -> Array:
        """Return each row's probability of each class; 0 for a class with no samples."""
        rows = self._standard(features)
        linear = np.where(self._taught, rows @ self._weights + self._offsets, -np.inf)
        linear = np.exp(linear - linear.max(axis=1, keepdims=True))
        votes = np.einsum("ns,sc->nc", self._likeness(rows), self._votes) + self._shares
        votes = (votes.clip(0) + c.VOTE_FLOOR) ** c.VOTE_POWER
        votes *= (linear + c.LINEAR_FLOOR) ** c.LINEAR_WEIGHT
        votes *= self._taught
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _likeness(self, rows: Array) -> Array:
        """Return how like each sample each row is, from 0 to 1."""
        distances = np.zeros((len(rows), len(self._samples)))
        for weight, own, theirs in zip(self._telling, rows.T, self._samples.T, strict=True):
            distances += weight * abs(own[:, None] - theirs)
        return np.asarray(np.exp(-distances / c.KERNEL_WIDTH))

    def _standard(self, features: Array) -> Array:
        return np.asarray(
            ((features - self._mean) / self._spread).clip(-c.MAX_DEVIATIONS, c.MAX_DEVIATIONS)
        )
