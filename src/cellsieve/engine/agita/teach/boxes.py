"""Finished boxes as samples: their objects are accepted, and what else is found is rejected."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.preprocess import frame_stats
from cellsieve.engine.agita.teach.samples import as_context, with_margin
from cellsieve.engine.agita.teach.selection import representatives
from cellsieve.engine.data.arrays import Array, Labels, Mask
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.training.cache import cached_per_box
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.outline import Outline
from cellsieve.engine.training.sample import Sample


class BoxObject(NamedTuple):
    """One object of a box, by its label there."""

    box: FinishedBox
    label: int

    @property
    def class_name(self) -> str:
        return self.box.class_names[self.label - 1]

    @property
    def sample(self) -> Sample:
        sample = _object_sample(self.box, self.label)
        return sample.model_copy(update={"class_name": self.class_name})


class Comparison(NamedTuple):
    """Found objects against a box's own. The first three have a value for each found object.

    Attributes
    ----------
    judged
        It lies mostly where the box says what is there.
    match
        The label of the box's object that it overlaps by more than half their union, or 0.
    plainly_wrong
        It is judged, and is background or a merger. Any other miss may be a real nucleus whose
        outline is merely too tight or loose, and rejecting that would reject its like.
    """

    judged: Mask
    match: Array
    plainly_wrong: Mask

    @classmethod
    def of(cls, box: FinishedBox, found: Labels) -> "Comparison":
        # Rows are found objects. Columns are the unjudged part, the background, and the objects.
        shape, inside = (int(found.max()) + 1, len(box.class_names) + 2), found > 0
        pairs = found[inside].astype(np.int64) * shape[1] + box.labels[inside] + 1
        common = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)[1:]
        sizes, shared = common.sum(axis=1), common[:, 2:]
        true_sizes = np.bincount(box.labels[box.labels > 0])[1:]
        matches = 2 * shared > sizes[:, None] + true_sizes - shared
        match = matches @ np.arange(1, shape[1] - 1)
        judged = (2 * common[:, 0] < sizes) | (match > 0)
        held = (2 * shared > true_sizes).sum(axis=1)
        stray = (held == 0) & (shared.sum(axis=1) < c.STRAY_OVERLAP * sizes)
        return cls(judged, match, judged & (match == 0) & (stray | (held > 1)))


def box_objects(boxes: Sequence[FinishedBox]) -> list[BoxObject]:
    """Return as many of the boxes' objects as are learnt from.

    One that the image's border cuts would teach a wrong size, so it serves only as a last resort.
    """
    objects = [BoxObject(box, n + 1) for box in boxes for n in range(len(box.class_names))]
    whole = [each for each in objects if each.label not in _cut_labels(each.box)]
    shown = {each.class_name for each in whole}
    objects = whole + [each for each in objects if each.class_name not in shown]
    places = representatives([each.class_name for each in objects], c.MOST_SAMPLES)
    return [objects[place] for place in places]


def searched_boxes(boxes: Sequence[FinishedBox]) -> Iterator[FinishedBox]:
    """Yield the newest boxes, until they hold as many voxels as a fit has time to search."""
    voxels = 0
    for box in reversed(boxes):
        yield box
        voxels += box.crop.size
        if voxels >= c.MOST_BOX_VOXELS:
            return


def box_errors(
    box: FinishedBox, find: Callable[[Frame], Labels]
) -> tuple[list[BoxObject], list[Sample]]:
    """Return the objects that `find` gets wrong in a box, and what it wrongly finds there."""
    found = find(box_frame(box))
    comparison, places = Comparison.of(box, found), ndimage.find_objects(found)
    settled = {*comparison.match.tolist(), *_cut_labels(box)}
    missed = [BoxObject(box, n) for n in range(1, len(box.class_names) + 1) if n not in settled]
    wrong = np.flatnonzero(comparison.plainly_wrong)[: c.MOST_SCORED_SAMPLES].tolist()
    return missed, [_sample(box, Outline(places[n], found[places[n]] == n + 1)) for n in wrong]


@cached_per_box
def box_frame(box: FinishedBox) -> Frame:
    """Return a box's pixels as a frame, whose statistics stand in for those of the whole."""
    return Frame((box.crop.copy(),), box.spacing, box.unit, progress=box.progress)


@cached_per_box
def _cut_labels(box: FinishedBox) -> frozenset[int]:
    """Return the objects on the crop's sides. It has a margin, so those are the image's sides."""
    sides = box.labels[..., [0, -1]], box.labels[..., [0, -1], :]
    return frozenset(np.union1d(*sides).tolist())


@cached_per_box
def _places(box: FinishedBox) -> list[tuple[slice, ...]]:
    return list(ndimage.find_objects(np.maximum(box.labels, 0)))


@cached_per_box
def _object_sample(box: FinishedBox, label: int) -> Sample:
    place = _places(box)[label - 1]
    return _sample(box, Outline(place, box.labels[place] == label))


def _sample(box: FinishedBox, outline: Outline) -> Sample:
    """Cut a sample of no class out of a box, placed as in the box's frame."""
    frame = box_frame(box)
    stats = replace(frame_stats(frame), slices=box.origin[0] + len(box.crop))
    middle = np.add([(side.start + side.stop) // 2 for side in outline.box], box.origin)
    point = tuple(middle.tolist())
    sample = Sample.of(frame, with_margin(frame, outline), point, None, as_context(stats), {})
    origin = tuple(np.add(sample.origin, box.origin).tolist())
    return sample.model_copy(update={"origin": origin, "image": box.image, "t": box.t})
