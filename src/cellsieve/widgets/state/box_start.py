"""The objects that a box starts with: what the method found, and what the user outlined before."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Box, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.predictions import Segmentation
from cellsieve.engine.training.finished_box import NOT_JUDGED, FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.replacement import SAME_OBJECT

# A found object with less than this share of itself in the box is left out, and is not judged.
LEAST_INSIDE = 0.1


class BoxStart(NamedTuple):
    """A box before its first edit.

    Attributes
    ----------
    labels
        The whole frame, with the objects that reach into `bounds` numbered from 1.
    unjudged
        The voxels of `bounds` that must not become background.
    """

    bounds: Box
    labels: Array
    class_names: list[str]
    unjudged: Mask


def new_box(frame: Frame, bounds: Box, model: Model, found: Segmentation | None) -> BoxStart:
    """Start from `found`, except where the model holds the user's own word."""
    labels, names = _outlined(frame, model)
    unjudged = np.zeros(labels[bounds].shape, bool)
    if found is not None:
        sizes = np.bincount(found.labels.ravel())
        wanted = np.bincount(found.labels[labels >= 0], minlength=len(sizes)) < sizes / 2
        wanted[0] = False
        for sample in model.samples:
            if sample.class_name is None and sample.lies_in(frame.name, frame.t, frame.shape):
                under = found.labels[sample.voxels(frame.shape)]
                common = np.bincount(under, minlength=len(sizes))
                wanted &= common <= SAME_OBJECT * (sizes + len(under) - common)
        inside = np.bincount(found.labels[bounds].ravel(), minlength=len(sizes))
        grazed = wanted & (inside < LEAST_INSIDE * sizes)
        unjudged, wanted = grazed[found.labels[bounds]], wanted & ~grazed
        added = wanted[found.labels] & (labels < 0)
        labels[added] = found.labels[added] + len(names)
        names += found.predictions["class"].tolist()
    kept = np.unique(labels[bounds][labels[bounds] > 0])
    # The last entry is the one that `NOT_JUDGED` indexes.
    numbers = np.zeros(len(names) + 2, np.uint32)
    numbers[kept] = np.arange(len(kept)) + 1
    return BoxStart(bounds, numbers[labels], [names[n - 1] for n in kept.tolist()], unjudged)


def reopened_box(frame: Frame, box: FinishedBox) -> BoxStart:
    """Start from a stored box, exactly as it was left."""
    labels = np.full(frame.shape, NOT_JUDGED, np.int32)
    labels[box.frame_crop] = box.frame_labels
    unjudged = labels[box.bounds] < 0
    return BoxStart(box.bounds, labels.clip(0).astype(np.uint32), list(box.class_names), unjudged)


def _outlined(frame: Frame, model: Model) -> tuple[Array, list[str]]:
    """Return the frame as the model's boxes and accepted samples label it, and their classes."""
    labels, names = np.full(frame.shape, NOT_JUDGED, np.int32), list[str]()
    for box in model.boxes:
        if box.lies_in(frame.name, frame.t, frame.shape):
            own = box.frame_labels
            labels[box.frame_crop][own >= 0] = np.where(own, own + len(names), 0)[own >= 0]
            names += box.class_names
    for sample in model.samples:
        if sample.class_name is not None and sample.lies_in(frame.name, frame.t, frame.shape):
            if (replaced := labels[sample.point]) > 0:
                labels[labels == replaced] = 0
            names.append(sample.class_name)
            labels[sample.voxels(frame.shape)] = len(names)
    return labels, names
