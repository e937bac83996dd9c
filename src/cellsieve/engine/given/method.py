"""Given labels as `engine.pipeline.Method` loads them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.given.declaration import GIVEN_LABEL
from cellsieve.engine.given.objects import numbered_objects
from cellsieve.engine.given.settings import MeasureSettings
from cellsieve.engine.given.stack import LabelledFrame
from cellsieve.engine.methods import method_of
from cellsieve.engine.pipeline import Segmenter
from cellsieve.engine.predictions import Segmentation, prediction_table
from cellsieve.engine.training.model import Model


@dataclass(frozen=True, eq=False)
class GivenSegmenter:
    """A `pipeline.Segmenter` that takes each frame's objects from its labels.

    Attributes
    ----------
    classifier
        The model's own method, where it has several classes to choose from.
    """

    class_names: tuple[str, ...]
    classifier: Segmenter | None = None

    def calibrate(self, stack: Stack) -> dict[str, float]:
        return self.classifier.calibrate(stack) if self.classifier else {}

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        assert isinstance(frame, LabelledFrame)
        labels, values = numbered_objects(frame.values)
        votes = self.classify(frame, labels, learnt)
        sure = np.ones(len(values))
        table = prediction_table(votes, sure, self.class_names, MeasureSettings.doubtful_below)
        return Segmentation(labels, table.assign(**{GIVEN_LABEL: values}))

    def tiling(self, frame: Frame, learnt: Mapping[str, float]) -> None:
        """Ask for whole frames, since given objects can be of any size."""

    def alternatives(self, frame: Frame, learnt: Mapping[str, float]) -> list[Segmentation]:
        return [self.segment(frame, learnt)]

    def classify(self, frame: Frame, labels: Labels, learnt: Mapping[str, float]) -> Array:
        if self.classifier is None or not labels.any():
            return np.ones((int(labels.max()), len(self.class_names)))
        return self.classifier.classify(frame, labels, learnt)


def segmenter(settings: MeasureSettings, model: Model | None) -> GivenSegmenter:
    """Prepare to classify given objects with a model of either method, or with none."""
    names = tuple(kind.name for kind in model.classes) if model else ()
    if model is None or len(names) < 2:
        return GivenSegmenter(names or (UNCLASSIFIED,))
    if not model.object_count:
        raise InputError("the model has no example of its classes: add some, or leave it out")
    return GivenSegmenter(names, method_of(model.settings).segmenter(model.settings, model))
