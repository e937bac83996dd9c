"""The evidence that a contact between two fragments is a boundary between two cells."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import graph as g
from cellsieve.engine.mamle.foreground import TINY
from cellsieve.engine.mamle.optics import WIDTH
from cellsieve.engine.mamle.survey import Survey

SHALLOW = 0.3  # of the ridge: contacts with less valley than this show the texture inside cells


class Cues(NamedTuple):
    """What speaks for a cut: a value for each contact, or the cue's weight.

    Attributes
    ----------
    prior
        Always 1.
    saddle
        The valley where it is weakest, over the two fragments' ridge.
    odd_saddle, odd_valley
        How unusual that, and the mean valley, are among the contacts inside cells.
    valley
        The mean valley over the frame's typical ridge.
    gap
        The distance between the fragments' centres, in cell widths.
    neck
        How much thinner the foreground is at the contact than in the thinner fragment.
    """

    prior: Array | float = 0.0
    saddle: Array | float = 0.0
    odd_saddle: Array | float = 0.0
    odd_valley: Array | float = 0.0
    valley: Array | float = 0.0
    gap: Array | float = 0.0
    neck: Array | float = 0.0


def cut_cues(graph: g.Graph, survey: Survey) -> Array:
    """Return the `Cues` of each contact as a row."""
    first, second = graph.pairs.T
    sums, contacts = graph.sums, graph.contacts
    area, length = sums[:, g.AREA], contacts[:, g.LENGTH]
    ridge = (sums[first, g.RIDGE] + sums[second, g.RIDGE]) / (area[first] + area[second])
    ridge = np.maximum(ridge, TINY)
    valley = contacts[:, g.VALLEY] / length
    saddle = np.clip(contacts[:, g.PASS] / ridge, -1, 2)
    inside = valley < SHALLOW * ridge
    weights = (length * ridge**2)[inside]

    def unusual(name: str, values: Array, least_spread: float) -> Array:
        centre = survey.typical(name, values[inside], weights)
        spread = survey.spread(name, values[inside], weights) + least_spread
        return np.asarray(np.arcsinh((values - centre) / spread / 3))

    y, x = sums[:, g.Y] / area, sums[:, g.X] / area
    typical_ridge = max(survey.typical("contact_ridge", ridge, length * ridge), TINY)
    return np.column_stack(
        Cues(
            prior=np.ones_like(length),
            saddle=saddle,
            odd_saddle=unusual("saddle", saddle, 0.03),
            odd_valley=unusual("valley", contacts[:, g.RELATIVE] / length, 0.004),
            valley=np.clip(valley / typical_ridge, -1, 2),
            gap=np.minimum(np.hypot(y[first] - y[second], x[first] - x[second]) / WIDTH, 2),
            neck=1 - contacts[:, g.NECK] / np.minimum(graph.depths[first], graph.depths[second]),
        )
    )
