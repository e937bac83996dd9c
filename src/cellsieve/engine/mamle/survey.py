"""What a whole frame says about its parts."""

from collections.abc import Callable

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.filters import MAD_TO_SD


class Survey(dict[str, float]):
    """Statistics of a frame by name, each measured only if it is not already known.

    A sample keeps its frame's survey, so that its small crop is judged as the frame was; a
    saved shape model is a survey's shape entries. An entry that either lacks is measured anew.
    """

    def once(self, name: str, measure: Callable[[], float]) -> float:
        """Return the statistic `name`, calling `measure` if it is new."""
        if name not in self:
            self[name] = float(measure())
        return self[name]

    def typical(self, name: str, values: Array, weights: Array) -> float:
        """Return the weighted median of `values`."""
        return self.once(name, lambda: weighted_median(values, weights))

    def spread(self, name: str, values: Array, weights: Array) -> float:
        """Return a robust standard deviation of `values` about their typical value."""
        deviations = np.abs(values - self.typical(name, values, weights))
        return self.once(f"{name}_spread", lambda: MAD_TO_SD * weighted_median(deviations, weights))


def weighted_median(values: Array, weights: Array) -> float:
    """Return the value with half of the weight on either side; 0 if there is none."""
    if not weights.any():
        return 0.0
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
