"""Propose: seeds at several scales, each fitted with an ellipsoid."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import Lighting
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array

# Neighbouring scales differ by this factor, which a fit bridges with ease.
_SCALE_STEP = 1.35
# In radii: the blur and voxel size for reading edges, and those for finding centres.
_EDGE_BLUR, _EDGE_STEP = 0.13, 0.25
_BLOB_BLUR, _BLOB_STEP = 0.45, 0.4
# A blob must stand out by this many times the noise, and this share of the frame's brightness.
_LEAST_SIGNIFICANCE, _FAINTEST = 5.0, 0.02
# Shares of the frame's brightness at which pieces are cut, and the radii, in scales, that are kept.
_THRESHOLDS, _PIECE_RADII = (0.35, 0.7), (0.9, 1.7)
# Candidates are compared at this share of their brightness, whatever the user's outlines follow.
FIT_LEVEL = 0.42
# More rounds let an ellipsoid creep along the blur into its neighbours.
_FIT_ROUNDS = 2


def propose(grid: Grid, radii: Array, lighting: Lighting) -> Rays:
    """Return the candidates of an image at all of the rising `radii`."""
    return settle(list(seeds(grid, radii, lighting)))


def scales(smallest: float, largest: float) -> Array:
    """Return radii from `smallest` to about `largest`."""
    count = max(round(math.log(largest / smallest, _SCALE_STEP)), 0) + 1
    return np.asarray(smallest * _SCALE_STEP ** np.arange(count))


def at_scale(grid: Grid, radius: float) -> Grid:
    """Return the image as the edges of nuclei of this radius are read."""
    return grid.smoothed(_EDGE_BLUR * radius, _EDGE_STEP * radius)


def seeds(grid: Grid, radii: Array, lighting: Lighting) -> Iterator[tuple[Grid, Ellipsoids]]:
    """Yield the image at each scale, and first guesses at its nuclei.

    Blobs find round nuclei, however dim or crowded. Thresholded pieces find the plates and long
    or bent nuclei that a ball cannot grow into.
    """
    spacing = grid.step
    for radius in radii:
        grid = at_scale(grid, radius)
        found = [_blobs(grid, radius, spacing, lighting)]
        for share in _THRESHOLDS:
            above = grid.values > lighting.floor + share * lighting.bright
            found.append(Ellipsoids.of_pieces(above, grid, *np.multiply(_PIECE_RADII, radius)))
        yield grid, Ellipsoids.joined(found)


def settle(guesses: Sequence[tuple[Grid, Ellipsoids]]) -> Rays:
    """Fit ellipsoids to the edges around them, each on its grid, and return the final rays."""
    ends = np.cumsum([len(shapes) for _, shapes in guesses])
    rays = Rays.joined([Rays.cast(*guess) for guess in guesses])
    for _ in range(_FIT_ROUNDS):
        fitted = rays.fitted(FIT_LEVEL)
        rays = Rays.joined(
            [
                Rays.cast(grid, fitted[end - len(shapes) : end].centred_on(grid))
                for (grid, shapes), end in zip(guesses, ends, strict=True)
            ]
        )
    return rays


def _blobs(grid: Grid, radius: float, spacing: Array, lighting: Lighting) -> Ellipsoids:
    """Return a ball on each peak of the Laplacian of Gaussian that noise cannot explain."""
    smooth = grid.smoothed(_BLOB_BLUR * radius, _BLOB_STEP * radius)
    averaged = np.maximum(2 * math.sqrt(math.pi) * smooth.blur / spacing, 1).prod()
    noise = lighting.noise / math.sqrt(averaged)
    least = max(_LEAST_SIGNIFICANCE * noise, _FAINTEST * lighting.bright)
    volume = smooth.values.reshape(-1, *smooth.values.shape[-2:])
    weights = np.append(0, (_BLOB_BLUR * radius / smooth.step) ** 2)[-3:]
    response = np.zeros(np.add(volume.shape, 2), np.float32)
    peaks = np.zeros(volume.shape, bool)
    _mark_peaks(volume, weights, least, response, peaks)
    indices = np.argwhere(peaks)[:, -len(spacing) :]
    return Ellipsoids.balls(smooth.origin + indices * smooth.step, radius)


@compiled
def _mark_peaks(volume: Array, weights: Array, least: float, response: Array, peaks: Array) -> None:
    """Write minus the Laplacian into `response`, one voxel in from its rim, and mark its peaks."""
    deep, high, wide = volume.shape
    for z in range(deep):
        for y in range(high):
            for x in range(wide):
                twice = 2 * volume[z, y, x]
                response[z + 1, y + 1, x + 1] = (
                    weights[0]
                    * (twice - volume[max(z - 1, 0), y, x] - volume[min(z + 1, deep - 1), y, x])
                    + weights[1]
                    * (twice - volume[z, max(y - 1, 0), x] - volume[z, min(y + 1, high - 1), x])
                    + weights[2]
                    * (twice - volume[z, y, max(x - 1, 0)] - volume[z, y, min(x + 1, wide - 1)])
                )
    for z in range(deep):
        for y in range(high):
            for x in range(wide):
                value = response[z + 1, y + 1, x + 1]
                if value > least:
                    for near in range(27):
                        if response[z + near // 9, y + near // 3 % 3, x + near % 3] > value:
                            break
                    else:
                        peaks[z, y, x] = True
