"""From a click to outlines, with no size typed."""

import math
from collections.abc import Sequence

import numpy as np

from cellsieve.engine.agita.candidates import at_scale, scales, settle
from cellsieve.engine.agita.convention import Convention
from cellsieve.engine.agita.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.evidence import evidence, wholeness
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.lighting import lighting_of
from cellsieve.engine.agita.outlines import LEVELS, USUAL_LEVEL, solid, trace
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.agita.samples import cut_sample
from cellsieve.engine.agita.sizes import typed_range
from cellsieve.engine.arrays import Array
from cellsieve.engine.classes import SizeRange
from cellsieve.engine.errors import InputError
from cellsieve.engine.frame import Frame
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample

# The radii, in pixels, that a click is tried at when nothing is known.
_SMALLEST, _LARGEST = 2.5, 110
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
# A click finds nothing if its contrast is less than this many times the noise averaged over it.
_LEAST_SIGNIFICANCE = 15.0
# The latest samples set how tight a proposal is: enough to be steady, few enough to be quick.
_RECENT = 8
# A learnt level within this factor of the usual one is ignored. Accepted proposals teach the next
# ones, so the small errors of reading a level back from an outline would otherwise add up.
_HABIT = 1.5
# Beyond the best candidate's outlines lies one of a rival whose radius differs by these factors.
_RIVALS = (0.3, 0.7), (1.3, 2.0)


class ClickSampler:
    """Turns clicks on one frame into samples."""

    def __init__(self, frame: Frame, model: Model) -> None:
        self._frame, self._model = frame, model
        self._grid = Grid.of(frame.image, frame.spacing)
        self._lighting = lighting_of(frame)
        self._alike = [
            s for s in model.accepted if (s.mask.ndim, s.unit) == (frame.ndim, frame.unit)
        ]

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        """Outline the object at `point`; None if nothing is there."""
        frame, settings = self._frame, self._model.settings
        assert settings.method == "agita"
        typed = (
            typed_range(k, frame.progress) for k in self._model.classes if k.name == class_name
        )
        sizes = (size, size) if size else next(typed, None)
        if settings.preset == "default":
            return self._fitted(point, sizes, settings.outline_level)
        if sizes is None:
            # The paper asks for volumes. Without any, the default's outline supplies one.
            if (fitted := self._fitted(point, None, None)) is None:
                return None
            sizes = (self._size(fitted.outline),) * 2
        from cellsieve.engine.agita.paper.clicks import threshold_outlines

        return threshold_outlines(frame, point, sizes, settings.median_filter)

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        """Describe an outline, proposed or drawn, exactly as it is."""
        sample = cut_sample(self._frame, outline, point, class_name)
        require_alike([*self._model.samples[:1], sample])
        return sample

    def _fitted(
        self, point: tuple[int, ...], sizes: SizeRange | None, level: float | None
    ) -> Proposal | None:
        grid, ndim = self._grid, self._frame.ndim
        at, pixel = point * grid.step, grid.step[-2:].max()
        asked = None if sizes is None else radius_of(np.array(sizes), ndim)
        if asked is None:
            widest = min(max(self._frame.shape[-2:]) / 2, _LARGEST)
            radii = scales(_SMALLEST * pixel, widest * pixel)
        else:
            radii = scales(0.55 * asked[0], asked[1])
        rays = self._candidates(at, radii)
        described, found = evidence(rays, self._lighting), rays.shapes.radii
        odds = (
            wholeness(described)
            - _OFF_CENTRE * rays.shapes.depth(at) ** 2
            + _DIM * np.minimum(described["brightness"], 0)
            + _SPECK * np.minimum(np.log(found / pixel / _FEW_PIXELS), 0)
            - _CLUSTER * ndim * np.log(found)
        )
        if asked is not None:
            odds -= _ASKED * np.log(found / found.clip(*asked)) ** 2
        elif self._alike:
            known = radius_of(np.array([sample.size for sample in self._alike]), ndim)
            odds -= _UNLIKE * np.abs(np.log(found[:, None] / known)).min(axis=1)
        best = int(odds.argmax())
        voxels = np.maximum(2 * found[best] / grid.step, 1).prod()
        if (
            rays.contrast[best]
            <= _LEAST_SIGNIFICANCE * self._lighting.noise / math.sqrt(voxels)
            + 2e-4 * rays.inside[best]
            + 1e-29
        ):
            return None

        if level is None and self._alike:
            level = Convention(self._alike[-_RECENT:]).levels(described["brightness"])[best]
            level = None if 1 / _HABIT < level / USUAL_LEVEL < _HABIT else level
        usual = int(np.abs(np.log(LEVELS / (level or USUAL_LEVEL))).argmin())
        ratios = found / found[best]
        rivals = [(ratios > low) & (ratios < high) for low, high in _RIVALS]
        which = [best] * len(LEVELS) + [
            int(np.where(r, odds, -np.inf).argmax()) for r in rivals if r.any()
        ]
        levels = np.append(LEVELS, [LEVELS[usual]] * (len(which) - len(LEVELS)))
        outlines = [Outline(o.box, solid(o.mask)) for o, _ in trace(grid, rays[which], levels)]
        areas = np.array([self._size(outline) for outline in outlines])
        if sizes is not None:
            usual = np.abs(np.log(areas[: len(LEVELS)] / areas[usual].clip(*sizes))).argmin()
        # Of outlines with one size, the likeliest is kept, or else the first.
        order = np.append(usual, np.arange(len(areas)))
        kept = order[np.unique(areas[order], return_index=True)[1]].tolist()
        return Proposal(tuple(outlines[index] for index in kept), kept.index(usual))

    def _candidates(self, at: Array, radii: Array) -> Rays:
        """Grow a ball from the click at each radius, twice over, as the click may be off centre."""
        crops = (self._grid.crop(self._grid.box(at, _REACH * radius)) for radius in radii)
        grids = [at_scale(c.thinned(_THINNING * r), r) for c, r in zip(crops, radii, strict=True)]
        once = settle(
            [(g, Ellipsoids.balls(at[None], r)) for g, r in zip(grids, radii, strict=True)]
        )
        twice = settle([(grid, once.shapes[[index]]) for index, grid in enumerate(grids)])
        return Rays.joined([once, twice])

    def _size(self, outline: Outline) -> float:
        return float(np.count_nonzero(outline.mask) * self._grid.step.prod())


def require_alike(samples: Sequence[Sample]) -> None:
    """Refuse samples whose sizes cannot be compared."""
    if len({sample.mask.ndim for sample in samples}) > 1:
        raise InputError("one model cannot hold samples from both 2D and 3D images")
    if len({sample.unit for sample in samples}) > 1:
        raise InputError(
            "one model cannot hold samples from images with and without a voxel size: "
            "give every image its voxel size"
        )
