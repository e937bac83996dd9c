"""What one sample teaches: which candidates around it are right, and how tightly to outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita.candidates import seeds, settle
from cellsieve.engine.agita.ellipsoids import Ellipsoids
from cellsieve.engine.agita.evidence import evidence, wholeness
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.outlines import LEVELS, trace
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.agita.samples import lighting_around
from cellsieve.engine.agita.stages import Descriptors
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.training.cache import cached_per_sample
from cellsieve.engine.training.sample import Sample

# Candidates are sought at these multiples of the sample's radius: its parts, itself, its unions.
_SCALES = np.array([0.5, 0.68, 0.92, 1.25])
_OWN_SCALE = 2
# Seeds further than this from the sample's centre, in its radii, belong to its neighbours.
_NEAR = 1.3
# Above the first overlap (intersection over union) a candidate is the sample; below the second not.
_SAME, _OTHER = 0.65, 0.45
# A wrong candidate is the sample's business if this share of either lies in the other.
_INVOLVED = 0.4
# Size changes smoothly with the level, so a few are enough to interpolate between.
_TRIED_LEVELS = LEVELS[[0, 2, 5, 8, -1]]


@dataclass(frozen=True, eq=False)
class Lesson:
    """The candidates that a run would weigh at a sample, the sample's own being first.

    Attributes
    ----------
    right
        Which of them are the sample. The others are its parts, or its unions with neighbours.
    level
        The outline level that gives the sample's own size.
    """

    evidence: Descriptors
    right: Mask
    level: float


@cached_per_sample
def lesson(sample: Sample) -> Lesson:
    """Search a sample's crop as a run would, and mark what is found."""
    grid, lighting = Grid.of(sample.crop, sample.spacing), lighting_around(sample)
    drawn = Ellipsoids.of_mask(sample.mask, grid.step)
    radii = drawn.radii * _SCALES
    guesses = [
        (level, found[drawn.depth(found.centres) < _NEAR])
        for level, found in seeds(grid, radii, lighting)
    ]
    # Whatever the search finds, the sample is tried as it was drawn, and as a ball.
    itself = Ellipsoids.joined([drawn, Ellipsoids.balls(drawn.centres, radii[_OWN_SCALE])])
    rays = settle([(guesses[_OWN_SCALE][0], itself), *guesses])
    described = evidence(rays, lighting)
    # A loose or tight outline is still the same nucleus, so candidates are compared with its fit.
    alike = _overlap(rays.shapes, rays.shapes[[0]])[0] > (_SAME + _OTHER) / 2
    own = int(np.where(alike, wholeness(described), -np.inf).argmax())
    overlap, involved = _overlap(rays.shapes, rays.shapes[[own]])
    right = overlap > _SAME
    kept = np.flatnonzero(right | (overlap < _OTHER) & (involved > _INVOLVED))
    kept = np.append(own, kept[kept != own])
    return Lesson(
        {name: values[kept] for name, values in described.items()},
        right[kept],
        _level(grid, rays[[own]], sample.size),
    )


def _level(grid: Grid, rays: Rays, size: float) -> float:
    """Return the level at which one candidate's outline has a given size."""
    traced = trace(grid, rays[[0] * len(_TRIED_LEVELS)], _TRIED_LEVELS)
    sizes = [np.count_nonzero(outline.mask) * grid.step.prod() for outline, _ in traced]
    return float(np.exp(np.interp(size, np.maximum.accumulate(sizes), np.log(_TRIED_LEVELS))))


def own_evidence(samples: Sequence[Sample]) -> Descriptors:
    """Return the evidence of each sample's own candidate."""
    taught = [lesson(sample).evidence for sample in samples]
    return {name: np.array([each[name][0] for each in taught]) for name in taught[0]}


def _overlap(shapes: Ellipsoids, one: Ellipsoids) -> tuple[Array, Array]:
    """Return each shape's intersection with `one` over their union, and over the smaller."""
    sizes, size = shapes.radii**shapes.ndim, one.radii**one.ndim
    common = np.where(
        sizes < size, shapes.share_inside(one) * sizes, one.share_inside(shapes) * size
    )
    return common / (sizes + size - common), common / np.minimum(sizes, size)
