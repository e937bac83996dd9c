"""Score: the log odds that a candidate is one whole nucleus like the user's."""

import numpy as np

from cellsieve.engine.agita.ellipsoids import Ellipsoids, radius_of
from cellsieve.engine.agita.evidence import wholeness
from cellsieve.engine.agita.lessons import lesson, own_evidence
from cellsieve.engine.agita.select import best_disjoint
from cellsieve.engine.agita.sizes import Sizes, typed_range
from cellsieve.engine.agita.stages import Descriptors
from cellsieve.engine.arrays import Array
from cellsieve.engine.training.forest import Forest
from cellsieve.engine.training.model import Model

SLACK, VOTE, DIM, DIM0, SW, SD, VOL, CL0, CL = 4.3, 0.5, 2.0, 0.7, 0.3, 0.12, 0.2, 1.2, 4


class Judge:
    def __init__(self, model: Model, sensitivity: float) -> None:
        own = own_evidence(model.accepted)
        self._classes = model.classes
        self._bar = np.median([*wholeness(own), 3.5]) - SLACK - 8 * (sensitivity - 0.5)
        self._dimmest = np.quantile([*own["brightness"], 0], 0.1) - DIM0
        self._murkiest = min(own["clarity"].min() - CL0, 1.0)
        ndim = model.accepted[0].mask.ndim
        self._trend = Sizes(model).trend / ndim
        at_start = own["size"] - self._trend * np.array([s.progress for s in model.accepted])
        self._size = np.median(at_start)
        self._spread = np.hypot(
            1.48 * np.median(abs(at_start - self._size)), SD + 0.15 / len(at_start)
        )
        self._usual = np.quantile(own["size"], [0.1, 0.9])
        self.radii = np.exp(np.quantile(own["size"], [0.05, 0.95]))
        rows, right = [], []
        for sample in model.samples:
            taught = lesson(sample)
            accepted = sample.class_name is not None
            kept = np.ones_like(taught.right) if accepted else taught.right
            rows.append(_rows(taught.evidence)[kept])
            right.append(taught.right[kept] & accepted)
        self._forest = Forest(np.vstack(rows), np.concatenate(right), trees=50, leaf=2)

    def gains(self, shapes: Ellipsoids, evidence: Descriptors, progress: float) -> Array:
        vote = self._forest.probabilities(_rows(evidence))[:, 1]
        gains = wholeness(evidence) - self._bar + VOTE * np.log((vote + 0.05) / (1.05 - vote))
        gains += DIM * np.minimum(evidence["brightness"] - self._dimmest, 0)
        gains += CL * np.minimum(evidence["clarity"] - self._murkiest, 0)
        size = evidence["size"]
        sure = best_disjoint(
            shapes, gains - SW * ((size - size.clip(*self._usual)) / self._spread) ** 2 - 1
        )
        expected = self._size + self._trend * progress
        oddness = (size - np.median([expected, expected, *size[sure]])) / self._spread
        return gains - SW * oddness**2 + VOL * oddness


def _rows(evidence: Descriptors) -> Array:
    return np.column_stack(
        [
            *(v for k, v in evidence.items() if k not in ("size", "brightness", "clarity")),
            wholeness(evidence),
        ]
    )
