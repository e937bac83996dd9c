"""Means, differences and ratios with confidence intervals, from one value per replicate."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

# With two replicates the spread rests on one difference, and an interval would mean little.
FEWEST_REPLICATES = 3
CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A value and its confidence interval. What cannot be known is NaN."""

    value: float
    low: float = np.nan
    high: float = np.nan


def mean(values: "pd.Series[float]") -> Estimate:
    """Estimate the mean, with Student's interval."""
    if len(values) < FEWEST_REPLICATES:
        return Estimate(values.mean())
    return _around(values.mean(), values.var() / len(values), len(values) - 1)


def are_paired(values: "pd.Series[float]", control: "pd.Series[float]") -> bool:
    """Tell whether both have the same replicates, by the names in their index.

    If such replicates are in truth unrelated, pairing them widens the interval but keeps it valid.
    """
    return len(values) > 1 and set(values.index) == set(control.index)


def difference(values: "pd.Series[float]", control: "pd.Series[float]") -> Estimate:
    """Estimate the mean less the control's: within pairs, or else with Welch's interval."""
    if are_paired(values, control):
        return mean(values - control)
    gap, counts = values.mean() - control.mean(), np.array([len(values), len(control)])
    if counts.min() < FEWEST_REPLICATES:
        return Estimate(gap)
    variances = np.array([values.var(), control.var()]) / counts
    if not variances.any():
        return Estimate(gap, gap, gap)
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return _around(gap, variances.sum(), freedom)


def ratio(values: "pd.Series[float]", control: "pd.Series[float]") -> Estimate:
    """Estimate the fold change of geometric means, if all the values are above 0."""
    if not (len(values) and len(control) and min(values.min(), control.min()) > 0):
        return Estimate(np.nan)
    return Estimate(*np.exp(difference(values.apply(np.log), control.apply(np.log))))


def _around(value: float, variance: float, freedom: float) -> Estimate:
    reach = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
    return Estimate(value, value - reach, value + reach)
