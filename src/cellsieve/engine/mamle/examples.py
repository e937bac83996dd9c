"""Samples read again as scenes, so that a stored model outlives any change of descriptors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.errors import InputError
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.optics import NARROWEST, OPTICS
from cellsieve.engine.mamle.outlines import LOOSENESS, draw_outlines
from cellsieve.engine.mamle.packing import Packing
from cellsieve.engine.mamle.scene import Scene
from cellsieve.engine.mamle.settings import MamleSettings, Modality
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample

# Overlaps over union with a sample's outline.
MATCH = 0.6  # a candidate above this is the same object...
NEARLY = 0.15  # ...if it is also within this of the best one
# The cut evidence at which a cell might count as two, the likeliest first.
PARTINGS = np.array([0.0, -1, 1, -2, 2, -3, 3, -4, 4.5, 6, 8, 11])
REMEMBERED = 1024  # examples: the dock refits after every click, and only one of them is new


class Example:
    """A sample's crop and outline in 2D.

    Attributes
    ----------
    width
        The outline's own width, in the image's pixels.
    known
        The survey of the frame that it came from, with `changes` made.
    """

    def __init__(self, sample: Sample, modality: Modality, changes: Mapping[str, float]) -> None:
        self.sample, self.modality, self._changes = sample, modality, changes
        self.accepted = sample.class_name is not None
        crop, mask = (array.reshape(-1, *array.shape[-2:]) for array in (sample.crop, sample.mask))
        plane = mask.sum(axis=(1, 2)).argmax()
        self.crop: Array = crop[plane]
        self.mask: Mask = mask[plane]
        self.width = max(2 * float(filters.depth(np.pad(self.mask, 1)).max()), NARROWEST)
        self.known = {"cell_width": self.width, **sample.context}
        self.known.setdefault("polarity", OPTICS[modality].sign or self.polarity)
        # A survey holds only for the scale and polarity at which it was made.
        basis = {name: self.known[name] for name in ("cell_width", "polarity")}
        if any(changes.get(name, value) != value for name, value in basis.items()):
            self.known = basis
        self.known |= changes

    def changed(self, changes: Mapping[str, float]) -> "Example":
        """Return the example with some entries of its survey replaced."""
        if all(self.known.get(name) == value for name, value in changes.items()):
            return self
        return _example(_Same(self.sample), self.modality, tuple(changes.items()))

    @cached_property
    def polarity(self) -> float:
        """1 if the object is brighter than its rim, or else -1."""
        rim = filters.morphed(self.mask, cv2.MORPH_DILATE, filters.square(self.width / 2))
        rim &= ~self.mask
        return -1.0 if rim.any() and self.crop[rim].mean() > self.crop[self.mask].mean() else 1.0

    @cached_property
    def scene(self) -> Scene:
        """The crop's candidates, judged as they were in their frame."""
        return Scene(self.crop, MamleSettings(modality=self.modality), self.known)

    @cached_property
    def overlaps(self) -> Array:
        """Each candidate's overlap with the outline, over their union."""
        scene = self.scene
        drawn = draw_outlines(scene.fragments, scene.maps.contrast, scene.optics, self.mask.shape)
        count = len(scene.graph.sums) + 1
        inside = scene.candidates.total(np.bincount(drawn[self.mask], minlength=count)[1:])
        areas = scene.candidates.total(np.bincount(drawn.ravel(), minlength=count)[1:])
        return np.asarray(inside / (areas + self.mask.sum() - inside))

    @cached_property
    def matches(self) -> Mask:
        """The candidates that are this object."""
        return np.asarray(self.overlaps > max(MATCH, self.overlaps.max(initial=0) - NEARLY))

    def chosen(self, gains: Array) -> Array:
        """Return the candidates that these gains would choose."""
        return Packing(self.scene.candidates, gains).chosen()

    @cached_property
    def found(self) -> bool:
        """Whether the object is chosen as things are."""
        return bool(self.matches[self.chosen(self.scene.gains)].any())

    @cached_property
    def found_by_parting(self) -> Mask:
        """Whether it is at each of the `PARTINGS`."""
        trials = ({**self._changes, "parting": float(parting)} for parting in PARTINGS)
        return np.array([Example(self.sample, self.modality, trial).found for trial in trials])

    @cached_property
    def fit_by_looseness(self) -> Array:
        """The best candidate's overlap over union with the outline, at each `LOOSENESS`."""
        fits = np.zeros(len(LOOSENESS))
        for place, looser in enumerate(LOOSENESS):
            if outline := self.scene.outline(int(self.overlaps.argmax()), looser):
                both = np.count_nonzero(self.mask[outline.box] & outline.mask)
                fits[place] = both / (self.mask.sum() + outline.mask.sum() - both)
        return fits


def examples_of(model: Model) -> list[Example]:
    """Return an example for each of a model's samples, once its stored numbers are checked."""
    assert model.settings.method == "mamle"
    stored = [model.shape or {}, *(sample.context for sample in model.samples)]
    for entries in stored:
        if not np.isfinite([*entries.values()]).all() or entries.get("cell_width", 1) <= 0:
            raise InputError("the model is damaged: it holds an impossible measurement")
    return [_example(_Same(sample), model.settings.modality, ()) for sample in model.samples]


@dataclass(frozen=True, eq=False)
class _Same:
    """A sample as a cache key, by identity: its arrays cannot be hashed."""

    sample: Sample

    def __hash__(self) -> int:
        return id(self.sample)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.sample is self.sample


@lru_cache(REMEMBERED)
def _example(key: _Same, modality: Modality, changes: tuple[tuple[str, float], ...]) -> Example:
    return Example(key.sample, modality, dict(changes))
