"""Hot and dead pixels, clusters and lines: far out of range, and sharper than any optics."""

from collections.abc import Iterator
from functools import reduce

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.invalid.slices import Slices

WIDEST_CLUSTER = 4  # px a side: anything wider is taken to be in the specimen
RAREST = 0.03  # of the pixels: faults are rarer, so values this common are in range
OVERSHOOT = 1.0  # times the range of all the rest, by which a fault lies outside that range
SKIRT = 0.1  # of a spot's height: blur lifts the pixels around a real spot by more
MOST_PROBES = 200_000  # pixels: enough for steady quantiles
WIDEST_LINE = 2  # px: a wider stripe is taken to be in the specimen
LINE_PROBES = 32  # pixels of each row and column that are looked at, at least
RAREST_LINES = 0.05  # of the rows or columns: faulty ones are rarer


def hot_lines(slices: Slices) -> Iterator[tuple[int, Mask]]:
    """Yield each slice in which the camera has a hot row or column, and their mask."""
    for z, plane in enumerate(slices.planes if min(slices.planes.shape[1:]) >= LINE_PROBES else ()):
        known = slices.known(z) if slices.faulty[z] else None
        rows = _hot_columns(plane.T, None if known is None else known.T)
        columns = _hot_columns(plane, known)
        if rows.any() or columns.any():
            yield z, rows[:, None] | columns


def _hot_columns(plane: Array, known: Mask | None) -> Mask:
    """Mark the thin columns that are far out of range all along, and lift none beside them."""
    step = len(plane) // LINE_PROBES
    probes = (
        plane[::step].copy() if known is None else np.where(known[::step], np.nan, plane[::step])
    )
    lows, highs = np.fmin.reduce(probes), np.fmax.reduce(probes)
    seen = ~np.isnan(lows)
    # Most slices have no column whose darkest probe outshines most of the others' brightest.
    if (
        2 * np.count_nonzero(highs < np.fmax.reduce(lows)) < np.count_nonzero(seen)
        or not seen.any()
    ):
        return np.zeros(len(seen), bool)
    lows, highs = lows.astype(float), highs.astype(float)
    low, high = np.quantile(lows[seen], RAREST_LINES), np.quantile(highs[seen], 1 - RAREST_LINES)
    hot = (lows > high + OVERSHOOT * (high - low)) & (low < high)
    for start, stop in np.flatnonzero(np.diff(hot, prepend=False, append=False)).reshape(-1, 2):
        beside = lows[[x for x in (start - 1, stop) if 0 <= x < len(lows)]]
        lifted = beside - low > SKIRT * (lows[start:stop].max() - low)
        hot[start:stop] = stop - start <= WIDEST_LINE and not lifted.any()
    return np.asarray(hot)


def hot_pixels(slices: Slices) -> Iterator[tuple[int, Mask]]:
    """Yield each slice that has hot or dead pixels, and their mask."""
    low, high = _usual_range(slices)
    if not low < high:
        return
    margin = OVERSHOOT * (high - low)
    for z, plane in enumerate(slices.planes):
        for sign, limit, extremes in (
            (1, high + margin, slices.highs),
            (-1, low - margin, slices.lows),
        ):
            if sign * float(extremes[z]) <= sign * limit:
                continue
            bound, known = np.float64(limit), slices.known(z)
            beyond = (plane > bound if sign > 0 else plane < bound) & ~known
            if beyond.any() and (hot := _sharp_clusters(plane, beyond, known, sign)).any():
                yield z, hot


def _usual_range(slices: Slices) -> tuple[float, float]:
    """Return the extremes that wide patches reach, or many pixels."""
    grid = np.s_[::WIDEST_CLUSTER, ::WIDEST_CLUSTER]
    if min(slices.planes[0][grid].shape) < 2:
        return 0.0, 0.0
    step = len(slices.planes) * slices.planes[0][grid].size // MOST_PROBES + 1
    spread, floors, ceilings = [], [], []
    for z, plane in enumerate(slices.planes):
        valid = probes = plane[grid].copy()
        if slices.faulty[z]:
            known = slices.known(z)[grid]
            if not (valid := probes[~known]).size:
                continue
            probes[known] = np.median(valid)
        spread.append(valid.ravel()[::step].copy())
        corners = probes[1:, 1:], probes[1:, :-1], probes[:-1, 1:], probes[:-1, :-1]
        floors.append(reduce(np.maximum, corners).min())
        ceilings.append(reduce(np.minimum, corners).max())
    if not spread:
        return 0.0, 0.0
    rising = np.sort(np.concatenate(spread))
    rare = int(RAREST * len(rising))
    return float(min(rising[rare], *floors)), float(max(rising[-1 - rare], *ceilings))


def _sharp_clusters(plane: Array, beyond: Mask, known: Mask, sign: int) -> Mask:
    """Keep the small clusters of `beyond` that have no skirt around their higher half."""
    count, clusters, boxes, _ = cv2.connectedComponentsWithStats(
        beyond.view(np.uint8), connectivity=4
    )
    small = 1 + np.flatnonzero(boxes[1:, 2:4].max(axis=1) <= WIDEST_CLUSTER)
    if not small.size:
        return np.zeros_like(beyond)
    # A window around each; its pixels are not `valid` where it leaves the plane.
    steps = np.arange(-2, WIDEST_CLUSTER + 2)
    rows, columns = boxes[small, 1, None, None] + steps[:, None], boxes[small, :1, None] + steps
    at = rows.clip(0, plane.shape[0] - 1), columns.clip(0, plane.shape[1] - 1)
    valid = (at[0] == rows) & (at[1] == columns) & ~known[at]
    values = sign * np.where(valid, plane[at], 0).astype(float)
    own = valid & (clusters[at] == small[:, None, None])

    def median(where: Mask) -> Array:
        chosen = (where & valid).reshape(len(small), -1)
        rising = np.sort(np.where(chosen, values.reshape(chosen.shape), values.max()))
        return rising[np.arange(len(small)), chosen.sum(axis=1) // 2, None, None]

    base = median(~own)
    heights = np.where(own, values - base, 0)
    peak = heights.max(axis=(1, 2), keepdims=True)
    core = heights > peak / 2
    beside = np.any([np.roll(core, way, axis) for way in (1, -1) for axis in (1, 2)], axis=0)
    sharp = np.zeros(count, bool)
    sharp[small] = (median(beside & ~core) - base < SKIRT * peak).ravel()
    return np.asarray(sharp.take(clusters.astype(int)))
