"""MAMLE fitted to a model, or to none: either preset on each slice, then the classes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.mamle import preset
from cellsieve.engine.mamle.calibration.stack import calibrate, planes, trial_images
from cellsieve.engine.mamle.constants import NARROWEST
from cellsieve.engine.mamle.outline import outside
from cellsieve.engine.mamle.paper import preset as paper
from cellsieve.engine.mamle.preprocess.denoise import denoised
from cellsieve.engine.mamle.preset import Parameters
from cellsieve.engine.mamle.regions import cell_widths, edge_distance
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.mamle.shape import ShapePrior
from cellsieve.engine.mamle.teach.classify import CellClassifier
from cellsieve.engine.mamle.teach.teaching import Teaching, teach
from cellsieve.engine.pipeline import run_stages
from cellsieve.engine.predictions import RUNNER_UP_LAYERS, Segmentation, prediction_table
from cellsieve.engine.tiles import Objects
from cellsieve.engine.training.model import Model


@dataclass(frozen=True, eq=False)
class MamleSegmenter:
    """The settings, and what a model teaches of finding cells and of telling their classes."""

    settings: MamleSettings
    teaching: Teaching
    classifier: CellClassifier

    @classmethod
    def fit(cls, settings: MamleSettings, model: Model) -> "MamleSegmenter":
        return cls(settings, teach(model, settings.division), CellClassifier.fit(model))

    def calibrate(self, stack: Stack) -> dict[str, float]:
        """Settle the width and shape of the cells; nothing if no frame tried shows one."""
        return self._calibrated(trial_images(stack))

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        """Find the cells of a frame, slice by slice."""
        return self._layers(frame, learnt, lambda image, known: [self.find(image, known)])[0]

    def tiling(self, frame: Frame, learnt: Mapping[str, float]) -> None:
        """Ask for whole frames: cells can be of any length, so the preset joins its own tiles."""

    def alternatives(self, frame: Frame, learnt: Mapping[str, float]) -> list[Segmentation]:
        """Return the objects of a frame to be tracked, then each set of runners-up."""
        return self._layers(frame, learnt, self._find_alternatives)

    def classify(self, frame: Frame, labels: Labels, learnt: Mapping[str, float]) -> Array:
        """Classify given cells. One that spans slices is judged in them all, each by its area."""
        votes = np.zeros((int(labels.max()), len(self.classifier.names)))
        images = planes(frame)
        for image, given in zip(images, labels.reshape(images.shape), strict=True):
            present, areas = np.unique(given[given > 0], return_counts=True)
            if len(present):
                own = np.searchsorted(present, given, side="right").astype(np.int32)
                width = float(np.median(cell_widths(own, edge_distance(own))[1:]))
                found = self.classifier.probabilities(image, own, {"cell_width": width, **learnt})
                votes[present - 1] += found * areas[:, None]
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def find(self, image: Array, learnt: Mapping[str, float]) -> Objects:
        """Take a 2D image through the preset's stages."""
        if not _usable(image, learnt):
            return Objects(np.zeros(image.shape, np.uint32), np.empty(0))
        if self.settings.preset == "paper":
            return self._published(image, learnt).objects
        return preset.find_cells(*self._cleaned(image, learnt))

    def pictures(self, image: Array, learnt: Mapping[str, float]) -> dict[str, Array]:
        """Return what the stages make of a 2D image, by name and in order."""
        if not _usable(image, learnt):
            return {"cells": self.find(image, learnt).labels}
        if self.settings.preset == "paper":
            return paper.pictures(self._published(image, learnt))
        clean, given = self._cleaned(image, learnt)
        first = {} if clean is image else {"denoised": clean}
        cells = {"cells": self.find(image, learnt).labels}
        return first | preset.pictures(clean, given) | cells

    def shape(self, image: Array, learnt: Mapping[str, float]) -> dict[str, float]:
        """Return a 2D image's shape model, as a model stores it; nothing if it has no cells."""
        if self.settings.preset == "default":
            return ShapePrior.from_entries(learnt).entries() if "area" in learnt else {}
        shape = _usable(image, learnt) and self._published(image, learnt).candidates.shape
        return shape.entries(learnt["cell_width"]) if shape else {}

    def _find_alternatives(self, image: Array, learnt: Mapping[str, float]) -> list[Objects]:
        if not _usable(image, learnt):
            return [self.find(image, learnt) for _ in range(1 + RUNNER_UP_LAYERS)]
        return preset.find_alternatives(*self._cleaned(image, learnt))

    def _layers(
        self,
        frame: Frame,
        learnt: Mapping[str, float],
        find: Callable[[Array, Mapping[str, float]], list[Objects]],
    ) -> list[Segmentation]:
        """Classify the sets of cells that `find` gives for each slice, and stack the slices."""
        slices = []
        for z, image in enumerate(planes(frame)):
            # A stack that showed no cells where it was tried may have some elsewhere.
            known = learnt or self._calibrated([image])
            layers = find(image, known)
            if frame.blank is not None:
                layers = [outside(c, frame.blank.reshape(-1, *image.shape)[z]) for c in layers]
            slices.append([self._classified(image, cells, known) for cells in layers])
        return (
            [_stacked(layer) for layer in zip(*slices, strict=True)]
            if frame.ndim == 3
            else slices[0]
        )

    def _classified(
        self, image: Array, cells: Objects, learnt: Mapping[str, float]
    ) -> Segmentation:
        votes = self.classifier.probabilities(image, cells.labels, learnt)
        names, doubt = self.classifier.names, self.settings.doubtful_below
        return Segmentation(cells.labels, prediction_table(votes, cells.confidence, names, doubt))

    def _calibrated(self, images: Iterable[Array]) -> dict[str, float]:
        width = self.settings.cell_width or self.teaching.cell_width
        learnt = calibrate(images, width, self.teaching.pixels.model)
        return (
            paper.parameters(self.settings, learnt) if self.settings.preset == "paper" else learnt
        )

    def _cleaned(self, image: Array, learnt: Mapping[str, float]) -> tuple[Array, Parameters]:
        clean = denoised(image, self.settings)
        return clean, self.teaching.parameters(clean, learnt)

    def _published(self, image: Array, learnt: Mapping[str, float]) -> paper.Outputs:
        return run_stages(paper.stages(self.settings, learnt, self.teaching.shape), image)


def _stacked(slices: Sequence[Segmentation]) -> Segmentation:
    labels, count = np.stack([part.labels for part in slices]), 0
    for plane, part in zip(labels, slices, strict=True):
        np.add(plane, count, out=plane, where=plane > 0)
        count += len(part.predictions)
    return Segmentation(labels, pd.concat([part.predictions for part in slices], ignore_index=True))


def _usable(image: Array, learnt: Mapping[str, float]) -> bool:
    return bool(learnt) and min(image.shape) >= NARROWEST
