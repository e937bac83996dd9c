"""MAMLE as the rest of the package sees it."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from cellsieve.engine.arrays import Array
from cellsieve.engine.classes import UNCLASSIFIED
from cellsieve.engine.frame import Frame
from cellsieve.engine.mamle.filters import curvatures, noise_level, otsu, smooth, square, thinned
from cellsieve.engine.mamle.settings import MamleSettings
from cellsieve.engine.methods import Segmentation
from cellsieve.engine.stack import Stack
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, Proposal
from cellsieve.engine.training.sample import Sample


def stages(
    frame: Frame, settings: MamleSettings, model: Model | None, learnt: Mapping[str, float]
) -> dict[str, Array]:
    """Return the intermediate images of a 2D frame by name."""
    from skimage import measure, segmentation

    width = learnt["cell_width"]
    signal = -frame.image if settings.modality == "phase" else frame.image
    smoothed = smooth(signal, 0.1 * width)
    contrast = cv2.morphologyEx(smoothed, cv2.MORPH_TOPHAT, square(2.5 * width))
    valley, ridge = curvatures(signal, 0.15 * width)
    mask = contrast > max(0.8 * otsu(thinned(contrast)), 2 * noise_level(signal))
    cores = measure.label(mask & (ridge > 2 * valley) & (valley < 0.03 * contrast), connectivity=1)
    cores[np.bincount(cores.ravel())[cores] < 0.15 * width**2] = 0
    cells = segmentation.watershed(-smoothed, cores, mask=mask)
    return {
        "contrast": contrast,
        "foreground": mask,
        "cells": segmentation.relabel_sequential(cells)[0].astype(np.uint32),
    }


@dataclass(frozen=True)
class Segmenter:
    """MAMLE with its settings and what the clicks taught."""

    settings: MamleSettings
    model: Model | None

    def calibrate(self, stack: Stack) -> dict[str, float]:
        return {"cell_width": self.settings.cell_width or 10.0}

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        labels, count = np.zeros(frame.shape, np.uint32), 0
        planes = [frame] if frame.ndim == 2 else map(frame.plane, range(frame.shape[0]))
        for plane, out in zip(planes, labels.reshape(-1, *frame.shape[-2:]), strict=True):
            cells = stages(plane, self.settings, self.model, learnt)["cells"]
            out[:] = np.where(cells > 0, cells + count, 0)
            count += int(cells.max())
        name = self.model.classes[0].name if self.model and self.model.classes else UNCLASSIFIED
        verdicts = {"class": name, "confidence": np.ones(count), "doubtful": False}
        return Segmentation(labels, pd.DataFrame(verdicts))


class Sampler:
    """Outlines for clicks on one frame."""

    def __init__(self, frame: Frame, model: Model) -> None:
        self.frame = frame
        self.labels = Segmenter(model.settings, model).segment(frame, {"cell_width": 10.0}).labels

    def propose(
        self, point: tuple[int, ...], class_name: str | None = None, size: float | None = None
    ) -> Proposal | None:
        if not self.labels[point]:
            return None
        mask = self.labels == self.labels[point]
        box = tuple(slice(int(axis.min()), int(axis.max()) + 1) for axis in np.nonzero(mask))
        return Proposal((Outline(box, mask[box]),), 0)

    def sample(self, outline: Outline, point: tuple[int, ...], class_name: str | None) -> Sample:
        frame = self.frame
        return Sample(
            class_name=class_name,
            image=frame.name,
            t=frame.t,
            point=point,
            progress=frame.progress,
            spacing=frame.spacing,
            unit=frame.unit,
            origin=tuple(side.start for side in outline.box),
            crop=frame.image[outline.box],
            mask=outline.mask,
        )


sampler = Sampler
segmenter = Segmenter


def confusion(model: Model) -> pd.DataFrame:
    """Count the samples by class."""
    names = pd.Series([sample.class_name for sample in model.samples])
    return pd.crosstab(names, names)


def learn_shape(stack: Stack, settings: MamleSettings) -> Model:
    """Return a model that holds the shape of this image's cells."""
    return Model(settings=settings, shape=Segmenter(settings, None).calibrate(stack))
