"""Exponential growth rates that one bad outline cannot sway."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.robust import MAD_TO_SD

# Frames of a track, evenly spread, from which the first, robust line is found.
MOST_POINTS = 24
# A frame is left out if it lies off that line by more than both of these: robust standard
# deviations, and a log ratio of sizes that is beyond an outline's usual jitter.
OUTLIER_DEVIATIONS, LEAST_OUTLIER = 3.0, 0.08


def growth_fits(times: Array, sizes: Array, tracks: Array) -> pd.DataFrame:
    """Fit a line to the logarithm of each track's size, leaving out frames that lie far off it.

    Returns
    -------
    pandas.DataFrame
        By track: the ``rate``, the number of ``frames`` that were used, and the fit's ``r2``.
        A rate needs two frames, and `r2` three.
    """
    points = pd.DataFrame({"track": tracks, "x": times, "y": np.log(sizes)}).dropna()
    points = points.sort_values(["track", "x"], ignore_index=True)
    counts = points.groupby("track").size().to_numpy()
    x, y, track = points["x"].to_numpy(), points["y"].to_numpy(), points["track"]
    level = pd.Series(y - np.repeat(_repeated_medians(x, y, counts), counts) * x)
    off = (level - level.groupby(track).transform("median")).abs()
    spread = MAD_TO_SD * off.groupby(track).transform("median")
    return _least_squares(points[off <= np.maximum(OUTLIER_DEVIATIONS * spread, LEAST_OUTLIER)])


def _repeated_medians(x: Array, y: Array, counts: Array) -> Array:
    """Return Siegel's slope for each run of `counts` points. Nearly half of them may be wrong."""
    slopes, firsts = np.zeros(len(counts)), np.cumsum(counts) - counts
    used = np.minimum(counts, MOST_POINTS)
    for count in np.unique(used[used > 1]):
        alike = used == count
        rows = firsts[alike, None] + np.arange(count) * (counts[alike, None] - 1) // (count - 1)
        others = rows[:, (np.arange(count)[:, None] + np.arange(1, count)) % count]
        pairwise = (y[others] - y[rows, None]) / (x[others] - x[rows, None])
        slopes[alike] = np.median(np.median(pairwise, axis=2), axis=1)
    return slopes


def _least_squares(points: pd.DataFrame) -> pd.DataFrame:
    tracks = points.groupby("track")
    x, y = (points[axis] - tracks[axis].transform("mean") for axis in "xy")
    xx, xy, yy = (product.groupby(points["track"]).sum() for product in (x * x, x * y, y * y))
    frames = tracks.size()
    explained = (xy**2 / (xx * yy)).where(frames > 2)
    return pd.DataFrame({"rate": xy / xx.where(frames > 1), "frames": frames, "r2": explained})
