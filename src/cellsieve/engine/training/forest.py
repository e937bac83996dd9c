"""A forest with a fixed seed, so that a model file always gives the same answers."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array

SEED = 0
FOLDS = 5


class Classifier(Protocol):
    def probabilities(self, features: Array) -> Array:
        """Return each row's probability of each class."""


class Forest:
    """A classifier fitted to rows of descriptors.

    Parameters
    ----------
    features
        One row per example.
    targets
        Each row's class, from 0 to ``class_count - 1``. A class may have no rows.
    bagged
        Breiman's random forest, instead of extremely randomised trees, which fit faster and
        draw smoother boundaries between few examples.
    """

    def __init__(
        self,
        features: Array,
        targets: Array,
        class_count: int = 2,
        *,
        trees: int = 100,
        bagged: bool = False,
    ) -> None:
        self.class_count = class_count
        self._seen = np.unique(targets).astype(int)
        self._trees = []
        if len(self._seen) > 1:
            from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

            kind = RandomForestClassifier if bagged else ExtraTreesClassifier
            self._trees = kind(trees, random_state=SEED).fit(_rows(features), targets).estimators_

    def probabilities(self, features: Array) -> Array:
        """Return each row's probability of each class."""
        votes = np.zeros((len(features), self.class_count))
        if not self._trees:
            votes[:, self._seen] = 1
        elif len(features):
            # Tree by tree: the ensemble's own loop is slow to start and edits warning filters,
            # which is not safe while other threads run.
            rows = _rows(features)
            total = sum(tree.tree_.predict(rows) for tree in self._trees)
            votes[:, self._seen] = total / len(self._trees)
        return votes


def cross_validate(
    fit: Callable[[Array, Array, int], Classifier],
    features: Array,
    targets: Array,
    names: Sequence[str],
) -> pd.DataFrame:
    """Count rows by true class (rows) and by the class predicted from other rows (columns).

    `fit` takes features, targets and the number of classes, as `Forest` does. A lone row has
    nothing to be predicted from, and is not counted.
    """
    targets = np.asarray(targets, int)
    # Dealing the rows out class by class stratifies the folds, however rare a class is.
    folds = np.argsort(np.argsort(targets, kind="stable")) % FOLDS
    counts = np.zeros((len(names), len(names)), int)
    for fold in np.unique(folds):
        held = folds == fold
        if not held.all():
            votes = fit(features[~held], targets[~held], len(names)).probabilities(features[held])
            np.add.at(counts, (targets[held], votes.argmax(axis=1)), 1)
    return pd.DataFrame(counts, pd.Index(names, name="true"), pd.Index(names, name="predicted"))


def _rows(features: Array) -> Array:
    return np.ascontiguousarray(np.nan_to_num(features, posinf=0, neginf=0), np.float32)
