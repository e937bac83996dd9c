"""The outlines that the default preset proposes for a click."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.features import Features, describe, wholeness
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.geometry.rays import RayProfiles
from cellsieve.engine.agita.geometry.tracing import largest_filled, trace
from cellsieve.engine.agita.preprocess import FrameStats, frame_stats
from cellsieve.engine.agita.propose import fit_ellipsoids, scales, smoothed_for_edges
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.classes import SizeRange
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.outline import Outline, Proposal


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
    known: Array,
    sizes: SizeRange | None = None,
    level: float = c.DEFAULT_LEVEL,
) -> LevelProposal | None:
    """Outline the likeliest ellipsoid around a click, at every level.

    The likeliest outline is the one whose size is nearest to `sizes`, or else the one at
    `level`. Without `sizes`, nuclei of one of the `known` sizes are preferred.
    Returns None if no nucleus is there.
    """
    image, stats = PhysicalImage.of(frame.image, frame.spacing), frame_stats(frame)
    at = image.step * point
    asked = None if sizes is None else radius_of(np.array(sizes), frame.ndim)
    rays = _candidates(image, at, asked)
    features, radii, distances = describe(rays, stats), rays.shapes.radii, rays.shapes.distance(at)
    whole = wholeness(features)
    odds = whole - c.OFF_CENTRE_PENALTY * distances**2 - _unlikeliness(features, image, stats)
    plausible = _stand_out(rays, whole, image, at, stats)
    if asked is not None:
        misfit = abs(np.log(radii / radii.clip(*asked)))
        odds -= c.GIVEN_SIZE_PENALTY * misfit**2
    elif len(known):
        misfit = abs(np.log(radii[:, None] / radius_of(known, frame.ndim))).min(axis=1)
        odds -= c.NEW_SIZE_PENALTY * misfit
    else:
        misfit = np.full(len(radii), np.inf)
    plausible &= (misfit < c.FAMILIAR_SIZE) | ~_are_backdrops(rays, image, at, stats)
    odds[~plausible] = -np.inf
    best = int(odds.argmax())
    if odds[best] == -np.inf:
        return None

    offered = np.array(c.OUTLINE_LEVELS)
    likeliest = int(np.abs(np.log(offered / level)).argmin())
    other_scales = _other_scales(radii, odds, whole, best)
    levels = np.append(offered, [offered[likeliest]] * len(other_scales))
    traced = trace(image, rays[[best] * len(offered) + other_scales], levels)
    outlines = [Outline(box, largest_filled(strength > 0)) for box, strength in traced]
    found = np.array([np.count_nonzero(outline.mask) for outline in outlines]) * image.step.prod()
    own = found[: len(offered)]
    if sizes is not None:
        likeliest = int(np.abs(np.log(own / found[likeliest].clip(*sizes))).argmin())
        wanted = found[likeliest].clip(sizes[0] / c.GIVEN_SIZE_SLACK, sizes[1] * c.GIVEN_SIZE_SLACK)
        if wanted != found[likeliest]:
            outlines.append(_resized(outlines[likeliest], wanted, image))
            found = np.append(found, np.count_nonzero(outlines[-1].mask) * image.step.prod())
            levels, likeliest = np.append(levels, levels[likeliest]), len(levels)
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
        widest = max(image.values.shape[-2:]) / 2
        radii = scales(c.CLICK_MIN_RADIUS, widest) * image.step[-1]
    else:
        radii = scales(c.CLICK_TIGHTEST * asked[0], asked[1])
    crops = [image.crop(image.box(at, c.CLICK_REACH * r)).thinned(c.CLICK_STEP * r) for r in radii]
    images = np.array([smoothed_for_edges(crop, r) for crop, r in zip(crops, radii, strict=True)])
    once = fit_ellipsoids(images, Ellipsoids.balls(np.tile(at, (len(radii), 1)), radii))
    twice = fit_ellipsoids(images, once.shapes)
    return RayProfiles.joined([once, twice])


def _unlikeliness(features: Features, image: PhysicalImage, stats: FrameStats) -> Array:
    """Return the odds against dim spots, specks and clusters, which can all look whole."""
    speck = np.clip(
        c.SPECK_WIDTH * stats.object_width, *np.multiply((1, c.SPECK_RADIUS), image.step[-1])
    )
    return np.asarray(
        c.CLUSTER_PENALTY * len(image.step) * features.log_radius
        - c.CLICK_DIM_PENALTY * np.minimum(features.log_brightness, 0)
        - c.SPECK_PENALTY * np.minimum(features.log_radius - math.log(speck), 0)
    )


def _stand_out(
    rays: RayProfiles, whole: Array, image: PhysicalImage, at: Array, stats: FrameStats
) -> Mask:
    """Tell which candidates reach the click, and are more than noise.

    Some ellipsoid can be fitted anywhere, so one around a dark spot must also look like a nucleus.
    """
    # Edges are read through a blur about half a radius wide.
    widths = rays.shapes.radii[:, None] / 2 / image.step
    noise = stats.noise / np.sqrt(widths.clip(1, 0.5 / c.CLICK_STEP).prod(axis=1))
    height = rays.inside - rays.outside
    clear = height > np.maximum(c.CLICK_MIN_SNR * noise, c.CLICK_MIN_CONTRAST * stats.contrast)
    lit = _spot(image, at) - rays.outside > c.CLICK_LIT * np.maximum(height, stats.contrast)
    distance = rays.shapes.distance(at)
    odds = whole - c.DARK_OFF_CENTRE_PENALTY * distance**2
    convincing = (odds > c.DARK_CLICK_MIN_ODDS) & (height > c.DARK_CLICK_MIN_SNR * noise)
    return np.asarray(clear & (lit | convincing) & (distance < c.CLICK_MAX_DISTANCE))


def _are_backdrops(rays: RayProfiles, image: PhysicalImage, at: Array, stats: FrameStats) -> Mask:
    """Tell which candidates are the embryo or tissue that the frame's nuclei lie in.

    Those are far wider than the frame's bright objects, and hold some. A prophase nucleus is so
    too, beside its chromosomes, but it is brighter between them.
    """
    lit = np.clip((_spot(image, at) - stats.background) / (stats.contrast or 1), 0, c.BACKDROP_LIT)
    widest = stats.object_width * (c.BACKDROP_WIDTH + c.BACKDROP_WIDTH_IF_LIT * lit)
    shapes = rays.shapes
    backdrops = 2 * shapes.radii > widest
    for index in np.flatnonzero(backdrops):
        around = image.crop(image.box(shapes.centres[index], shapes.reach[index]))
        brightest = around.thinned(stats.object_width / 2).values.max()
        backdrops[index] = brightest > stats.background + stats.contrast
    return np.asarray(backdrops)


def _spot(image: PhysicalImage, at: Array) -> float:
    """Return the brightness of the clicked pixel and its neighbours in the slice."""
    index = np.rint(at / image.step).astype(int)
    *depth, y, x = index.tolist()
    return float(image.values[*depth, max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].mean())


def _other_scales(radii: Array, odds: Array, whole: Array, best: int) -> list[int]:
    """Return the likeliest candidate at each other scale, in case the best one's is wrong.

    Beyond the neighbouring scales, only those that look like a nucleus are worth offering.
    """
    steps = np.rint(np.log(radii / radii[best]) / math.log(c.ALTERNATIVE_STEP))
    offered = np.isfinite(odds) & (steps != 0) & ((whole > 0) | (abs(steps) == 1))
    bands = (offered & (steps == step) for step in np.unique(steps[offered]))
    return [int(np.where(band, odds, -np.inf).argmax()) for band in bands]


def _resized(outline: Outline, size: float, image: PhysicalImage) -> Outline:
    """Move an outline evenly in or out until it has a size that no level gives."""
    box = image.around(outline.tight.box, radius_of(size, len(image.step)))
    mask = outline.seen_in(box)
    away, deep = (ndimage.distance_transform_edt(side, image.step) for side in (~mask, mask))
    # Of voxels equally far from the edge, the brighter come first.
    order = np.lexsort((-image.values[box].ravel(), (away - deep).ravel()))
    resized = np.zeros(mask.shape, bool)
    resized.flat[order[: max(round(size / image.step.prod()), 1)]] = True
    return Outline(box, largest_filled(resized))
