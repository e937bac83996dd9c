"""MAMLE as `engine.pipeline.Method` asks for it, with its stages and its shape model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import UNCLASSIFIED
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle import default
from cellsieve.engine.mamle.calibrate import calibrate, planes, trial_images
from cellsieve.engine.mamle.classify import brightness, cell_descriptors, training_table
from cellsieve.engine.mamle.declaration import MAMLE
from cellsieve.engine.mamle.denoise import denoised
from cellsieve.engine.mamle.examples import examples_of
from cellsieve.engine.mamle.filters import noise_level
from cellsieve.engine.mamle.found import Found
from cellsieve.engine.mamle.lesson import Lesson
from cellsieve.engine.mamle.optics import NARROWEST
from cellsieve.engine.mamle.sampler import ClickSampler
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.predictions import Segmentation, prediction_table
from cellsieve.engine.training.forest import Forest, cross_validate
from cellsieve.engine.training.model import Model


class MamleSegmenter:
    """The settings, and what a model teaches: its shape, its clicks and its classes."""

    def __init__(self, settings: MamleSettings, model: Model | None) -> None:
        model = model or Model(settings=settings)
        self._settings, self._shape = settings, model.shape or {}
        examples = examples_of(model)
        self._lesson = Lesson(examples)
        self._names = [kind.name for kind in model.classes] or [UNCLASSIFIED]
        self._forest = None
        if len(self._names) > 1 and model.accepted:
            accepted = [example for example in examples if example.accepted]
            self._forest = Forest(*training_table(accepted, self._names), len(self._names))

    def calibrate(self, stack: Stack) -> dict[str, float]:
        """Settle the ``cell_width`` and ``polarity``; nothing if no frame tried shows a cell."""
        return calibrate(trial_images(stack), self._settings, self._lesson)

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        """Find the cells of a frame, slice by slice."""
        slices, tables, count = [], [], 0
        for image in planes(frame):
            known = learnt or calibrate([image], self._settings, self._lesson)
            labels, confidence = self.find(image, known)[:2]
            tables.append(self._predictions(image, labels, confidence, known))
            slices.append(np.add(labels, count, out=labels, where=labels > 0) if count else labels)
            count += len(confidence)
        labels = np.stack(slices) if frame.ndim == 3 else slices[0]
        return Segmentation(labels, pd.concat(tables, ignore_index=True))

    def find(self, image: Array, learnt: Mapping[str, float]) -> Found:
        """Denoise a 2D image and take it through the preset's stages."""
        if not learnt or min(image.shape) < NARROWEST:
            return Found(np.zeros(image.shape, np.uint32), np.empty(0), {}, dict)
        settings = self._settings
        # Measured first: what a denoiser leaves of pure noise must not pass for cells.
        known = {**learnt, "noise": noise_level(image)}
        clean = denoised(image, settings)
        if settings.preset == "paper":
            from cellsieve.engine.mamle.paper import preset

            found = preset.find_cells(clean, settings, known, self._shape)
        else:
            found = default.find_cells(clean, settings, self._shape | known, self._lesson)
        first = {} if clean is image else {"denoised": clean}
        return found._replace(stages=lambda: first | found.stages())

    def _predictions(
        self, image: Array, labels: Array, confidence: Array, known: Mapping[str, float]
    ) -> pd.DataFrame:
        votes = np.full((len(confidence), len(self._names)), 1 / len(self._names))
        if self._forest is not None and len(confidence):
            known = {**known, "brightness": brightness(image)}
            votes = self._forest.probabilities(cell_descriptors(image, labels, known))
        return prediction_table(votes, confidence, self._names, self._settings.doubtful_below)


def segmenter(settings: MamleSettings, model: Model | None) -> MamleSegmenter:
    return MamleSegmenter(settings, model)


def sampler(frame: Frame, model: Model) -> ClickSampler:
    assert model.settings.method == "mamle"
    return ClickSampler(frame, model.settings, Lesson(examples_of(model)), model.shape or {})


def confusion(model: Model) -> pd.DataFrame:
    """Cross-validate: counts of samples by true class (rows) and predicted class."""
    names: list[str | None] = [kind.name for kind in model.classes]
    names += [None] * (len(model.accepted) < len(model.samples))
    table = training_table(examples_of(model), names)
    return cross_validate(Forest, *table, [name or MAMLE.rejection for name in names])


def stages(
    frame: Frame, settings: MamleSettings, model: Model | None, learnt: Mapping[str, float]
) -> dict[str, Array]:
    """Return a frame's intermediate images by name, in order, each of the frame's shape.

    Float arrays are images; integer and bool arrays are labels. A 3D frame gives only the
    stages that all its slices reach.
    """
    method, slices = MamleSegmenter(settings, model), []
    for image in planes(frame):
        found = method.find(image, learnt)
        slices.append(found.stages() | {"cells": found.labels})
    names = [name for name in slices[0] if all(name in pictures for pictures in slices)]
    return {name: np.reshape([s[name] for s in slices], frame.shape) for name in names}


def learn_shape(stack: Stack, settings: MamleSettings) -> Model:
    """Return a model that holds the shape of this image's cells, for use on other images."""
    method = MamleSegmenter(settings, None)
    learnt = method.calibrate(stack)
    for image in trial_images(stack):
        found = method.find(image, learnt)
        if len(found.confidence):
            return Model(settings=settings, shape=found.shape)
    raise InputError(f"{stack.name} shows no cells to learn a shape from")
