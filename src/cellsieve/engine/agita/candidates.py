"""Propose: blobs at several scales, each fitted with an ellipsoid."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import Lighting
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.arrays import Array
from cellsieve.engine.compiled import compiled

# Neighbouring scales differ by this factor, which a fit bridges with ease.
SCALE_STEP = 1.35
# In radii: the blur and voxel size for reading edges, and those for finding centres.
EDGE_BLUR, EDGE_STEP = 0.13, 0.25
_BLOB_BLUR, _BLOB_STEP = 0.45, 0.4
# Candidates are compared at this share of their brightness, whatever the user's outlines follow.
FIT_LEVEL = 0.42
# More rounds let an ellipsoid creep along the blur into its neighbours.
FIT_ROUNDS = 2
# A blob must stand out by this many times the noise, and this share of the frame's brightness.
_LEAST_SIGNIFICANCE, _FAINTEST = 5.0, 0.02


def scales(smallest: float, largest: float) -> Array:
    """Return radii from `smallest` to about `largest`."""
    count = max(round(math.log(largest / smallest, SCALE_STEP)), 0) + 1
    return np.asarray(smallest * SCALE_STEP ** np.arange(count))


def pyramid(grid: Grid, radii: Array) -> Iterator[tuple[float, Grid]]:
    """Yield each of the rising `radii`, with the image as edges are read at that scale."""
    for radius in radii:
        grid = grid.smoothed(EDGE_BLUR * radius, EDGE_STEP * radius)
        yield radius, grid


def blobs(grid: Grid, radius: float, spacing: Array, lighting: Lighting) -> Ellipsoids:
    """Return a ball on each peak of the Laplacian of Gaussian that noise cannot explain."""
    smooth = grid.smoothed(_BLOB_BLUR * radius, _BLOB_STEP * radius)
    response = sum(smooth.curvature(axis).values for axis in range(len(spacing)))
    averaged = np.maximum(2 * math.sqrt(math.pi) * smooth.blur / spacing, 1).prod()
    least = max(
        _LEAST_SIGNIFICANCE * lighting.noise / math.sqrt(averaged), _FAINTEST * lighting.bright
    )
    padded = np.pad(np.reshape(response, (-1, *smooth.values.shape[-2:])), 1)
    peaks = np.zeros(padded.shape, bool)
    _mark_peaks(padded, least / (_BLOB_BLUR * radius) ** 2, peaks)
    indices = np.argwhere(peaks)[:, -len(spacing) :] - 1
    return Ellipsoids.balls(smooth.origin + indices * smooth.step, radius)


def settle(seeds: Sequence[tuple[Grid, Ellipsoids]]) -> Rays:
    """Fit ellipsoids to the edges around them, each on its grid, and return the final rays."""
    ends = np.cumsum([len(shapes) for _, shapes in seeds])
    rays = Rays.joined([Rays.cast(*seed) for seed in seeds])
    for _ in range(FIT_ROUNDS):
        fitted = rays.fitted(FIT_LEVEL)
        rays = Rays.joined(
            [
                Rays.cast(grid, fitted[end - len(shapes) : end].centred_on(grid))
                for (grid, shapes), end in zip(seeds, ends, strict=True)
            ]
        )
    return rays


def propose(grid: Grid, radii: Array, lighting: Lighting) -> Rays:
    """Return the candidates of an image at all of `radii`."""
    levels = pyramid(grid, radii)
    return settle([(level, blobs(level, radius, grid.step, lighting)) for radius, level in levels])


@compiled
def _mark_peaks(padded: Array, least: float, peaks: Array) -> None:
    for z in range(1, padded.shape[0] - 1):
        for y in range(1, padded.shape[1] - 1):
            for x in range(1, padded.shape[2] - 1):
                value = padded[z, y, x]
                if value > least:
                    for near in range(27):
                        if (
                            padded[z + near // 9 - 1, y + near // 3 % 3 - 1, x + near % 3 - 1]
                            > value
                        ):
                            break
                    else:
                        peaks[z, y, x] = True
