"""What either preset makes of one 2D image."""

from collections.abc import Callable
from typing import NamedTuple

from cellsieve.engine.data.arrays import Array, Labels


class Found(NamedTuple):
    """Cells labelled 1 to n, each one connected piece.

    Attributes
    ----------
    confidence
        From 0 to 1, for each cell.
    shape
        The shape model that was used, in a form that holds for other images.
    stages
        Makes the intermediate images, by name and in order.
    """

    labels: Labels
    confidence: Array
    shape: dict[str, float]
    stages: Callable[[], dict[str, Array]]
