"""The candidates that lost, kept so that the frames around can still choose them."""

from collections.abc import Iterator

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle.constants import KEEP_ABOVE, LEAST_RUNNER_UP, SAME_CELL
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet
from cellsieve.engine.mamle.regions import AREA
from cellsieve.engine.mamle.select import select
from cellsieve.engine.predictions import RUNNER_UP_LAYERS


def runners_up(candidates: CandidateSet, scores: Array, chosen: Array) -> Iterator[Array]:
    """Yield the next best disjoint candidates, and then the next best after those."""
    left = scores + KEEP_ABOVE - LEAST_RUNNER_UP
    for _ in range(RUNNER_UP_LAYERS):
        left[_much_the_same(candidates, chosen)] = 0
        chosen = select(candidates, left)
        yield chosen


def _much_the_same(candidates: CandidateSet, chosen: Array) -> Mask:
    """Mark the chosen candidates, and those that have only a small fragment more or less."""
    areas = candidates.sums[:, AREA]
    within, around = np.zeros((2, len(areas)))
    within[chosen] = around[chosen] = areas[chosen]
    for unions, first, second in candidates.unions():
        within[unions] = np.maximum(within[unions], np.maximum(within[first], within[second]))
    for unions, first, second in reversed(list(candidates.unions())):
        around[first] += around[unions]
        around[second] += around[unions]
    return np.asarray((within > SAME_CELL * areas) | ((around > 0) & (areas > SAME_CELL * around)))
