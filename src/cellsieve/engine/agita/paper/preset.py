"""The paper preset: one threshold per nucleus, chosen by a forest on shape alone."""

import math

import numpy as np

from cellsieve.engine.agita.paper.branches import choose
from cellsieve.engine.agita.paper.hierarchy import Hierarchy
from cellsieve.engine.agita.paper.median import grey_levels
from cellsieve.engine.agita.samples import class_numbers
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.sizes import Sizes, within
from cellsieve.engine.agita.stages import Descriptors, Nucleus
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.measure.shape import describe_mask
from cellsieve.engine.training.cache import cached_per_sample
from cellsieve.engine.training.forest import Forest
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample

TREES = 200
# The gate is widened on each side by this many of its own widths over the number of samples:
# hardly at all for the paper's hundred, but enough for a first few to let anything through.
_GATE_MARGIN = 4.0


class PaperStages:
    """Thresholds, shape descriptors, the gate and forest, the branches, and the objects."""

    def __init__(self, settings: AgitaSettings, model: Model) -> None:
        self._filtered, self._sizes = settings.median_filter, Sizes(model)
        shapes, targets = self.training_table(model)
        self._forest = self.classifier(shapes, targets, len(model.classes) + 1)
        shapes = shapes[targets < len(model.classes)]
        width = np.ptp(shapes, axis=0) + (np.abs(shapes).mean(axis=0) + 1e-4) / len(shapes)
        margin = width * _GATE_MARGIN / len(shapes) * 4 ** (2 * settings.sensitivity - 1)
        self._gate = shapes.min(axis=0) - margin, shapes.max(axis=0) + margin
        self._forbidden = np.array(
            [[b.name in a.may_not_contain for b in model.classes] for a in model.classes]
        )

    @staticmethod
    def training_table(model: Model) -> tuple[Array, Array]:
        """Return each sample's shape descriptors and class number."""
        return np.array([_shape(sample) for sample in model.samples]), class_numbers(model)

    @staticmethod
    def classifier(features: Array, targets: Array, class_count: int) -> Forest:
        return Forest(features, targets, class_count, trees=TREES, bagged=True)

    def propose(self, frame: Frame) -> Hierarchy:
        ranges = self._sizes.ranges(frame.progress)
        smallest, largest = np.nanmin(ranges), np.nanmax(ranges)
        size = math.sqrt(smallest * largest) if self._filtered else None
        voxel = math.prod(frame.spacing)
        levels = grey_levels(frame.image, frame.spacing, size)
        return Hierarchy.of(levels, smallest / voxel, largest / voxel)

    def describe(self, candidates: Hierarchy, frame: Frame) -> Descriptors:
        return candidates.descriptors(frame.spacing)

    def score(self, candidates: Hierarchy, descriptors: Descriptors, frame: Frame) -> Array:
        """Return class probabilities; all 0 where the gate or a rejection rules an object out."""
        shapes, (low, high) = np.column_stack(list(descriptors.values())), self._gate
        passed = np.flatnonzero(((shapes >= low) & (shapes <= high)).all(axis=1))
        votes = self._forest.probabilities(shapes[passed])
        sizes = candidates.counts[passed] * math.prod(frame.spacing)
        allowed = np.pad(within(sizes, self._sizes.ranges(frame.progress)), ((0, 0), (0, 1)))
        valid = allowed[np.arange(len(votes)), votes.argmax(axis=1)]
        scores = np.zeros((len(candidates), len(self._forbidden)))
        scores[passed[valid]] = votes[valid, :-1]
        return scores

    def select(self, candidates: Hierarchy, scores: Array) -> Array:
        return choose(candidates, scores, self._forbidden)

    def outline(
        self, candidates: Hierarchy, scores: Array, chosen: Array, frame: Frame
    ) -> list[Nucleus]:
        return [
            Nucleus(outline, votes / votes.sum(), votes.sum())
            for outline, votes in zip(candidates.outlines(chosen), scores[chosen], strict=True)
        ]


@cached_per_sample
def _shape(sample: Sample) -> Array:
    return np.array(list(describe_mask(sample.mask, sample.spacing).values()))
