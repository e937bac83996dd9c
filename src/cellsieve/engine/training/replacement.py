"""When a new sample or box takes the place of older ones, in the Train dock and in corrections."""

from collections.abc import Iterable

import numpy as np

from cellsieve.engine.data.arrays import Box, Mask
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample

# Intersection over union above which a rejection is of an accepted object itself. An outline
# that merges it with a neighbour of its own size reaches 0.5, and with one of half its size 0.67.
SAME_OBJECT = 0.7


def with_replacement(samples: Iterable[Sample], added: Iterable[Sample]) -> tuple[Sample, ...]:
    """Append each of `added`, and drop the earlier samples that it replaces."""
    kept = list(samples)
    for new in added:
        kept = [*(old for old in kept if not _replaces(new, old)), new]
    return tuple(kept)


def with_boxes(model: Model, added: Iterable[FinishedBox]) -> Model:
    """Append each of `added`, in place of what it overlaps in the same image and frame.

    An earlier box gives up only the overlap, so that a box drawn beside it costs no work.
    """
    samples, boxes = list(model.samples), list(model.boxes)
    for new in added:
        samples = [sample for sample in samples if not _covers(new, sample)]
        boxes = [*(rest for old in boxes if (rest := _remainder(old, new))), new]
    return model.model_copy(update={"samples": tuple(samples), "boxes": tuple(boxes)})


def same_place(one: FinishedBox, other: FinishedBox) -> bool:
    """Return whether two boxes are versions of one rectangle."""
    return (one.image, one.t, one.bounds) == (other.image, other.t, other.bounds)


def _covers(box: FinishedBox, sample: Sample) -> bool:
    if (box.image, box.t, len(box.frame_origin)) != (sample.image, sample.t, len(sample.point)):
        return False
    return bool(_judged_by(box, sample.outline.box)[sample.mask].mean() > 0.5)


def _remainder(old: FinishedBox, new: FinishedBox) -> FinishedBox | None:
    if (old.image, old.t, len(old.frame_origin)) != (new.image, new.t, len(new.frame_origin)):
        return old
    if same_place(old, new):
        return None
    area = _judged_by(new, old.frame_crop).reshape(old.labels.shape)
    return old.without(set(np.unique(old.labels[area]).tolist()), area) if area.any() else old


def _judged_by(box: FinishedBox, crop: Box) -> Mask:
    """Return which voxels of a crop of the same frame `box` judges."""
    return Outline(box.frame_crop, box.frame_labels >= 0).seen_in(crop)


def _replaces(new: Sample, old: Sample) -> bool:
    if (new.image, new.t, len(new.point)) != (old.image, old.t, len(old.point)):
        return False
    if old.class_name is None:
        # A wrong outline of a real object stays wrong when the right one is accepted.
        return _overlap(new, old) == 1
    if new.class_name is None:
        # Rejecting an outline that merges two objects says nothing against either of them.
        return _overlap(new, old) > SAME_OBJECT
    # Objects do not overlap, so an outline replaces every object that was clicked inside it.
    return _contains(new, old.point) or _overlap(new, old) > SAME_OBJECT


def _contains(sample: Sample, point: tuple[int, ...]) -> bool:
    at = np.subtract(point, sample.origin)
    return bool(((at >= 0) & (at < sample.mask.shape)).all() and sample.mask[*at])


def _overlap(one: Sample, other: Sample) -> float:
    """Return the intersection over union of two outlines in one frame."""
    common = np.count_nonzero(one.mask & other.outline.seen_in(one.outline.box))
    return float(common / (np.count_nonzero(one.mask) + np.count_nonzero(other.mask) - common))
