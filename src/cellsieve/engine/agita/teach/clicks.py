"""The outlines that the default preset proposes for a click."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import describe
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import largest_filled, trace
from cellsieve.engine.agita.preprocess import FrameStats, frame_stats
from cellsieve.engine.agita.propose import fit_ellipsoids, scales, smoothed_for_edges
from cellsieve.engine.agita.score import wholeness
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.classes import SizeRange
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample


@dataclass(frozen=True, eq=False)
class LevelProposal(Proposal):
    """A proposal that knows the level of each of its outlines."""

    levels: Array

    def level_of(self, outline: Outline) -> float:
        """Return the level of the outline nearest in size to one that the user settled on."""
        sizes = np.array([np.count_nonzero(offered.mask) for offered in self.outlines])
        return float(self.levels[abs(sizes - np.count_nonzero(outline.mask)).argmin()])


def fitted_outlines(
    frame: Frame,
    point: tuple[int, ...],
    samples: Sequence[Sample],
    sizes: SizeRange | None = None,
    level: float = c.DEFAULT_LEVEL,
) -> LevelProposal | None:
    """Outline the likeliest ellipsoid around a click, at every level.

    The likeliest outline is the one whose size is nearest to `sizes`, or else the one at
    `level`. Without `sizes`, nuclei as large as one of `samples` are preferred.
    """
    image, stats = PhysicalImage.of(frame.image, frame.spacing), frame_stats(frame)
    at = image.step * point
    asked = None if sizes is None else radius_of(np.array(sizes), frame.ndim)
    rays = _candidates(image, at, asked)
    radii, odds = rays.shapes.radii, _odds(rays, image, at, stats)
    if asked is not None:
        odds -= c.GIVEN_SIZE_PENALTY * np.log(radii / radii.clip(*asked)) ** 2
    elif samples:
        known = radius_of(np.array([sample.size for sample in samples]), frame.ndim)
        odds -= c.NEW_SIZE_PENALTY * np.abs(np.log(radii[:, None] / known)).min(axis=1)
    odds[~_stand_out(rays, image, at, stats)] = -np.inf
    best = int(odds.argmax())
    if odds[best] == -np.inf:
        return None

    offered = np.array(c.OUTLINE_LEVELS)
    likeliest = int(np.abs(np.log(offered / level)).argmin())
    ratios = np.where(np.isfinite(odds), radii / radii[best], 0)
    bands = [(ratios > low) & (ratios < high) for low, high in c.ALTERNATIVE_RADII]
    other_scales = [int(np.where(band, odds, -np.inf).argmax()) for band in bands if band.any()]
    levels = np.append(offered, [offered[likeliest]] * len(other_scales))
    traced = trace(image, rays[[best] * len(offered) + other_scales], levels)
    outlines = [Outline(outline.box, largest_filled(outline.mask)) for outline, _ in traced]
    found = np.array([np.count_nonzero(outline.mask) for outline in outlines]) * image.step.prod()
    own = found[: len(offered)]
    if sizes is not None:
        likeliest = int(np.abs(np.log(own / found[likeliest].clip(*sizes))).argmin())
    # Of outlines with one size, the likeliest is kept, or else the first.
    beyond = np.flatnonzero((found < own.min()) | (found > own.max()))
    order = np.hstack([likeliest, np.arange(len(offered)), beyond])
    kept = order[np.unique(found[order], return_index=True)[1]].tolist()
    return LevelProposal(
        tuple(outlines[index] for index in kept), kept.index(likeliest), levels[kept]
    )


def _candidates(image: PhysicalImage, at: Array, asked: Array | None) -> RayProfiles:
    """Fit a ball at the click at each scale, then refit it, as the click may be off centre."""
    if asked is None:
        smallest, largest = c.CLICK_RADII
        widest = min(max(image.values.shape[-2:]) / 2, largest)
        radii = scales(smallest, widest) * image.step[-1]
    else:
        radii = scales(c.CLICK_TIGHTEST * asked[0], asked[1])
    crops = [image.crop(image.box(at, c.CLICK_REACH * r)).thinned(c.CLICK_STEP * r) for r in radii]
    images = [smoothed_for_edges(crop, r) for crop, r in zip(crops, radii, strict=True)]
    balls = [Ellipsoids.balls(at[None], radius) for radius in radii]
    once = fit_ellipsoids(list(zip(images, balls, strict=True)))
    twice = fit_ellipsoids([(near, once.shapes[[index]]) for index, near in enumerate(images)])
    return RayProfiles.joined([once, twice])


def _odds(rays: RayProfiles, image: PhysicalImage, at: Array, stats: FrameStats) -> Array:
    """Return log odds that each candidate is what was clicked, from the image alone."""
    features = describe(rays, stats)
    return np.asarray(
        wholeness(features)
        - c.OFF_CENTRE_PENALTY * rays.shapes.distance(at) ** 2
        + c.CLICK_DIM_PENALTY * np.minimum(features.log_brightness, 0)
        + c.SPECK_PENALTY
        * np.minimum(features.log_radius - math.log(c.SPECK_RADIUS * image.step[-1]), 0)
        - c.CLUSTER_PENALTY * rays.shapes.ndim * features.log_radius
    )


def _stand_out(rays: RayProfiles, image: PhysicalImage, at: Array, stats: FrameStats) -> Mask:
    """Tell which candidates reach the click, and are more than noise."""
    # Edges are read through a blur about half a radius wide.
    widths = rays.shapes.radii[:, None] / 2 / image.step
    noise = c.CLICK_MIN_SNR * stats.noise / np.sqrt(widths.clip(1, 0.5 / c.CLICK_STEP).prod(axis=1))
    clear = rays.inside - rays.outside > np.maximum(noise, c.CLICK_MIN_CONTRAST * stats.contrast)
    return np.asarray(clear & (rays.shapes.distance(at) < c.CLICK_MAX_DISTANCE))
