"""Labels against a user's truth: F1 by overlap, and the error table of Chowdhury et al. (2013)."""

from dataclasses import asdict, astuple, dataclass

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.runs import run_bounds
from cellsieve.engine.errors import InputError


@dataclass(frozen=True)
class Score:
    """Counts of objects. Scores add up, so ``sum(scores, Score())`` is that of many frames.

    Attributes
    ----------
    true, found, matched
        Objects in the truth, in the result, and pairs of them whose IoU is above the threshold.
    correct, over_segmented, under_segmented, missed
        Each true object is one of these. It is under-segmented if most of it lies in a found
        object that also holds most of another; over-segmented if two or more found objects lie
        mostly in it; correct if neither and it is matched; and otherwise missed.
    spurious
        Found objects that are neither matched nor part of an over- or under-segmentation.
    iou_sum
        The IoU of all matched pairs, added up.
    """

    true: int = 0
    found: int = 0
    matched: int = 0
    correct: int = 0
    over_segmented: int = 0
    under_segmented: int = 0
    missed: int = 0
    spurious: int = 0
    iou_sum: float = 0.0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        """The share of the found objects that are matched."""
        return _share(self.matched, self.found)

    @property
    def recall(self) -> float:
        """The share of the true objects that are matched."""
        return _share(self.matched, self.true)

    @property
    def f1(self) -> float:
        """Twice the matches, over the true and the found objects together; 1 is perfect."""
        return _share(2 * self.matched, self.true + self.found)

    @property
    def accuracy(self) -> float:
        """The paper's segmentation accuracy: the share of true objects that are correct."""
        return _share(self.correct, self.true)

    @property
    def mean_iou(self) -> float:
        """The mean IoU of the matched pairs; 0 if there are none."""
        return self.iou_sum / max(self.matched, 1)

    def summary(self) -> dict[str, float]:
        """List all the figures.

        Returns
        -------
        dict
            Every ratio and count, by name.
        """
        ratios = ("f1", "precision", "recall", "accuracy", "mean_iou")
        counts = {name: count for name, count in asdict(self).items() if name != "iou_sum"}
        return {name: getattr(self, name) for name in ratios} | counts


def score(truth: Array, found: Array, iou: float = 0.5) -> Score:
    """Compare the labels of one frame. Label values do not matter, but 0 is the background.

    Two objects match when their intersection over union is above `iou`. That is at least 0.5,
    so that no object can match two.
    """
    truth, found = _flat_labels(truth, found)
    if not 0.5 <= iou < 1:
        raise InputError(f"the IoU threshold must be at least 0.5 and below 1, not {iou}")
    # Overlaps are counted along runs, of which there are far fewer than pixels.
    bounds = run_bounds(truth, found)
    starts, lengths = bounds[:-1], np.diff(bounds)
    (in_truth, true_sizes), (in_found, found_sizes) = (
        _numbered(labels[starts], lengths) for labels in (truth, found)
    )
    both = (in_truth >= 0) & (in_found >= 0)
    pairs, runs = np.unique(in_truth[both] * len(found_sizes) + in_found[both], return_inverse=True)
    shared = np.bincount(runs, lengths[both])
    one, other = np.divmod(pairs, max(len(found_sizes), 1))
    ious = shared / (true_sizes[one] + found_sizes[other] - shared)
    matched, held, piece = ious > iou, shared > true_sizes[one] / 2, shared > found_sizes[other] / 2
    merged = held & (np.bincount(other, held)[other] > 1)
    split = piece & (np.bincount(one, piece)[one] > 1)
    under = np.unique(one[merged])
    over = np.setdiff1d(one[split], under)
    correct = np.setdiff1d(one[matched], one[merged | split])
    return Score(
        true=len(true_sizes),
        found=len(found_sizes),
        matched=int(matched.sum()),
        correct=len(correct),
        over_segmented=len(over),
        under_segmented=len(under),
        missed=len(true_sizes) - len(correct) - len(over) - len(under),
        spurious=len(found_sizes) - len(np.unique(other[matched | merged | split])),
        iou_sum=float(ious[matched].sum()),
    )


def _flat_labels(truth: Array, found: Array) -> tuple[Array, Array]:
    truth, found = np.asarray(truth), np.asarray(found)
    if truth.shape != found.shape or truth.size == 0:
        raise InputError(f"the truth has the shape {truth.shape}, and the labels {found.shape}")
    for name, labels in (("truth", truth), ("result", found)):
        if labels.dtype.kind not in "biu" and not np.array_equal(labels, np.rint(labels)):
            raise InputError(f"the {name} is not a label image: it holds fractions or NaN")
    return truth.ravel(), found.ravel()


def _numbered(labels: Array, lengths: Array) -> tuple[Array, Array]:
    """Return each run's object, from 0 and with -1 for background, and each object's size."""
    filled, numbers = labels != 0, np.full(len(labels), -1)
    numbers[filled] = np.unique(labels[filled], return_inverse=True)[1]
    return numbers, np.bincount(numbers[filled], lengths[filled])


def _share(part: int, whole: int) -> float:
    """Return `part` over `whole`; 1 if both are 0, as for an empty result on an empty truth."""
    return part / whole if whole else 1.0
