"""The shape model: the typical cell of an image, which candidates are compared with."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.propose.graph import sharpness
from cellsieve.engine.mamle.regions import AREA, ellipses
from cellsieve.engine.robust import MAD_TO_SD


@dataclass(frozen=True)
class ShapePrior:
    """Logarithms that hold at any magnification. The defaults favour no kind of cell.

    Attributes
    ----------
    area, area_spread
        The median and the robust deviation of the area, in square cell widths.
    elongation
        The median aspect of the moment ellipse.
    sharpness
        The fine detail of the clearer cells, beside the frame's brightness range.
    """

    area: float = 0.5
    area_spread: float = 0.7
    elongation: float = 0.6
    sharpness: float = -1.0

    @classmethod
    def fit(cls, sums: Array, weights: Array, cell_width: float) -> "ShapePrior":
        """Describe the cells that have these rows of `RegionAdjacencyGraph.sums`."""
        if not weights.any():
            return cls()
        major, minor, _ = ellipses(sums)
        areas = np.log(sums[:, AREA] / cell_width**2)
        area = weighted_median(areas, weights)
        spread = MAD_TO_SD * weighted_median(np.abs(areas - area), weights)
        elongation, sharp = weighted_median(np.log(major / minor), weights), sharpness(sums)
        # Dirt may outnumber the cells, so the sharp objects have the greater say.
        return cls(area, spread, elongation, weighted_median(sharp, weights * np.exp(2 * sharp)))

    @classmethod
    def from_entries(cls, entries: Mapping[str, float]) -> "ShapePrior":
        """Read the fields from a model's shape, a sample's context or what a run learnt."""
        return cls(**{f.name: entries[f.name] for f in fields(cls) if f.name in entries})

    def entries(self) -> dict[str, float]:
        return {name: round(value, 3) for name, value in asdict(self).items()}


def weighted_median(values: Array, weights: Array) -> float:
    """Return the value that has half of the weight on either side."""
    # NumPy's weighted quantile is several times slower on the few cells of a small image.
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(below, below[-1] / 2)]])
