"""What lies on the slide, before any light falls on it."""

from dataclasses import dataclass
from typing import Literal

from cellsieve.engine.data.arrays import Array

Optics = Literal["fluorescence", "membrane", "phase", "brightfield", "dic", "stained"]


@dataclass(frozen=True, eq=False)
class Specimen:
    """Maps of one field, all of its shape.

    Attributes
    ----------
    width
        The typical cell's, in pixels.
    labels
        The cells that a person would count.
    mass
        Dry mass, which delays light: about 1 through the middle of a cell.
    dye
        A stain of the cells' contents, on the same scale.
    membrane
        A stain of their walls.
    division
        Around the plane at which a cell is dividing, how far it has got, from 0 to 1 when the
        daughters part; NaN elsewhere. None if no cell of this kind divides.
    device
        The dry mass that would delay light as much as the channels or traps do.
    finest
        The size of the smallest detail that the objective should resolve, in cell widths.
    """

    width: float
    labels: Array
    mass: Array
    dye: Array
    membrane: Array
    division: Array | None = None
    device: Array | float = 0.0
    finest: float = 0.12
