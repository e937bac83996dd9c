"""Step v: the Gaussian model of cell shape."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.constants import LEAST_SPREAD
from cellsieve.engine.mamle.regions import AREA, ellipses

FEATURES = ("area", "major", "minor")


def shape_features(moments: Array) -> Array:
    """Return the area, major axis and minor axis for each row of moments (eq. 9-10)."""
    major, minor, _ = ellipses(moments)
    return np.column_stack([moments[:, AREA], major, minor])


class Gaussian(NamedTuple):
    """The mean and covariance of `shape_features`, in the image's pixels."""

    mean: Array
    covariance: Array

    @classmethod
    def fit(cls, moments: Array) -> "Gaussian":
        features = shape_features(moments)
        mean = features.mean(axis=0)
        return cls(mean, np.cov(features.T, bias=True) + np.diag((LEAST_SPREAD * mean) ** 2))

    def distance(self, moments: Array) -> Array:
        """Return D, the squared Mahalanobis distance of each row of moments (eq. 12)."""
        offsets = shape_features(moments) - self.mean
        return np.asarray(np.sum(offsets @ np.linalg.pinv(self.covariance) * offsets, axis=1))

    def entries(self, cell_width: float) -> dict[str, float]:
        """Name the parameters, in cell widths so that they hold at any magnification."""
        units = _units(cell_width)
        values = [*self.mean / units, *(self.covariance / np.outer(units, units)).ravel()]
        return dict(zip(_ENTRIES, map(float, values), strict=True))

    @classmethod
    def from_entries(cls, entries: Mapping[str, float], cell_width: float) -> "Gaussian | None":
        """Undo `entries`; None if they hold no such model."""
        if not entries.keys() >= set(_ENTRIES):
            return None
        values, units = np.array([entries[name] for name in _ENTRIES]), _units(cell_width)
        return cls(values[:3] * units, values[3:].reshape(3, 3) * np.outer(units, units))


_ENTRIES = (
    *(f"mean_{name}" for name in FEATURES),
    *(f"covariance_{first}_{second}" for first in FEATURES for second in FEATURES),
)


def _units(cell_width: float) -> Array:
    return np.array([cell_width**2, cell_width, cell_width])
