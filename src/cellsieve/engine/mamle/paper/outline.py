"""The merged cells, each with the chance that a cell of the model is as far from its mean."""

import numpy as np

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.mamle.outline import largest_pieces
from cellsieve.engine.mamle.paper.likelihood import FEATURES
from cellsieve.engine.mamle.paper.preprocess import EdgeMaps
from cellsieve.engine.mamle.paper.propose import MergeHypotheses
from cellsieve.engine.mamle.regions import region_moments
from cellsieve.engine.tiles import Objects


def outline(maps: EdgeMaps, hypotheses: MergeHypotheses, savings: Array, chosen: Array) -> Objects:
    from scipy.special import chdtrc

    if hypotheses.shape is None:
        return Objects(hypotheses.pieces.astype(np.uint32), np.empty(0))
    lookup, groups = np.arange(hypotheses.pieces.max() + 1), hypotheses.groups[chosen]
    lookup[groups] = groups[:, :1]
    lookup[0] = 0
    labels, _ = largest_pieces(lookup[hypotheses.pieces])
    return Objects(labels, chdtrc(len(FEATURES), hypotheses.shape.distance(region_moments(labels))))
