"""The shape model: how each candidate departs from the frame's typical cell."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.mamle.describe import Looks
from cellsieve.engine.mamle.optics import WIDTH
from cellsieve.engine.mamle.survey import Survey

# The entries of a survey that hold for other images of the same cells, whatever their exposure.
SHAPE_ENTRIES = ("area", "area_spread", "width", "width_spread", "elongation")
LEAST_AREA_SPREAD, LEAST_WIDTH_SPREAD = 0.3, 0.1  # of the logarithm: a few cells are too alike
ROUND, ROD = 0.4, 0.8  # elongations: nuclei and cocci are below the first, rods above the second
CLIPPED = 0.3  # how much of its penalty for being small a cell at the image's edge pays


class Traits(NamedTuple):
    """Some `Looks` less the typical cell's; in logarithms where they are sizes or brightness."""

    area: Array
    width: Array
    elongation: Array
    fill: Array
    waist: Array
    contrast: Array
    ridge: Array
    crispness: Array


class Terms(NamedTuple):
    """What a candidate's gain is made of: a value for each candidate, or the term's weight.

    Attributes
    ----------
    cell, area
        1, and the area in square cell widths: the reward for explaining foreground.
    seam, cut, tear, waist, kink, border
        As in `Looks`.
    small, large, wide, thin
        How unlikely the area or the width is among the frame's cells, on either side.
    ragged
        How far the candidate is from filling its moment ellipse.
    thick, blurred
        The area, times how much wider or less crisp it is than a cell: these take the reward
        back from pillars, halos and debris.
    dim, slender
        How much fainter, and how much more elongated, it is than the typical cell.
    sharp
        Crispness for its contrast, against the typical cell's.
    """

    cell: Array | float = 0.0
    area: Array | float = 0.0
    seam: Array | float = 0.0
    cut: Array | float = 0.0
    tear: Array | float = 0.0
    waist: Array | float = 0.0
    kink: Array | float = 0.0
    border: Array | float = 0.0
    small: Array | float = 0.0
    large: Array | float = 0.0
    wide: Array | float = 0.0
    thin: Array | float = 0.0
    ragged: Array | float = 0.0
    thick: Array | float = 0.0
    blurred: Array | float = 0.0
    dim: Array | float = 0.0
    slender: Array | float = 0.0
    sharp: Array | float = 0.0


def votes(looks: Looks, plain: Mask) -> Array:
    """Return each plain cluster's say in what is typical; specks, haze and glare have little."""
    ridge = looks.ridge[plain]
    ridge = np.minimum(ridge, np.quantile(ridge, 0.9)) if ridge.size else ridge
    whole = np.where(looks.border[plain] > 0, CLIPPED, 1)
    return np.asarray(np.minimum(looks.area[plain], 1.5 * WIDTH**2) * ridge**1.5 * whole)


def roundness(survey: Survey) -> float:
    """Return 1 for a frame of nuclei or cocci, 0 for one of rods."""
    return float(np.interp(survey["elongation"], (ROUND, ROD), (1, 0)))


def traits(looks: Looks, plain: Mask, survey: Survey) -> Traits:
    """Compare each candidate with the typical cell, which is learnt from `plain`."""
    weights = votes(looks, plain)

    def excess(name: str, values: Array) -> Array:
        return np.asarray(values - survey.typical(name, values[plain], weights))

    area, width = np.log(looks.area / WIDTH**2), np.log(looks.width)
    survey.spread("area", area[plain], weights)
    survey.spread("width", width[plain], weights)
    return Traits(
        area=excess("area", area),
        width=excess("width", width),
        elongation=excess("elongation", looks.elongation),
        fill=excess("fill", looks.fill),
        waist=excess("waist", looks.waist),
        contrast=excess("contrast", np.log(looks.contrast)),
        ridge=excess("ridge", np.log(looks.ridge)),
        crispness=excess("crispness", np.log(looks.crispness)),
    )


def gain_terms(looks: Looks, excess: Traits, survey: Survey) -> Array:
    """Return the `Terms` of each candidate as a row."""

    def surprises(score: Array) -> tuple[Array, Array]:
        """Student's negative log-likelihood below and above the typical value: eq. 12, robustly."""
        cost = np.log1p(score**2 / 4)
        return cost * (score < 0) * np.where(looks.border > 0.05, CLIPPED, 1), cost * (score > 0)

    area = looks.area / WIDTH**2
    small, large = surprises(excess.area / max(survey["area_spread"], LEAST_AREA_SPREAD))
    thin, wide = surprises(excess.width / max(survey["width_spread"], LEAST_WIDTH_SPREAD))
    terms = Terms(
        cell=np.ones_like(area),
        area=area,
        seam=looks.seam,
        cut=looks.cut,
        tear=looks.tear,
        waist=5 * looks.waist,
        kink=np.minimum(looks.kink, 4),
        border=5 * looks.border,
        small=small,
        large=large,
        wide=wide,
        thin=thin,
        ragged=10 * np.clip(1 - looks.fill, 0, 0.4),
        thick=3 * area * np.maximum(excess.width - 0.25, 0),
        blurred=area * np.maximum(-excess.crispness, 0),
        dim=np.clip(-excess.contrast, 0, 3),
        slender=3 * np.clip(excess.elongation, -1, 0.5),
        sharp=np.clip(excess.crispness - excess.contrast, -2, 0.5),
    )
    return np.array(terms, np.float32).T
