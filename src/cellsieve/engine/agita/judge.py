"""Score: the log odds that a candidate is one whole nucleus like the user's."""

import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.evidence import wholeness
from cellsieve.engine.agita.lessons import lesson, own_evidence
from cellsieve.engine.agita.select import best_disjoint
from cellsieve.engine.agita.sizes import Sizes, within
from cellsieve.engine.agita.stages import Descriptors
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.training.forest import Forest
from cellsieve.engine.training.model import Model

# All weights are in log odds.
# The bar lies this far below the samples' wholeness, for people click the clearest nuclei; the
# sensitivity setting moves it through this range.
_SLACK, _SENSITIVITY = 6.0, 12.0
# An imagined sample of ordinary wholeness steadies the first few real ones.
_ORDINARY = 3.0
# The forest has seen few nuclei, and nothing far from them, so its odds count half.
_VOTE = 0.5
# Per e-fold dimmer than the dim samples, and less clear of the noise than the least clear, each
# past an allowance in e-folds. What has e times the noise's contrast is always clear enough.
_DIM, _MURKY, _ALLOWANCE, _CLEAR = 3.0, 5.0, 0.3, 0.5
# Per unit of pedestal above the samples'.
_RAISED = 6.0
# Per deviation too small and e-fold too dim at once: chromatin that condenses grows brighter,
# while a polar body or debris is both small and dim.
_SLIGHT = 1.0
# Radii vary by at least this many e-folds, and this much more about a lone sample.
_LEAST_SPREAD, _LONE_SPREAD = 0.12, 0.15
# The size expected at a time point counts as this many of the frame's own sure nuclei.
_EXPECTED_COUNT = 4
# The search reaches from this share of the small samples' radius (a plate is found by its
# thickness) to this multiple of the large ones'.
_SEARCHED = np.array([0.65, 1.25])
# These have terms of their own, which hold beyond the few values that a forest has seen.
_NOT_FOR_FOREST = ("size", "brightness", "clarity")


class Judge:
    """Weighs candidates against a model's samples."""

    def __init__(self, model: Model, sensitivity: float) -> None:
        samples, ndim = model.accepted, model.accepted[0].mask.ndim
        own = own_evidence(samples)
        self._forest = _forest(model)
        self._bar = np.median([*wholeness(own), _ORDINARY]) - _SLACK
        self._bar -= _SENSITIVITY * (sensitivity - 0.5)
        self._bright, self._raised = np.median(own["brightness"]), np.median(own["pedestal"])
        self._dim = np.quantile([*own["brightness"], 0], 0.1) - _ALLOWANCE
        self._murky = min(own["clarity"].min() - _ALLOWANCE, _CLEAR)

        self._sizes, self._ndim = Sizes(model), ndim
        self._trend = self._sizes.trend / ndim
        at_start = own["size"] - self._trend * np.array([sample.progress for sample in samples])
        self._size = np.median(at_start)
        names = np.array([sample.class_name for sample in samples])
        by_class = np.array([np.median(at_start[names == name]) for name in names])
        self._class_offsets = by_class.min() - self._size, by_class.max() - self._size
        spread = 1.48 * np.median(abs(at_start - by_class))
        self._spread = np.hypot(spread, _LEAST_SPREAD + _LONE_SPREAD / len(samples))
        self._usual = np.quantile(own["size"], [0.1, 0.9])
        self._extremes = np.quantile(own["size"], [0.05, 0.95])
        # How much larger, in e-folds, the user's outlines are than the fitted ellipsoids.
        drawn = radius_of(np.array([sample.size for sample in samples]), ndim)
        self._looseness = np.median(np.log(drawn) - own["size"])

    def searched(self, progress: float) -> Array:
        """Return the smallest and largest radius at which to look for candidates."""
        logs = np.append(self._typed(progress), self._extremes)
        logs = logs[np.isfinite(logs)]
        return np.asarray(np.exp([logs.min(), logs.max()]) * _SEARCHED)

    def gains(self, shapes: Ellipsoids, evidence: Descriptors, progress: float) -> Array:
        """Return each candidate's log odds; those above 0 are worth keeping."""
        vote = self._forest.probabilities(_rows(evidence))[:, 1]
        size, brightness = evidence["size"], evidence["brightness"]
        gains = (
            wholeness(evidence)
            - self._bar
            + _VOTE * np.log((vote + 0.05) / (1.05 - vote))
            - _DIM * np.maximum(self._dim - brightness, 0)
            - _MURKY * np.maximum(self._murky - evidence["clarity"], 0)
            - _RAISED * np.maximum(evidence["pedestal"] - self._raised, 0)
        )
        # Another movie may start later or run longer, so the frame has its say on size.
        unusual = (size - size.clip(*self._usual)) / self._spread
        sure = best_disjoint(
            shapes, np.where(evidence["unseen"] < 0.1, gains - unusual**2 / 2 - 1, 0)
        )
        expected = [self._size + self._trend * progress] * _EXPECTED_COUNT
        offset = size - np.median([*expected, *size[sure]])
        odd = (offset - offset.clip(*self._class_offsets)) / self._spread
        slight = np.maximum(-1 - odd, 0) * np.maximum(self._bright - brightness, 0)
        # A typed range overrides all that was learnt about size.
        ranges = self._typed(progress)
        fits, typed = within(size, ranges), np.isfinite(ranges[:, 1])
        gains -= np.where(fits[:, typed].any(axis=1), 0, odd**2 / 2 + _SLIGHT * slight)
        return np.where(fits.any(axis=1), gains, -np.inf)

    def _typed(self, progress: float) -> Array:
        """Return the typed ranges as logs of the fitted radius."""
        with np.errstate(divide="ignore"):
            radii = np.log(radius_of(self._sizes.typed(progress), self._ndim))
        return np.asarray(radii - self._looseness)


def _forest(model: Model) -> Forest:
    """Fit accepted nuclei against their own parts and unions, and against what was rejected."""
    rows, targets = [], []
    for sample in model.samples:
        taught, accepted = lesson(sample), sample.class_name is not None
        # A part of a rejected outline may well be a nucleus.
        known = taught.right | accepted
        rows.append(_rows(taught.evidence)[known])
        targets.append(taught.right[known] & accepted)
    return Forest(np.vstack(rows), np.concatenate(targets), trees=50, leaf=2)


def _rows(evidence: Descriptors) -> Array:
    columns = [values for name, values in evidence.items() if name not in _NOT_FOR_FOREST]
    return np.column_stack([*columns, wholeness(evidence)])
