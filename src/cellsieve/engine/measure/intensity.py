"""Brightness in every channel, and the background under cells."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.measure.spans import Spans

# The background is read on a grid of this pitch in pixels: it varies slowly.
_PITCH = 4
# Grid points next to a cell hold its blur or halo; this many on each side are left out.
_HALO = 2
# Grid points along a tile's side: wide enough for a steady median, narrow beside uneven lighting.
_TILE = 24
# A tile with fewer clear grid points than this share takes the nearest better tile's level.
_CLEAR_SHARE = 0.05


def intensities(spans: Spans, channels: tuple[Array, ...], corrected: bool) -> dict[str, Array]:
    """Return each object's mean, total and maximum in every channel, from its finite pixels.

    With `corrected` (2D only), the local background is subtracted, and reported too.
    """
    columns = {}
    firsts = np.cumsum(spans.sizes) - spans.sizes
    clear = _clear_of_cells(spans) if corrected else None
    for number, channel in enumerate(channels):
        values, counts = spans.gather(channel), spans.sizes
        peak = np.maximum.reduceat(values, firsts).astype(float)
        if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
            counts = np.add.reduceat(finite, firsts, dtype=int)
            peak = np.maximum.reduceat(np.where(finite, values, -np.inf), firsts).astype(float)
            values = np.where(finite, values, 0)
        level = 0.0 if clear is None else _background(channel, clear, spans.centroids)
        mean = np.add.reduceat(values, firsts, dtype=float) / np.maximum(counts, 1)
        mean, peak = np.where(counts > 0, [mean - level, peak - level], 0.0)
        columns[f"mean_intensity_c{number}"] = mean
        columns[f"total_intensity_c{number}"] = mean * spans.sizes
        columns[f"max_intensity_c{number}"] = peak
        if clear is not None:
            columns[f"background_c{number}"] = np.asarray(level)
    return columns


def _clear_of_cells(spans: Spans) -> Mask:
    """Mark the grid points that show background: far from cells or, if crowded, between them."""
    import cv2

    covered = (spans.frame[::_PITCH, ::_PITCH] != 0).view(np.uint8)
    far = cv2.dilate(covered, np.ones((2 * _HALO + 1,) * 2, np.uint8)) == 0
    return np.asarray(far if far.sum() >= _CLEAR_SHARE * _TILE**2 else covered == 0)


def _background(channel: Array, clear: Mask, centroids: Array) -> Array:
    """Interpolate the tiles' medians of clear pixels at each centroid; 0 if there are none."""
    from scipy import ndimage

    grid = channel[::_PITCH, ::_PITCH].astype(float)
    grid[~(clear & np.isfinite(grid))] = np.nan
    tiles = -(-np.array(grid.shape) // _TILE)
    side = -(-np.array(grid.shape) // tiles)
    grid = np.pad(grid, [(0, rest) for rest in tiles * side - grid.shape], constant_values=np.nan)
    grid = grid.reshape(tiles[0], side[0], tiles[1], side[1]).swapaxes(1, 2).reshape(*tiles, -1)
    grid = np.sort(grid, axis=-1)
    counts = np.isfinite(grid).sum(axis=-1)
    if not counts.any():
        return np.zeros(centroids.shape[1])
    medians = np.take_along_axis(grid, counts[..., None] // 2, axis=-1)[..., 0]
    poor = counts < min(_CLEAR_SHARE * side.prod(), counts.max())
    nearest = ndimage.distance_transform_edt(poor, return_distances=False, return_indices=True)
    places = (centroids / _PITCH + 0.5) / side[:, None] - 0.5
    return np.asarray(
        ndimage.map_coordinates(medians[tuple(nearest)], places, order=1, mode="nearest")
    )
