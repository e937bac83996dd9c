"""Learn from the samples' appearance how to classify outlined nuclei."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import radius_of
from cellsieve.engine.agita.geometry.image import PhysicalImage
from cellsieve.engine.agita.outline.appearance import appearances
from cellsieve.engine.agita.preprocess import PreparedFrame
from cellsieve.engine.agita.teach.classifier import PhaseClassifier
from cellsieve.engine.agita.teach.samples import class_numbers, stored_stats
from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.training.cache import cached_per_sample
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample


@dataclass(frozen=True, eq=False)
class LearntClasses:
    """The model's classes and, as one more, its rejections.

    Attributes
    ----------
    has_samples
        For each class, whether it has any.
    classifier
        None if only one class has.
    typical_radius
        Sets the scales at which texture is measured.
    """

    has_samples: Mask
    classifier: PhaseClassifier | None
    typical_radius: float

    @classmethod
    def learn(cls, model: Model) -> "LearntClasses":
        has_samples = np.isin(range(len(model.classes) + 1), class_numbers(model))
        classifier = None
        if has_samples.sum() > 1:
            classifier = PhaseClassifier(*training_table(model), len(has_samples))
        return cls(has_samples, classifier, _typical_radius(model))

    def probabilities(self, frame: PreparedFrame, outlines: Sequence[Outline]) -> Array:
        """Return each object's probability of each class and, last, of being no nucleus."""
        if self.classifier is None or not outlines:
            return np.tile(self.has_samples.astype(float), (len(outlines), 1))
        rows = appearances(frame.image, outlines, frame.stats, self.typical_radius)
        return self.classifier.probabilities(rows)


def training_table(model: Model) -> tuple[Array, Array]:
    """Return each sample's appearance and class number."""
    radius = _typical_radius(model)
    return np.array([_appearance(s, radius) for s in model.samples]), class_numbers(model)


def _typical_radius(model: Model) -> float:
    """Return the samples' median radius, rounded so that a new sample seldom changes it."""
    radius = np.median([radius_of(sample.size, sample.mask.ndim) for sample in model.accepted])
    steps = c.RADIUS_STEPS_PER_OCTAVE
    return float(2 ** (np.round(steps * np.log2(radius)) / steps))


@cached_per_sample
def _appearance(sample: Sample, typical_radius: float) -> Array:
    image = PhysicalImage.of(sample.crop, sample.spacing, sample.origin)
    outline = Outline(tuple(slice(0, size) for size in sample.mask.shape), sample.mask)
    return np.asarray(appearances(image, [outline], stored_stats(sample), typical_radius)[0])
