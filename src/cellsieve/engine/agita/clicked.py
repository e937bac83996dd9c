"""The default's way from a click to outlines, with no size typed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita.candidates import at_scale, scales, settle
from cellsieve.engine.agita.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.evidence import evidence, wholeness
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import Lighting, lighting_of
from cellsieve.engine.agita.outlines import LEVELS, USUAL_LEVEL, solid, trace
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.classes import SizeRange
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample

# The radii, in pixels, that a click is tried at when no size is asked for.
_SMALLEST, _LARGEST = 2.5, 110
# When one is, the search starts from this share of its radius, for the outline may be loose.
_TIGHTEST = 0.55
# In radii: how far from the click pixels are read, and how far apart they may be.
_REACH, _THINNING = 3.0, 1 / 8
# Log odds against a candidate: per squared depth of the click, for people click near the middle;
# per e-fold that it is dimmer than the frame's objects, or under `_FEW_PIXELS` in radius, for
# specks of chromatin look whole too; and per e-fold of size, for so does a cluster of nuclei.
_OFF_CENTRE, _DIM, _SPECK, _CLUSTER = 11.0, 5.0, 8.0, 0.35
_FEW_PIXELS = 6
# Log odds against a radius: per squared e-fold from the size asked for, and per e-fold from the
# nearest sample's, which must stay weak enough for a nucleus of a new size to win.
_ASKED, _UNLIKE = 12.0, 3.0
# A candidate needs this many times the noise left at its scale, and this share of the frame's
# brightness, to be anything at all.
_LEAST_SIGNIFICANCE, _FAINTEST = 2.4, 0.01
# A click may miss its nucleus, but only to this many radii from the centre.
_FURTHEST = 1.5
# In case the scale is wrong, the best rivals with these multiples of the radius are offered too.
_RIVALS = (0.3, 0.7), (1.3, 2.0)


@dataclass(frozen=True, eq=False)
class Ladder(Proposal):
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
    level: float = USUAL_LEVEL,
) -> Ladder | None:
    """Outline the likeliest ellipsoid around a click, at every level.

    The likeliest outline is the one whose size is nearest to `sizes`, or else the one at
    `level`. Without `sizes`, nuclei as large as one of `samples` are preferred.
    """
    grid, lighting = Grid.of(frame.image, frame.spacing), lighting_of(frame)
    at = grid.step * point
    asked = None if sizes is None else radius_of(np.array(sizes), frame.ndim)
    rays = _candidates(grid, at, asked)
    radii, odds = rays.shapes.radii, _odds(rays, grid, at, lighting)
    if asked is not None:
        odds -= _ASKED * np.log(radii / radii.clip(*asked)) ** 2
    elif samples:
        known = radius_of(np.array([sample.size for sample in samples]), frame.ndim)
        odds -= _UNLIKE * np.abs(np.log(radii[:, None] / known)).min(axis=1)
    odds[~_stand_out(rays, grid, at, lighting)] = -np.inf
    best = int(odds.argmax())
    if odds[best] == -np.inf:
        return None

    rung = int(np.abs(np.log(LEVELS / level)).argmin())
    ratios = np.where(np.isfinite(odds), radii / radii[best], 0)
    bands = [(ratios > low) & (ratios < high) for low, high in _RIVALS]
    rivals = [int(np.where(band, odds, -np.inf).argmax()) for band in bands if band.any()]
    levels = np.append(LEVELS, [LEVELS[rung]] * len(rivals))
    traced = trace(grid, rays[[best] * len(LEVELS) + rivals], levels)
    outlines = [Outline(outline.box, solid(outline.mask)) for outline, _ in traced]
    found = np.array([np.count_nonzero(outline.mask) for outline in outlines]) * grid.step.prod()
    own = found[: len(LEVELS)]
    if sizes is not None:
        rung = int(np.abs(np.log(own / found[rung].clip(*sizes))).argmin())
    # Of outlines with one size, the likeliest is kept, or else the first.
    beyond = np.flatnonzero((found < own.min()) | (found > own.max()))
    order = np.hstack([rung, np.arange(len(LEVELS)), beyond])
    kept = order[np.unique(found[order], return_index=True)[1]].tolist()
    return Ladder(tuple(outlines[index] for index in kept), kept.index(rung), levels[kept])


def _candidates(grid: Grid, at: Array, asked: Array | None) -> Rays:
    """Grow a ball from the click at each scale, twice over, as the click may be off centre."""
    if asked is None:
        widest = min(max(grid.values.shape[-2:]) / 2, _LARGEST)
        radii = scales(_SMALLEST, widest) * grid.step[-1]
    else:
        radii = scales(_TIGHTEST * asked[0], asked[1])
    grids = [at_scale(grid.crop(grid.box(at, _REACH * r)).thinned(_THINNING * r), r) for r in radii]
    once = settle([(g, Ellipsoids.balls(at[None], r)) for g, r in zip(grids, radii, strict=True)])
    twice = settle([(near, once.shapes[[index]]) for index, near in enumerate(grids)])
    return Rays.joined([once, twice])


def _odds(rays: Rays, grid: Grid, at: Array, lighting: Lighting) -> Array:
    """Return log odds that each candidate is what was clicked, from the image alone."""
    described = evidence(rays, lighting)
    return np.asarray(
        wholeness(described)
        - _OFF_CENTRE * rays.shapes.depth(at) ** 2
        + _DIM * np.minimum(described["brightness"], 0)
        + _SPECK * np.minimum(described["size"] - math.log(_FEW_PIXELS * grid.step[-1]), 0)
        - _CLUSTER * rays.shapes.ndim * described["size"]
    )


def _stand_out(rays: Rays, grid: Grid, at: Array, lighting: Lighting) -> Mask:
    """Tell which candidates reach the click, and are more than noise."""
    # Edges are read through a blur about half a radius wide.
    averaged = (rays.shapes.radii[:, None] / 2 / grid.step).clip(1, 0.5 / _THINNING).prod(axis=1)
    least = np.maximum(
        _LEAST_SIGNIFICANCE * lighting.noise / np.sqrt(averaged), _FAINTEST * lighting.bright
    )
    return np.asarray((rays.inside - rays.outside > least) & (rays.shapes.depth(at) < _FURTHEST))
