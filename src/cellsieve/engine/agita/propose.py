"""Propose: seeds at several scales, each fitted with an ellipsoid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import cv2
import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles, in_batches
from cellsieve.engine.agita.preprocess import FrameStats, PreparedFrame
from cellsieve.engine.agita.size_prior import SizePrior
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array, Mask

# First guesses at nuclei, each lot with the image on which it is to be fitted.
Guesses: TypeAlias = Sequence[tuple[PhysicalImage, Ellipsoids]]


def propose(frame: PreparedFrame, *, size: SizePrior) -> RayProfiles:
    """Return the candidates at every scale at which the frame may hold nuclei."""
    radii = scales(*size.searched_radii(frame.progress))
    return with_halves(list(seeds(frame.image, radii, frame.stats)), radii[0])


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

    Blobs find round nuclei, at any brightness. Thresholded pieces find the plates and long
    or bent nuclei that a ball cannot grow into. Their cores find a dim nucleus between bright ones,
    which is no blob.
    """
    spacing = image.step
    for radius in radii:
        image = smoothed_for_edges(image, radius)
        found = [_blobs(image, radius, spacing, stats)]
        for share in c.SEED_THRESHOLDS:
            above = image.values > stats.background + share * stats.contrast
            found.append(_pieces(above, image, radius, finest=radius == radii[0]))
            found.append(_cores(above, image, radius))
        yield image, Ellipsoids.joined(found)


def fit_ellipsoids(guesses: Guesses) -> RayProfiles:
    """Fit ellipsoids to the edges around them, each on its image, and return the final rays."""
    return _refitted(guesses, RayProfiles.joined([RayProfiles.cast(*guess) for guess in guesses]))


def with_halves(guesses: Guesses, smallest: float) -> RayProfiles:
    """Fit ellipsoids, and add the halves of those that may be two nuclei of radius `smallest`.

    With no valley between two nuclei, every fit that starts in one of them grows over both.
    """
    wholes, halves = [], []
    for image, found in guesses:
        for batch in in_batches(len(found)):
            rays = fit_ellipsoids([(image, found[batch])])
            rays = rays[_distinct(rays.shapes)]
            halves.append(_halves(image, rays, smallest))
            wholes.append(replace(rays))  # A copy has none of the cached arrays, which are large.
    return RayProfiles.joined(wholes + halves)


def _halves(image: PhysicalImage, wholes: RayProfiles, smallest: float) -> RayProfiles:
    """Part candidates at their necks or, if they are only long, across their middles."""
    shapes, neck = wholes.shapes, wholes.neck
    _, lengths, ways = np.linalg.svd(shapes.axes)
    pinched = neck.waist + c.NECK_VALLEY * neck.valley > c.MIN_NECK
    wanted = pinched | (lengths[:, 0] > c.PAIR_ELONGATION * lengths[:, 1])
    wanted &= shapes.radii > 2 ** (1 / shapes.ndim) * smallest
    wanted &= (wholes.fit_edges[2] > 0).mean(axis=1) > c.PAIR_EDGES
    parents = np.repeat(np.flatnonzero(wanted), 2)
    if not len(parents):
        return wholes[parents]
    seams = np.where(pinched[:, None], neck.normal, ways[:, 0])[parents]
    seams[::2] *= -1
    guess = image, shapes[parents].halves(seams).centred_on(image)
    necks = np.column_stack([neck.waist, neck.valley])[parents]
    return _refitted([guess], replace(RayProfiles.cast(*guess), seams=seams, necks=necks))


def _distinct(shapes: Ellipsoids) -> Array:
    """Return the indices of the shapes, less most copies: several seeds settle on one nucleus."""
    sizes = np.rint(np.log(shapes.radii[:, None]) / c.COPY_DISTANCE)
    places = np.rint(shapes.centres / (c.COPY_DISTANCE * np.exp(sizes * c.COPY_DISTANCE)))
    return np.sort(np.unique(np.hstack([sizes, places]), axis=0, return_index=True)[1])


def _refitted(guesses: Guesses, rays: RayProfiles) -> RayProfiles:
    ends = np.cumsum([len(shapes) for _, shapes in guesses])
    for _ in range(c.FIT_ROUNDS):
        fitted = rays.fitted()
        again = [
            RayProfiles.cast(image, fitted[end - len(shapes) : end].centred_on(image))
            for (image, shapes), end in zip(guesses, ends, strict=True)
        ]
        rays = replace(RayProfiles.joined(again), seams=rays.seams, necks=rays.necks)
    return rays


def _pieces(above: Mask, image: PhysicalImage, radius: float, finest: bool) -> Ellipsoids:
    """Return the pieces of a mask that suit a scale. The finest also takes the smaller ones."""
    if not finest:
        return Ellipsoids.of_pieces(above, image, *np.multiply(c.SEED_RADII, radius))
    speck = float(radius_of(c.FEWEST_SEED_VOXELS * image.step.prod(), above.ndim))
    smallest = min(max(c.SLIVER_SEED * radius, speck), c.SEED_RADII[0] * radius)
    pieces = Ellipsoids.of_pieces(above, image, smallest, c.SEED_RADII[1] * radius)
    room = np.minimum(pieces.centres - image.origin, image.end - pieces.centres)
    return pieces[(pieces.radii > c.PLATE_SEED * radius) | (room < pieces.reach).any(axis=1)]


def _cores(above: Mask, image: PhysicalImage, radius: float) -> Ellipsoids:
    """Return a ball wherever a disc of about this radius is the largest that fits in a mask."""
    smallest, largest = np.multiply(c.CORE_RADII, radius / image.step[-1])
    planes = above.reshape(-1, *above.shape[-2:]).view(np.uint8)
    depths, peaks = np.zeros(planes.shape, np.float32), np.zeros(planes.shape, bool)
    for k in np.flatnonzero(planes.any(axis=(1, 2))):
        # The blur turns a level ridge into one peak.
        depth = cv2.GaussianBlur(cv2.distanceTransform(planes[k], cv2.DIST_L2, 5), (3, 3), 0)
        depths[k], peaks[k] = (
            depth,
            (depth > smallest) & (depth == cv2.dilate(depth, np.ones((3, 3)))),
        )
    z, y, x = np.unravel_index(np.flatnonzero(peaks), peaks.shape)
    deep = depths[z, y, x]
    before, after = (
        depths[np.maximum(z - 1, 0), y, x],
        depths[np.minimum(z + 1, len(depths) - 1), y, x],
    )
    kept = (deep < largest) & (deep >= after) & ((deep > before) | (z == 0))
    indices = np.column_stack([z, y, x])[kept, -above.ndim :]
    return Ellipsoids.balls(image.origin + indices * image.step, 1).scaled(
        deep[kept] * image.step[-1]
    )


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
