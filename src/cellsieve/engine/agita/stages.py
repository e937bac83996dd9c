"""The five stages that either preset fills in, and the pipeline that runs them on a frame."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from cellsieve.engine.agita.lighting import lighting_of
from cellsieve.engine.agita.samples import lighting_around
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.predictions import Segmentation, prediction_table
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, painted

# Nuclei that seem larger or smaller by less than this factor are just other nuclei.
_SAME_PIXEL = 1.4

Candidates = TypeVar("Candidates")
Descriptors = dict[str, Array]


class Nucleus(NamedTuple):
    """A found object, its probability of each class, and the belief that it is a nucleus at all."""

    outline: Outline
    probabilities: Array
    belief: float = 1.0


class Stages(Protocol[Candidates]):
    """A preset, fitted to a model."""

    def propose(self, frame: Frame) -> Candidates:
        """Find everything that may be a nucleus; candidates overlap freely."""

    def describe(self, candidates: Candidates, frame: Frame) -> Descriptors:
        """Measure each candidate."""

    def score(self, candidates: Candidates, descriptors: Descriptors, frame: Frame) -> Array:
        """Judge each candidate against the samples."""

    def select(self, candidates: Candidates, scores: Array) -> Array:
        """Return the indices of the best candidates that do not overlap."""

    def outline(
        self, candidates: Candidates, scores: Array, chosen: Array, frame: Frame
    ) -> list[Nucleus]:
        """Turn the chosen candidates into disjoint, connected objects."""


class AgitaSegmenter:
    """Runs a preset's stages on frames."""

    def __init__(self, stages: Stages[Any], settings: AgitaSettings, model: Model) -> None:
        self._stages, self._settings = stages, settings
        self._names = [kind.name for kind in model.classes]
        self._unit = model.accepted[0].unit
        self._spacing = np.median([sample.spacing for sample in model.accepted], axis=0)
        self._grain = np.median([lighting_around(sample).grain for sample in model.accepted])

    def calibrate(self, stack: Stack) -> dict[str, float]:
        """Where only one of model and image is calibrated, work out how their pixels compare."""
        geometry = stack.geometry
        self._require_axes(len(geometry.frame_shape))
        if geometry.unit == self._unit:
            return {}
        times = np.unique(np.linspace(0, geometry.frame_count - 1, 5).astype(int))
        grains = [lighting_of(self._zoomed(stack.frame(int(t)), 1)).grain for t in times]
        zoom = float(self._grain / np.median(grains))
        return {"zoom": 1.0 if 1 / _SAME_PIXEL < zoom < _SAME_PIXEL else zoom}

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        """Propose, describe, score, select and outline."""
        self._require_axes(frame.ndim)
        if frame.unit != self._unit:
            frame = self._zoomed(frame, learnt.get("zoom", 1.0))
        stages = self._stages
        candidates = stages.propose(frame)
        scores = stages.score(candidates, stages.describe(candidates, frame), frame)
        nuclei = stages.outline(candidates, scores, stages.select(candidates, scores), frame)
        labels = painted(frame.shape, (nucleus.outline for nucleus in nuclei))
        return Segmentation(labels, self._predictions(nuclei))

    def _predictions(self, nuclei: list[Nucleus]) -> pd.DataFrame:
        votes = np.reshape([nucleus.probabilities for nucleus in nuclei], (-1, len(self._names)))
        beliefs = np.array([nucleus.belief for nucleus in nuclei])
        return prediction_table(votes, beliefs, self._names, self._settings.doubtful_below)

    def _zoomed(self, frame: Frame, zoom: float) -> Frame:
        """Give a frame the samples' voxel, `zoom` times as large."""
        return replace(frame, spacing=tuple(self._spacing * zoom), unit=self._unit)

    def _require_axes(self, ndim: int) -> None:
        if ndim != len(self._spacing):
            raise InputError(
                f"the model was trained on {len(self._spacing)}D images and this one is {ndim}D: "
                f"check its axes, or train a model on {ndim}D images"
            )
