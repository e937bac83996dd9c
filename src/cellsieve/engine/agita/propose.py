"""Propose: seeds at several scales, each fitted with an ellipsoid."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.preprocess import FrameStats, PreparedFrame
from cellsieve.engine.agita.size_prior import SizePrior
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array


def propose(frame: PreparedFrame, *, size: SizePrior) -> RayProfiles:
    """Return the candidates at every scale at which the frame may hold nuclei."""
    radii = scales(*size.searched_radii(frame.progress))
    return fit_ellipsoids(list(seeds(frame.image, radii, frame.stats)))


def scales(smallest: float, largest: float) -> Array:
    """Return radii from `smallest` to about `largest`."""
    count = max(round(math.log(largest / smallest, c.SCALE_STEP)), 0) + 1
    return np.asarray(smallest * c.SCALE_STEP ** np.arange(count))


def smoothed_for_edges(image: PhysicalImage, radius: float) -> PhysicalImage:
    """Smooth and coarsen an image for reading the edges of nuclei of this radius."""
    return image.smoothed(c.EDGE_BLUR * radius, c.EDGE_STEP * radius)


def seeds(
    image: PhysicalImage, radii: Array, stats: FrameStats
) -> Iterator[tuple[PhysicalImage, Ellipsoids]]:
    """Yield the image at each scale, and first guesses at its nuclei.

    Blobs find round nuclei, however dim or crowded. Thresholded pieces find the plates and long
    or bent nuclei that a ball cannot grow into.
    """
    spacing = image.step
    for radius in radii:
        image = smoothed_for_edges(image, radius)
        found = [_blobs(image, radius, spacing, stats)]
        for share in c.SEED_THRESHOLDS:
            above = image.values > stats.background + share * stats.contrast
            found.append(Ellipsoids.of_pieces(above, image, *np.multiply(c.SEED_RADII, radius)))
        yield image, Ellipsoids.joined(found)


def fit_ellipsoids(guesses: Sequence[tuple[PhysicalImage, Ellipsoids]]) -> RayProfiles:
    """Fit ellipsoids to the edges around them, each on its image, and return the final rays."""
    ends = np.cumsum([len(shapes) for _, shapes in guesses])
    rays = RayProfiles.joined([RayProfiles.cast(*guess) for guess in guesses])
    for _ in range(c.FIT_ROUNDS):
        fitted = rays.fitted(c.FIT_LEVEL)
        rays = RayProfiles.joined(
            [
                RayProfiles.cast(image, fitted[end - len(shapes) : end].centred_on(image))
                for (image, shapes), end in zip(guesses, ends, strict=True)
            ]
        )
    return rays


def _blobs(image: PhysicalImage, radius: float, spacing: Array, stats: FrameStats) -> Ellipsoids:
    """Return a ball on each peak of the Laplacian of Gaussian that noise cannot explain."""
    smooth = image.smoothed(c.BLOB_BLUR * radius, c.BLOB_STEP * radius)
    averaged = np.maximum(2 * math.sqrt(math.pi) * smooth.blur / spacing, 1).prod()
    noise = stats.noise / math.sqrt(averaged)
    least = max(c.BLOB_MIN_SNR * noise, c.BLOB_MIN_CONTRAST * stats.contrast)
    volume = smooth.values.reshape(-1, *smooth.values.shape[-2:])
    weights = np.append(0, (c.BLOB_BLUR * radius / smooth.step) ** 2)[-3:]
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
