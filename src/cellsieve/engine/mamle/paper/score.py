"""How much each merge lowers the distance from the shape model (eq. 13 and 16)."""

from typing import NamedTuple

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.paper.preprocess import EdgeMaps
from cellsieve.engine.mamle.paper.propose import MergeHypotheses
from cellsieve.engine.mamle.regions import region_moments


class Moments(NamedTuple):
    """A row of moments for each piece, and for each group as a whole."""

    pieces: Array
    groups: Array


def features(maps: EdgeMaps, hypotheses: MergeHypotheses) -> Moments:
    pieces = region_moments(hypotheses.pieces)
    return Moments(pieces, np.pad(pieces, ((1, 0), (0, 0)))[hypotheses.groups].sum(axis=1))


def score(maps: EdgeMaps, hypotheses: MergeHypotheses, moments: Moments) -> Array:
    if hypotheses.shape is None:
        return np.empty(0)
    alone = np.append(0, hypotheses.shape.distance(moments.pieces))
    return np.asarray(alone[hypotheses.groups].sum(1) - hypotheses.shape.distance(moments.groups))
