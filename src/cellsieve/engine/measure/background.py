"""The background at each object: what its pixels would read if it were not there."""

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels, Mask
from cellsieve.engine.pipeline import Measurements

# The background varies slowly, so it is read on a grid: this many pixels apart in 2D, and in 3D.
_PITCH = {2: 4, 3: 8}
# A stack's grid has at most about this many slices.
_SLICES = 8
# Grid points next to an object hold its blur or halo; this many on each side are left out.
_HALO = 2
# Grid points along a tile's side: wide enough for a steady median, narrow beside uneven lighting.
_TILE = 24
# A tile around nuclei is at least this many of them wide, so that it reaches past the cytoplasm.
_TILE_NUCLEI = 6
# A tile with fewer clear grid points than this share takes the nearest better tile's level.
_CLEAR_SHARE = 0.05
# The darkest level is sought from this share of a tile's values upwards, and takes in all that
# lie up to so many noise deviations above it.
_DARKEST_SHARE, _SAME_LEVEL = 0.05, 2.5


class Background:
    """The places of one frame that show no object, in tiles along Y and X.

    Between cells, all of these are background. Between nuclei there is also cytoplasm, which a
    reporter may light up, so there the background is only the darkest level of each tile.
    """

    def __init__(self, labels: Labels, kind: Measurements) -> None:
        import cv2

        self._pitch, self._darkest = _PITCH[labels.ndim], kind == "nuclear"
        self._slices = slice(None, None, -(-len(labels) // _SLICES) if labels.ndim == 3 else 1)
        covered = self._grid(labels) != 0
        square = np.ones((2 * _HALO + 1,) * 2, np.uint8)
        self._far = np.array([cv2.dilate(plane.view(np.uint8), square) == 0 for plane in covered])
        self._uncovered = ~covered
        self._tile = _TILE
        if self._darkest:
            crossings = np.count_nonzero(covered[..., 1:] != covered[..., :-1])
            across = 2 * np.count_nonzero(covered) // (crossings or 1)
            self._tile = max(_TILE, _TILE_NUCLEI * int(across))

    def at(self, channel: Array, invalid: Mask | None, points: Array) -> Array:
        """Interpolate the tiles' levels at points, given with a row per axis; 0 if none shows."""
        from scipy import ndimage

        grid = self._grid(channel).astype(float)
        valid = True if invalid is None else ~self._grid(invalid)
        # In a crowded frame, the gaps between objects must do.
        if np.count_nonzero(clear := self._far & valid) < _CLEAR_SHARE * _TILE**2:
            clear = self._uncovered & valid
        grid[~clear] = np.nan
        depth, shape = len(grid), np.array(grid.shape[1:])
        tiles = -(-shape // self._tile)
        side = -(-shape // tiles)
        rests = [(0, rest) for rest in (0, *(tiles * side - shape))]
        grid = np.pad(grid, rests, constant_values=np.nan)
        grid = grid.reshape(depth, tiles[0], side[0], tiles[1], side[1]).transpose(1, 3, 0, 2, 4)
        grid = grid.reshape(*tiles, -1)
        values, counts = np.sort(grid, axis=-1), np.isfinite(grid).sum(axis=-1)
        if not counts.any():
            return np.zeros(points.shape[1])
        levels = _darkest(values, counts, grid) if self._darkest else _ranked(values, counts // 2)
        poor = counts < min(_CLEAR_SHARE * grid.shape[-1], counts.max())
        nearest = ndimage.distance_transform_edt(poor, return_distances=False, return_indices=True)
        places = (points[-2:] / self._pitch + 0.5) / side[:, None] - 0.5
        return np.asarray(
            ndimage.map_coordinates(levels[tuple(nearest)], places, order=1, mode="nearest")
        )

    def _grid(self, image: Array) -> Array:
        return (image if image.ndim == 3 else image[None])[
            self._slices, :: self._pitch, :: self._pitch
        ]


def _ranked(values: Array, ranks: Array) -> Array:
    return np.take_along_axis(values, ranks[..., None].astype(int), axis=-1)[..., 0]


def _darkest(values: Array, counts: Array, grid: Array) -> Array:
    """Return the median of each tile's darkest pixels. `values` is `grid`, sorted in each tile."""
    levels = _ranked(values, _DARKEST_SHARE * counts)
    # The noise is read from the steps that start at a dark point, so bright parts add little.
    dark = grid[..., :-1] <= _ranked(values, counts // 4)[..., None]
    steps = np.abs(np.diff(grid, axis=-1))[dark]
    steps = steps[np.isfinite(steps)]
    noise = float(np.median(steps[:: len(steps) // 10_000 + 1])) if len(steps) else 0.0
    for _ in range(4):
        within = (values <= (levels + _SAME_LEVEL * noise)[..., None]).sum(axis=-1)
        levels = _ranked(values, within // 2)
    return levels
