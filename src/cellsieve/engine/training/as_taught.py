"""What a user taught comes out as taught, in the frames that it was taught on."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import ndimage

from cellsieve.engine.data.arrays import Array, Box, Labels, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.give_way import give_way, remaining_rows
from cellsieve.engine.edit.masks import pieces
from cellsieve.engine.pipeline import Segmenter, Tiling
from cellsieve.engine.predictions import Segmentation
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline, shifted
from cellsieve.engine.training.replacement import SAME_OBJECT
from cellsieve.engine.training.same_pixels import Footprint
from cellsieve.engine.training.sample import Sample


class AsTaught:
    """A `pipeline.Segmenter` that lays a model's own outlines over those of another.

    Parameters
    ----------
    slice_by_slice
        As the method declares it.
    """

    def __init__(self, segmenter: Segmenter, model: Model, slice_by_slice: bool) -> None:
        self._segmenter, self._slice_by_slice = segmenter, slice_by_slice
        # From oldest to newest. A box drops the samples that it covers, so those left are newer.
        examples: list[Sample | FinishedBox] = [*model.boxes, *model.samples]
        self._footprints = [Footprint.of(example) for example in examples]

    def calibrate(self, stack: Stack) -> dict[str, float]:
        return self._segmenter.calibrate(stack)

    def classify(self, frame: Frame, labels: Labels, learnt: Mapping[str, float]) -> Array:
        return self._segmenter.classify(frame, labels, learnt)

    def segment(self, frame: Frame, learnt: Mapping[str, float]) -> Segmentation:
        """Segment a frame, and put right whatever differs from the examples cut from it."""
        return self._put_right([self._segmenter.segment(frame, learnt)], frame)[0]

    def tiling(self, frame: Frame, learnt: Mapping[str, float]) -> Tiling | None:
        """Widen the halo, so that an example lies whole in each window that answers for it."""
        tiling = self._segmenter.tiling(frame, learnt)
        if tiling is None or math.prod(frame.shape) <= tiling.voxels:
            return None
        boxes = [footprint.box for footprint in self._footprints if footprint.is_in_part(frame)]
        sides = [[side.stop - side.start for side in box] for box in boxes]
        return tiling._replace(halo=np.max([tiling.halo.tolist(), *sides], axis=0))

    def _in(self, frame: Frame) -> list[Footprint]:
        moved = (footprint.seen_from(frame) for footprint in self._footprints)
        return [footprint for footprint in moved if footprint.is_in(frame)]

    def alternatives(self, frame: Frame, learnt: Mapping[str, float]) -> list[Segmentation]:
        """Put a frame's objects right, and drop the runners-up that an example speaks against."""
        return self._put_right(self._segmenter.alternatives(frame, learnt), frame)

    def judged(self, frame: Frame) -> Mask | None:
        """Return the voxels of a frame that an example has decided; None if it has no example."""
        here = self._in(frame)
        if not here:
            return None
        judged = np.zeros(frame.shape, bool)
        for footprint in here:
            example = footprint.example
            judged[footprint.box] |= (
                example.mask if isinstance(example, Sample) else example.frame_labels >= 0
            )
        return judged

    def _put_right(self, layers: list[Segmentation], frame: Frame) -> list[Segmentation]:
        here = self._in(frame)
        if not here:
            return layers
        sliced = self._slice_by_slice and frame.ndim == 3
        theirs, names, taken = _taught_objects(here, frame.shape, sliced)

        def remaining(found: Segmentation) -> Segmentation:
            labels = found.labels.copy()
            left = give_way(labels, taken, _like_rejections(labels, here), frame.spacing, sliced)
            rows = remaining_rows(found.predictions, *left)
            return Segmentation(labels, rows.reset_index(drop=True))

        (labels, rows), *runners_up = map(remaining, layers)
        own = np.flatnonzero(theirs > 0)
        labels.put(own, theirs.take(own) + np.uint32(len(rows)))
        parts = [part for part in (rows, _certain_rows(names, rows)) if len(part)] or [rows]
        return [Segmentation(labels, pd.concat(parts, ignore_index=True)), *runners_up]


def _taught_objects(
    footprints: Sequence[Footprint], shape: tuple[int, ...], sliced: bool
) -> tuple[Labels, list[str], Mask]:
    """Return the accepted objects as labels, their classes, and every voxel that was decided.

    Where examples disagree, the newest holds.
    """
    labels, names, taken = np.zeros(shape, np.uint32), [], np.zeros(shape, bool)
    rejected: list[Outline] = []

    def place(box: Box, mask: Mask, name: str) -> None:
        free = mask & ~taken[box]
        if 2 * free.sum() > mask.sum():
            names.append(name)
            # A drawn outline can have stray specks, and a label must be one piece.
            own = Outline(box, free).tight
            box, piece = own.box, pieces(own.mask, sliced)[0]
            labels[box][piece], taken[box][piece] = len(names), True

    for footprint in reversed(footprints):
        example, box = footprint.example, footprint.box
        if isinstance(example, FinishedBox):
            own = example.frame_labels.copy()
            for outline in rejected:
                _drop_rejected(own, box, outline)
            for label, part in enumerate(ndimage.find_objects(np.maximum(own, 0)), 1):
                if part is not None:
                    place(shifted(part, box), own[part] == label, example.class_names[label - 1])
            taken[box] |= own >= 0
        elif example.class_name is None:
            rejected.append(Outline(box, example.mask))
        else:
            place(box, example.mask, example.class_name)
    return labels, names, taken


def _drop_rejected(labels: Labels, box: Box, rejected: Outline) -> None:
    """Make background of a box's object, if the user has since rejected that very outline."""
    under, size = labels[rejected.seen_in(box)], np.count_nonzero(rejected.mask)
    for label, common in zip(*np.unique(under[under > 0], return_counts=True), strict=True):
        if common > SAME_OBJECT * (size + np.count_nonzero(labels == label) - common):
            labels[labels == label] = 0


def _like_rejections(labels: Labels, footprints: Sequence[Footprint]) -> Mask:
    """Return the voxels of the objects that are a rejected outline, found again.

    Two objects in the place of one rejection are not: they are what a rejected merger asks for.
    """
    rejections = [
        Outline(footprint.box, footprint.example.mask)
        for footprint in footprints
        if isinstance(footprint.example, Sample) and footprint.example.class_name is None
    ]
    if not rejections:
        return np.zeros(labels.shape, bool)
    sizes = np.bincount(labels[labels > 0], minlength=1)
    again = np.zeros(len(sizes), bool)
    for rejection in rejections:
        under = labels[rejection.box][rejection.mask]
        found, common = np.unique(under[under > 0], return_counts=True)
        overlaps = common / (len(under) + sizes[found] - common)
        parted = np.count_nonzero(2 * common > sizes[found]) > 1
        again[found[overlaps > (SAME_OBJECT if parted else 0.5)]] = True
    return np.asarray(again[labels])


def _certain_rows(names: list[str], like: pd.DataFrame) -> pd.DataFrame:
    rows = pd.DataFrame({"class": names, "confidence": 1.0, "doubtful": False})
    votes = [str(column) for column in like.columns if str(column).startswith("p_")]
    return rows.assign(**{name: (rows["class"] == name[2:]).astype(float) for name in votes})
