"""Propose: seeds at several scales, each fitted with an ellipsoid."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeAlias

import cv2
import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, in_batches, radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import numbered_pieces
from cellsieve.engine.agita.preprocess import FrameStats, PreparedFrame
from cellsieve.engine.agita.score.size_prior import SizePrior
from cellsieve.engine.compiled import compiled
from cellsieve.engine.data.arrays import Array

_SQUARE = np.ones((3, 3), np.uint8)
# First guesses at nuclei, each lot with the image on which it is to be fitted.
Guesses: TypeAlias = Sequence[tuple[PhysicalImage, Ellipsoids]]


def propose(frame: PreparedFrame, *, size: SizePrior) -> RayProfiles:
    """Return the candidates at every scale at which the frame may hold nuclei."""
    radii = scales(*size.searched_radii(frame.progress))
    return with_halves(seeds(frame.image, radii, frame.stats), radii[0])


def scales(smallest: float, largest: float) -> Array:
    """Return radii from `smallest` to about `largest`."""
    count = max(round(math.log(largest / smallest, c.SCALE_STEP)), 0) + 1
    return np.asarray(smallest * c.SCALE_STEP ** np.arange(count))


def smoothed_for_edges(image: PhysicalImage, radius: float) -> PhysicalImage:
    """Smooth and coarsen an image for reading the edges of nuclei of this radius."""
    return image.smoothed(c.EDGE_BLUR * radius, c.EDGE_STEP * radius)


def seeds(image: PhysicalImage, radii: Array, stats: FrameStats) -> Guesses:
    """Return the image at each scale, and first guesses at its nuclei.

    Blobs find round nuclei, at any brightness. Thresholded pieces find the plates and long
    or bent nuclei that a ball cannot grow into. Their cores find a dim nucleus between bright ones,
    which is no blob; those at the finest scale would be too narrow for a nucleus.
    """
    images = list(accumulate(radii, smoothed_for_edges, initial=image))[1:]
    levels = [stats.background + share * stats.contrast for share in c.SEED_THRESHOLDS]
    pieces = Ellipsoids.joined([_pieces(images[0], level, radii[0]) for level in levels])
    pieces = pieces[pieces.radii < c.LARGEST_PIECE * radii[-1]]
    places, guesses = np.maximum(np.searchsorted(radii, pieces.radii) - 1, 0), []
    for place, (smooth, radius) in enumerate(zip(images, radii, strict=True)):
        found = [_blobs(smooth, radius, image.step, stats), pieces[places == place]]
        found += [_cores(smooth, level, radius) for level in levels if place]
        guesses.append((smooth, Ellipsoids.joined(found)))
    return guesses


def with_halves(guesses: Guesses, smallest: float) -> RayProfiles:
    """Fit ellipsoids, and add the halves of those that may be two nuclei of radius `smallest`.

    With no valley between two nuclei, every fit that starts in one of them grows over both.
    """
    lots = np.repeat(np.arange(len(guesses)), [len(found) for _, found in guesses])
    images = np.array([image for image, _ in guesses])[lots]
    shapes = Ellipsoids.joined([found for _, found in guesses])
    wholes, halves = [], []
    for batch in in_batches(len(shapes)):
        rays = fit_ellipsoids(images[batch], shapes[batch])
        distinct = _distinct(rays.shapes, lots[batch])
        wholes.append(rays[distinct])
        # This copy takes the cached arrays with it, which are large.
        halves.append(_halves(images[batch][distinct], replace(wholes[-1]), smallest))
    return RayProfiles.joined(wholes + halves)


def fit_ellipsoids(images: Array, shapes: Ellipsoids, seams: Array | None = None) -> RayProfiles:
    """Fit ellipsoids to the edges around them, each on its image, and return the final rays."""
    seams = np.zeros_like(shapes.centres) if seams is None else seams
    for _ in range(c.FIT_ROUNDS):
        shapes = replace(RayProfiles.cast(images, shapes), seams=seams).fitted()
    return replace(RayProfiles.cast(images, shapes), seams=seams)


def _halves(images: Array, wholes: RayProfiles, smallest: float) -> RayProfiles:
    """Part candidates at their necks or, if they are only long, across their middles."""
    shapes, neck = wholes.shapes, wholes.neck
    _, lengths, ways = np.linalg.svd(shapes.axes)
    pinched = neck.waist + c.NECK_VALLEY * neck.valley > c.MIN_NECK
    wanted = pinched | (lengths[:, 0] > c.PAIR_ELONGATION * lengths[:, 1])
    wanted &= shapes.radii > c.PAIR_RADIUS * smallest
    wanted &= (wholes.fit_edges[2] > 0).mean(axis=1) > c.PAIR_EDGES
    parents = np.repeat(np.flatnonzero(wanted), 2)
    if not len(parents):
        return wholes[parents]
    seams = np.where(pinched[:, None], neck.normal, ways[:, 0])[parents]
    seams[::2] *= -1
    halves = fit_ellipsoids(images[parents], shapes[parents].halves(seams), seams)
    return replace(halves, necks=np.column_stack([neck.waist, neck.valley])[parents])


def _distinct(shapes: Ellipsoids, lots: Array) -> Array:
    """Return the indices of the shapes, less most copies: several seeds settle on one nucleus."""
    sizes = np.rint(np.log(shapes.radii[:, None]) / c.COPY_DISTANCE)
    places = np.rint(shapes.centres / (c.COPY_DISTANCE * np.exp(sizes * c.COPY_DISTANCE)))
    keys = np.column_stack([lots, sizes, places]).tolist()
    return np.sort([*{tuple(keys[n]): n for n in reversed(range(len(keys)))}.values()]).astype(int)


def _pieces(image: PhysicalImage, level: float, radius: float) -> Ellipsoids:
    """Return the connected pieces above a level, less those far smaller than `radius`."""
    pieces = Ellipsoids.of_labels(numbered_pieces(image.values > level)[0], image)
    speck = float(radius_of(c.FEWEST_SEED_VOXELS * image.step.prod(), pieces.ndim))
    smallest = min(max(c.SLIVER_SEED * radius, speck), radius)
    room = np.minimum(pieces.centres - image.origin, image.end - pieces.centres)
    plausible = (pieces.radii > c.PLATE_SEED * radius) | (room < pieces.reach).any(axis=1)
    return pieces[plausible & (pieces.radii > smallest)]


def _cores(image: PhysicalImage, level: float, radius: float) -> Ellipsoids:
    """Return a ball wherever a disc of about this radius is the largest that fits above a level."""
    smallest, largest = np.multiply(c.CORE_RADII, radius / image.step[-1]).tolist()
    planes = (image.volume > level).view(np.uint8)
    depths = np.zeros((len(planes) + 2, *planes.shape[1:]), np.float32)
    peaks = np.zeros(planes.shape, bool)
    for z in np.flatnonzero(planes.any(axis=(1, 2))).tolist():
        # The blur turns a level ridge into one peak.
        depth = cv2.GaussianBlur(cv2.distanceTransform(planes[z], cv2.DIST_L2, 5), (3, 3), 0)
        depths[z + 1], peaks[z] = depth, (depth > smallest) & (depth == cv2.dilate(depth, _SQUARE))
    z, y, x = voxels = np.array(np.unravel_index(np.flatnonzero(peaks), peaks.shape))
    before, deep, after = (depths[z + step, y, x] for step in range(3))
    kept = (before < deep) & (deep >= after) & (deep < largest)
    centres = image.origin + voxels.T[kept, -len(image.step) :] * image.step
    return Ellipsoids.balls(centres, deep[kept] * image.step[-1])


def _blobs(image: PhysicalImage, radius: float, spacing: Array, stats: FrameStats) -> Ellipsoids:
    """Return a ball on each peak of the Laplacian of Gaussian that noise cannot explain."""
    smooth = image.smoothed(c.BLOB_BLUR * radius, c.BLOB_STEP * radius)
    averaged = np.maximum(2 * math.sqrt(math.pi) * smooth.blur / spacing, 1).prod()
    noise = stats.noise / math.sqrt(averaged)
    least = max(c.BLOB_MIN_SNR * noise, c.BLOB_MIN_CONTRAST * stats.contrast)
    volume = smooth.volume
    weights = np.append(0, (c.BLOB_BLUR * radius / smooth.step) ** 2)[-3:]
    response = np.zeros(np.add(volume.shape, 2), np.float32)
    peaks = np.zeros(volume.shape, bool)
    _mark_peaks(volume, weights, least, response, peaks)
    indices = np.transpose(np.unravel_index(np.flatnonzero(peaks), smooth.values.shape))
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
