"""Cross-validate a model on its finished boxes."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.teach.boxes import Comparison, box_frame, searched_boxes
from cellsieve.engine.data.arrays import Array, Labels
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.pipeline import TeachingEstimate
from cellsieve.engine.training.finished_box import FinishedBox
from cellsieve.engine.training.model import Model
from cellsieve.engine.training.sample import Sample


class _Strips:
    """A box cut across its longest side, into strips with equally many objects."""

    def __init__(self, box: FinishedBox, first_fold: int) -> None:
        self.box, self._first_fold = box, first_fold
        self._axis = int(np.argmax(np.multiply(box.labels.shape, box.spacing)))
        own = self._middles(np.maximum(box.labels, 0))
        shares = np.arange(1, c.ESTIMATE_FOLDS) / c.ESTIMATE_FOLDS
        self._cuts = np.quantile(own, shares) if len(own) else own
        self.own_folds = self._folds(own)

    def folds_of(self, labels: Array) -> Array:
        """Return the fold of each object that was found in the box's crop."""
        return self._folds(self._middles(labels))

    def holds(self, sample: Sample, fold: int) -> bool:
        """Tell whether a sample was cut from this fold's strip."""
        box, at = self.box, np.subtract(sample.point, self.box.origin)
        if (sample.image, sample.t) != (box.image, box.t) or (at < 0).any():
            return False
        return bool((at < box.labels.shape).all() and self._folds(at[self._axis]) == fold)

    def _middles(self, labels: Array) -> Array:
        sides = [place[self._axis] for place in ndimage.find_objects(labels)]
        return np.array([(side.start + side.stop) // 2 for side in sides])

    def _folds(self, places: Array) -> Array:
        # Boxes start at different folds, so that those with one object are not all in one.
        strips = np.searchsorted(self._cuts, places)
        return np.asarray((strips + self._first_fold) % c.ESTIMATE_FOLDS)


def cross_validated(
    model: Model, boxes: Sequence[FinishedBox], fit: Callable[[Model], Callable[[Frame], Labels]]
) -> TeachingEstimate | None:
    """Return F1 in the boxes, each strip segmented by a fit that has not seen its samples.

    `model` holds the boxes as samples. Returns None if a fit would have no nucleus to learn from.
    """
    parted = [_Strips(box, place) for place, box in enumerate(searched_boxes(boxes))]
    true = found = matched = 0
    for fold in range(c.ESTIMATE_FOLDS):
        rest = tuple(s for s in model.samples if not any(box.holds(s, fold) for box in parted))
        taught = model.model_copy(update={"samples": rest})
        if not taught.accepted:
            return None
        find = fit(taught)
        for strips in parted:
            labels = find(box_frame(strips.box))
            judged, match, _ = Comparison.of(strips.box, labels)
            hits = np.count_nonzero(strips.own_folds[match[match > 0] - 1] == fold)
            misses = np.count_nonzero(judged & (match == 0) & (strips.folds_of(labels) == fold))
            true += int(np.count_nonzero(strips.own_folds == fold))
            found, matched = found + int(hits + misses), matched + int(hits)
    return TeachingEstimate(None, 2 * matched / (true + found), true) if true else None
