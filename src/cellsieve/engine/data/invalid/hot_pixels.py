"""Hot and dead pixels, clusters and lines: far out of range, and sharper than any optics."""

from collections.abc import Iterator
from functools import reduce

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask

WIDEST_CLUSTER = 4  # px a side: anything wider is taken to be in the specimen
RAREST = 0.03  # of the pixels: faults are rarer, so values this common are in range
OVERSHOOT = 1.0  # times the range of all the rest, by which a fault lies outside that range
SKIRT = 0.1  # of a spot's height: blur lifts the pixels around a real spot by more
MOST_PROBES = 200_000  # pixels: enough for steady quantiles
WIDEST_LINE = 2  # px: a wider stripe is taken to be in the specimen
LINE_PROBES = 32  # pixels of each row and column that are looked at, at least
RAREST_LINES = 0.05  # of the rows or columns: faulty ones are rarer


def hot_lines(planes: Array, known: Mask) -> Iterator[tuple[int, Mask]]:
    """Yield each slice in which the camera has a hot row or column, and their mask."""
    for z, plane in enumerate(planes if min(planes.shape[1:]) >= LINE_PROBES else ()):
        rows, columns = _hot_columns(plane.T, known[z].T), _hot_columns(plane, known[z])
        if rows.any() or columns.any():
            yield z, rows[:, None] | columns


def _hot_columns(plane: Array, known: Mask) -> Mask:
    """Mark the thin columns that are far out of range all along, and lift none beside them."""
    step = len(plane) // LINE_PROBES
    probes = np.where(known[::step], np.nan, plane[::step])
    lows, highs = np.fmin.reduce(probes), np.fmax.reduce(probes)
    seen = ~np.isnan(lows)
    # Most slices have no column whose darkest probe outshines most of the others' brightest.
    if not seen.any() or np.mean(highs[seen] < lows[seen].max()) < 0.5:
        return np.zeros(len(seen), bool)
    low, high = np.quantile(lows[seen], RAREST_LINES), np.quantile(highs[seen], 1 - RAREST_LINES)
    hot = (lows > high + OVERSHOOT * (high - low)) & (low < high)
    for start, stop in np.flatnonzero(np.diff(hot, prepend=False, append=False)).reshape(-1, 2):
        beside = lows[[x for x in (start - 1, stop) if 0 <= x < len(lows)]]
        lifted = beside - low > SKIRT * (lows[start:stop].max() - low)
        hot[start:stop] = stop - start <= WIDEST_LINE and not lifted.any()
    return np.asarray(hot)


def hot_pixels(planes: Array, known: Mask) -> Iterator[tuple[int, Mask]]:
    """Yield each slice that has hot or dead pixels, and their mask.

    `known` marks the pixels that are already known to be invalid.
    """
    low, high = _usual_range(planes, known)
    if not low < high:
        return
    margin = OVERSHOOT * (high - low)
    for z, plane in enumerate(planes):
        for sign, limit, extreme in (1, high + margin, plane.max), (-1, low - margin, plane.min):
            if sign * float(extreme()) <= sign * limit:
                continue
            bound = np.float64(limit)
            beyond = (plane > bound if sign > 0 else plane < bound) & ~known[z]
            if beyond.any() and (hot := _sharp_clusters(plane, beyond, known[z], sign)).any():
                yield z, hot


def _usual_range(planes: Array, known: Mask) -> tuple[float, float]:
    """Return the extremes that wide patches reach, or many pixels."""
    grid = np.s_[:, ::WIDEST_CLUSTER, ::WIDEST_CLUSTER]
    probes, unknown = planes[grid], ~known[grid]
    valid = probes[unknown]
    if min(probes.shape[1:]) < 2 or not valid.size:
        return 0.0, 0.0
    spread = valid[:: valid.size // MOST_PROBES + 1].astype(float)
    low, high = np.quantile(spread, [RAREST, 1 - RAREST])
    probes = np.where(unknown, probes, probes.dtype.type((low + high) / 2))
    corners = probes[:, 1:, 1:], probes[:, 1:, :-1], probes[:, :-1, 1:], probes[:, :-1, :-1]
    floor, ceiling = reduce(np.maximum, corners).min(), reduce(np.minimum, corners).max()
    return min(float(low), float(floor)), max(float(high), float(ceiling))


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
