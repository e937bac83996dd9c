"""What either preset provides, and the segmenter that runs one on frames."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import radius_of
from cellsieve.engine.agita.geometry.tracing import largest_filled
from cellsieve.engine.agita.magnification import require_agreement
from cellsieve.engine.agita.preprocess import frame_stats, preprocess
from cellsieve.engine.agita.runners_up import runners_up
from cellsieve.engine.agita.settings import AgitaSettings
from cellsieve.engine.agita.teach.classes import LearntClasses
from cellsieve.engine.agita.teach.sizes import SizeRanges
from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.geometry import Unit
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.masks import outlines
from cellsieve.engine.errors import InputError
from cellsieve.engine.pipeline import Stages, Tiling, run_stages
from cellsieve.engine.predictions import Segmentation, prediction_table
from cellsieve.engine.training.forest import Classifier
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, painted


class Nucleus(NamedTuple):
    """A found object.

    Attributes
    ----------
    probabilities
        That of each class.
    objectness
        The probability that the outline is right.
    evidence
        What `objectness` was computed from, by name, so that it can be fitted again.
    score
        That of its candidate.
    """

    outline: Outline
    probabilities: Array
    objectness: float
    evidence: Mapping[str, float] | None = None
    score: float = 0.0


def within_picture(nuclei: Sequence[Nucleus], frame: Frame) -> Sequence[Nucleus]:
    """Cut nuclei back to the picture, and drop those that lie mostly in its blank parts."""
    unseen = frame.blank
    if unseen is None:
        return nuclei
    if frame.ndim == 3:  # A nucleus runs on through a blank between two slices that show it.
        unseen = np.logical_and.accumulate(unseen) | np.logical_and.accumulate(unseen[::-1])[::-1]
    kept = []
    for nucleus in nuclei:
        box, whole = nucleus.outline.box, nucleus.outline.mask
        seen = whole & ~unseen[box]
        if 2 * seen.sum() > whole.sum():
            kept.append(nucleus._replace(outline=Outline(box, largest_filled(seen, free=False))))
    return kept


AgitaStages: TypeAlias = Stages[Frame, Any, Any, Any, tuple[Nucleus, ...]]


class AgitaPreset(NamedTuple):
    """A way to learn from a model.

    Attributes
    ----------
    fit
        Returns the stages, ready to run.
    training_table, classifier
        The samples' features and class numbers, and what is fitted to them. They serve to
        cross-validate the classes.
    """

    fit: Callable[[AgitaSettings, Model], AgitaStages]
    training_table: Callable[[Model], tuple[Array, Array]]
    classifier: Callable[[Array, Array, int], Classifier]


@dataclass(frozen=True, eq=False)
class AgitaSegmenter:
    """A `pipeline.Segmenter` for nuclei.

    Attributes
    ----------
    samples
        The model that it was fitted to, with its boxes turned into samples.
    unit, spacing, object_width
        Those of the samples' frames; the last two are medians.
    sizes
        Set the size of tiles. None for the paper preset, whose thresholds span the whole frame.
    """

    stages: AgitaStages
    samples: Model
    class_names: tuple[str, ...]
    doubtful_below: float
    unit: Unit
    spacing: Array
    object_width: float
    sizes: SizeRanges | None

    def calibrate(self, stack: Stack) -> dict[str, float]:
        """Where only one of model and image is calibrated, work out how their pixels compare."""
        geometry = stack.geometry
        self._require_axes(len(geometry.frame_shape))
        if geometry.unit == self.unit:
            require_agreement(stack, self.spacing, self.object_width, lambda f: self.segment(f, {}))
            return {}
        present = np.array(geometry.present_frames)
        times = np.unique(present[np.linspace(0, len(present) - 1, c.ZOOM_FRAMES).astype(int)])
        widths = [frame_stats(self._zoomed(stack.frame(int(t)), 1)).object_width for t in times]
        zoom = float(self.object_width / np.median(widths))
        return {"zoom": 1.0 if 1 / c.ZOOM_TOLERANCE < zoom < c.ZOOM_TOLERANCE else zoom}

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        """Find and classify a frame's nuclei."""
        frame = self._like_samples(frame, learnt)
        return self._painted(run_stages(self.stages, frame).objects, frame)

    def tiling(self, frame: Frame, learnt: Mapping[str, float]) -> Tiling | None:
        """Bound the voxels of a tile, and the number of the smallest nuclei that it could hold."""
        if self.sizes is None:
            return None
        frame = self._like_samples(frame, learnt)
        spacing, ranges = frame.spacing, self.sizes.ranges(frame.progress)
        smallest, largest = np.nanmin(ranges), radius_of(np.nanmax(ranges), frame.ndim)
        voxels = min(c.TILE_VOXELS, c.TILE_NUCLEI * smallest / np.prod(spacing))
        if np.prod(frame.shape, dtype=float) <= min(c.TILE_VOXELS, c.FEWEST_TILES * voxels):
            return None
        halo = np.ceil(c.TILE_HALO * largest / spacing).astype(int)
        return Tiling(voxels, halo, asdict(frame_stats(frame)))

    def alternatives(self, frame: Frame, learnt: Mapping[str, float]) -> list[Segmentation]:
        """Return the objects of a frame to be tracked, then each set of runners-up."""
        frame = self._like_samples(frame, learnt)
        found = run_stages(self.stages, frame)
        return [
            self._painted(each, frame) for each in (found.objects, *runners_up(self.stages, found))
        ]

    def _painted(self, nuclei: Sequence[Nucleus], frame: Frame) -> Segmentation:
        nuclei = within_picture(nuclei, frame)
        labels = painted(frame.shape, (nucleus.outline for nucleus in nuclei))
        votes = np.reshape([n.probabilities for n in nuclei], (-1, len(self.class_names)))
        objectness = np.array([nucleus.objectness for nucleus in nuclei])
        table = prediction_table(votes, objectness, self.class_names, self.doubtful_below)
        return Segmentation(labels, table)

    def classify(self, frame: Frame, labels: Labels, learnt: Mapping[str, float]) -> Array:
        """Classify given nuclei by their appearance, with either preset. None is rejected."""
        given = [outline for _, outline in outlines(labels, np.arange(1, labels.max() + 1))]
        prepared = preprocess(self._like_samples(frame, learnt))
        votes = self._classes.probabilities(prepared, given)[:, :-1]
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    @cached_property
    def _classes(self) -> LearntClasses:
        return LearntClasses.learn(self.samples)

    def _like_samples(self, frame: Frame, learnt: Mapping[str, float]) -> Frame:
        self._require_axes(frame.ndim)
        return frame if frame.unit == self.unit else self._zoomed(frame, learnt.get("zoom", 1.0))

    def _zoomed(self, frame: Frame, zoom: float) -> Frame:
        """Give a frame the samples' voxel size, times `zoom`."""
        return frame.with_faults(
            frame.all_faults(), spacing=tuple(self.spacing * zoom), unit=self.unit
        )

    def _require_axes(self, ndim: int) -> None:
        if ndim != len(self.spacing):
            raise InputError(
                f"the model was trained on {len(self.spacing)}D images and this one is {ndim}D: "
                f"check its axes, or train a model on {ndim}D images"
            )
