"""Samples read again as scenes, so that a stored model outlives any change of descriptors."""

from functools import cached_property

import cv2
import numpy as np

from cellsieve.engine.arrays import Array, Mask
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.optics import OPTICS
from cellsieve.engine.mamle.outlines import draw_outlines
from cellsieve.engine.mamle.scene import Scene
from cellsieve.engine.mamle.settings import MamleSettings, Modality
from cellsieve.engine.mamle.width import NARROWEST
from cellsieve.engine.training.sample import Sample


class Example:
    """A sample's crop and outline in 2D.

    Attributes
    ----------
    width
        The outline's own width, in the image's pixels.
    """

    def __init__(self, sample: Sample, modality: Modality) -> None:
        self.sample, self._modality = sample, modality
        self.accepted = sample.class_name is not None
        crop, mask = (array.reshape(-1, *array.shape[-2:]) for array in (sample.crop, sample.mask))
        plane = mask.sum(axis=(1, 2)).argmax()
        self.crop: Array = crop[plane]
        self.mask: Mask = mask[plane]
        self.width = max(2 * float(filters.depth(np.pad(self.mask, 1)).max()), NARROWEST)
        self.known = {"cell_width": self.width, **sample.context}
        self.known.setdefault("polarity", OPTICS[modality].sign or self.polarity)

    @cached_property
    def polarity(self) -> float:
        """1 if the object is brighter than its rim, or else -1."""
        rim = filters.morphed(self.mask, cv2.MORPH_DILATE, filters.square(self.width / 2))
        rim &= ~self.mask
        return -1.0 if rim.any() and self.crop[rim].mean() > self.crop[self.mask].mean() else 1.0

    @cached_property
    def scene(self) -> Scene:
        """The crop's candidates, judged by the survey of the frame that it came from."""
        return Scene(self.crop, MamleSettings(modality=self._modality), self.known)

    @cached_property
    def overlaps(self) -> Array:
        """Each candidate's overlap with the outline, over their union."""
        scene = self.scene
        drawn = draw_outlines(scene.fragments, scene.maps.contrast, scene.optics, self.mask.shape)
        count = len(scene.graph.sums) + 1
        inside = scene.candidates.total(np.bincount(drawn[self.mask], minlength=count)[1:])
        areas = scene.candidates.total(np.bincount(drawn.ravel(), minlength=count)[1:])
        return np.asarray(inside / (areas + self.mask.sum() - inside))
