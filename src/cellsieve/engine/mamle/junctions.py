"""The image across the place where a candidate's two parts meet: is there a septum?"""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle import filters
from cellsieve.engine.mamle.preprocess.maps import Maps
from cellsieve.engine.mamle.propose.graph import EDGE_X, EDGE_Y, LENGTH
from cellsieve.engine.mamle.propose.hierarchy import CandidateSet
from cellsieve.engine.mamle.regions import AREA, X, Y, ellipses

# In cell widths: the sigma that calms noise; how far from the middle of the edge the valley is
# sought; and how far along the axis, and off it, the two parts are read.
BLUR, SEARCH, ALONG, ASIDE = 0.08, 0.15, 0.6, 0.5


class Junctions(NamedTuple):
    """A value for each candidate; 0 for a fragment, which has no parts.

    Attributes
    ----------
    valley
        How far the brightness on the axis moves towards that of the cell's flanks, as a share.
        It is the same for bright cells and for dark ones.
    dip
        The same, against the axis half as far away: a septum is narrower than a nucleoid's gap.
    flank
        The brightness of the flanks less that of the axis, beside the junction.
    waist
        The same share for the whole cross-section, which narrows as well as pales.
    kink, step
        The angle between the two parts, and how far one lies beside the other's line, in widths.
    neck
        The depth half a radius off the axis, less that in the two parts.
    """

    valley: Array
    dip: Array
    flank: Array
    waist: Array
    kink: Array
    step: Array
    neck: Array


def junctions(maps: Maps, candidates: CandidateSet, width: float) -> Junctions:
    """Read the maps around each junction, given the cell width in working pixels."""
    sums, first = candidates.sums, candidates.rounds[0]
    inner = candidates.inner[first:]
    places = (inner[:, EDGE_X] + 1j * inner[:, EDGE_Y]) / inner[:, LENGTH]
    parts = candidates.parts[first:].T
    centres = (sums[:, X] + 1j * sums[:, Y]) / sums[:, AREA]
    axes = width * np.exp(1j * np.angle(np.subtract(*centres[parts])))

    def around(plane: Array, *offsets: complex) -> Array:
        return filters.sampled(plane, places + axes * np.array(offsets)[:, None])

    def sides(aside: float) -> list[complex]:
        return [along + 1j * off for along in (-ALONG, ALONG) for off in (-aside, aside)]

    image = filters.smooth(maps.contrast, BLUR * width)
    core = around(image, -ALONG, ALONG).mean(axis=0)
    flank = around(image, *sides(ASIDE)).mean(axis=0) - core
    valley = ((around(image, -SEARCH, 0, SEARCH) - core) * np.sign(flank)).max(axis=0)
    steps = np.array([-SEARCH, 0, SEARCH])
    shoulders = (around(image, *steps - ALONG / 2) + around(image, *steps + ALONG / 2)) / 2
    dip = ((around(image, *steps) - shoulders) * np.sign(flank)).max(axis=0)
    section = [-0.4j, -0.2j, 0, 0.2j, 0.4j]
    beside = around(image, *np.add.outer([-ALONG, ALONG], section).ravel()).mean(axis=0)
    waist = (around(image, *section).mean(axis=0) - beside) * np.sign(flank)
    # Each part's own axis is turned against the line between the two; a round part has no axis.
    major, minor, angle = ellipses(sums)
    headings = np.exp(1j * (np.pi / 2 - angle))[parts] * np.conj(axes) / width
    turns = np.angle(headings**2) / 2 * np.clip(major / minor - 1.1, 0, 1)[parts]
    neck = around(maps.depth, -0.25j, 0.25j).mean(0) - around(maps.depth, *sides(0.25)).mean(0)
    columns = (
        np.arcsinh(2 * valley / (np.abs(flank) + 0.15)),
        np.arcsinh(4 * dip / (np.abs(flank) + 0.15)),
        flank,
        np.arcsinh(2 * waist / (np.abs(flank) + 0.15)),
        np.abs(turns[0] - turns[1]),
        np.abs(np.sin(turns.mean(axis=0)) * np.subtract(*centres[parts])) / width,
        neck,
    )
    table = np.zeros((len(columns), len(sums)), np.float32)
    table[:, first:] = columns
    return Junctions(*table)
