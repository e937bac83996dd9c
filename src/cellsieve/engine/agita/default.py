"""The default preset: ellipsoids at several scales, judged against the samples, then outlined."""

import math

import numpy as np

from cellsieve.engine.agita.appearance import appearances
from cellsieve.engine.agita.candidates import propose, scales
from cellsieve.engine.agita.convention import Convention
from cellsieve.engine.agita.ellipsoids import radius_of
from cellsieve.engine.agita.evidence import evidence
from cellsieve.engine.agita.grid import Grid
from cellsieve.engine.agita.judge import Judge
from cellsieve.engine.agita.lighting import lighting_of
from cellsieve.engine.agita.outlines import share_out, trace
from cellsieve.engine.agita.phases import PhaseClassifier
from cellsieve.engine.agita.rays import Rays
from cellsieve.engine.agita.samples import class_numbers, lighting_around
from cellsieve.engine.agita.select import best_disjoint
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.sizes import Sizes, within
from cellsieve.engine.agita.stages import Descriptors, Nucleus
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.cache import cached_per_sample
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample

# An object is dropped when it is this surely like the rejected ones; short of that it is doubtful.
_REJECTED = 0.8


class DefaultStages:
    """Blobs, their rays, their log odds, the best disjoint set, and its voxels and classes."""

    classifier = PhaseClassifier

    def __init__(self, settings: AgitaSettings, model: Model) -> None:
        self._level, self._sizes = settings.outline_level, Sizes(model)
        self._judge = Judge(model, settings.sensitivity)
        self._convention = Convention(model.accepted)
        self._typical = _typical_radius(model)
        self._taught = np.isin(range(len(model.classes) + 1), class_numbers(model))
        self._classifier = None
        if self._taught.sum() > 1:
            self._classifier = self.classifier(*self.training_table(model), len(self._taught))

    @staticmethod
    def training_table(model: Model) -> tuple[Array, Array]:
        """Return each sample's appearance and class number."""
        typical = _typical_radius(model)
        return np.array([_appearance(s, typical) for s in model.samples]), class_numbers(model)

    def propose(self, frame: Frame) -> Rays:
        radii = scales(*self._judge.searched(frame.progress))
        return propose(Grid.of(frame.image, frame.spacing), radii, lighting_of(frame))

    def describe(self, candidates: Rays, frame: Frame) -> Descriptors:
        return evidence(candidates, lighting_of(frame))

    def score(self, candidates: Rays, descriptors: Descriptors, frame: Frame) -> Array:
        return self._judge.gains(candidates.shapes, descriptors, frame.progress)

    def select(self, candidates: Rays, scores: Array) -> Array:
        return best_disjoint(candidates.shapes, scores)

    def outline(
        self, candidates: Rays, scores: Array, chosen: Array, frame: Frame
    ) -> list[Nucleus]:
        grid, rays = Grid.of(frame.image, frame.spacing), candidates[chosen]
        levels = self._convention.levels(evidence(rays, lighting_of(frame)))
        if self._level is not None:
            levels[:] = self._level
        by_index = share_out(frame.shape, list(trace(grid, rays, levels)))
        outlines, gains = list(by_index.values()), scores[chosen[list(by_index)]]
        votes = self._classify(outlines, grid, frame)
        sizes = np.array([np.count_nonzero(o.mask) for o in outlines]) * math.prod(frame.spacing)
        classes = votes[:, :-1] * within(sizes, self._sizes.typed(frame.progress))
        beliefs = (1 - votes[:, -1]) / (1 + np.exp(-gains))
        return [
            Nucleus(outline, vote / vote.sum(), belief)
            for outline, vote, belief, no in zip(
                outlines, classes, beliefs, votes[:, -1], strict=True
            )
            if vote.any() and no < _REJECTED
        ]

    def _classify(self, outlines: list[Outline], grid: Grid, frame: Frame) -> Array:
        """Return each object's probability of each class and, last, of being no nucleus."""
        if self._classifier is None or not outlines:
            return np.tile(self._taught.astype(float), (len(outlines), 1))
        rows = appearances(grid, outlines, lighting_of(frame), self._typical)
        return self._classifier.probabilities(rows)


def _typical_radius(model: Model) -> float:
    """Return the median radius to a third of an octave, so that a new sample seldom moves it."""
    radius = np.median([radius_of(sample.size, sample.mask.ndim) for sample in model.accepted])
    return float(2 ** (np.round(3 * np.log2(radius)) / 3))


@cached_per_sample
def _appearance(sample: Sample, typical: float) -> Array:
    grid = Grid.of(sample.crop, sample.spacing, sample.origin)
    outline = Outline(tuple(slice(0, size) for size in sample.mask.shape), sample.mask)
    return np.asarray(appearances(grid, [outline], lighting_around(sample), typical)[0])
