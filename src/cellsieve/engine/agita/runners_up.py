"""The candidates that lost, kept so that the frames around can still choose them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.pipeline import StageOutputs
from cellsieve.engine.predictions import RUNNER_UP_LAYERS

if TYPE_CHECKING:
    from cellsieve.engine.agita.segmenter import AgitaStages, Nucleus

# Log odds: a candidate is not worth outlining if it scores further than this below zero, or below
# the chosen nucleus whose place it would take.
LEAST_SCORE, GREATEST_DEFICIT = 3.0, 3.0
# Intersection over union above which a candidate only repeats one that has been chosen.
SAME_NUCLEUS = 0.6
# The share of the smaller of two candidates that the other must cover, to compete with it.
RIVAL_SHARE = 0.3


def runners_up(
    stages: "AgitaStages", outputs: StageOutputs[Any, Any, Any, Any]
) -> Iterator[tuple["Nucleus", ...]]:
    """Yield the next best disjoint nuclei, and then the next best after those."""
    candidates, scores, chosen = outputs.candidates, outputs.scores, outputs.chosen
    left = scores + LEAST_SCORE
    among, rivals, _, shared = _beside_nearest(candidates.shapes, left, chosen)
    left[among[(shared > RIVAL_SHARE) & (scores[among] < scores[rivals] - GREATEST_DEFICIT)]] = 0
    for _ in range(RUNNER_UP_LAYERS):
        among, _, overlaps, _ = _beside_nearest(candidates.shapes, left, chosen)
        left[among[overlaps > SAME_NUCLEUS]] = 0
        chosen = stages.select(candidates, left)
        nuclei = stages.outline(outputs.prepared, candidates, left, chosen)
        yield tuple(n._replace(objectness=float(expit(n.score - LEAST_SCORE))) for n in nuclei)


def _beside_nearest(shapes: Ellipsoids, scores: Array, chosen: Array) -> tuple[Array, ...]:
    """Return the candidates that score above zero, the nearest chosen one, and their `overlaps`."""
    among = np.flatnonzero(scores > 0)
    if not (len(among) and len(chosen)):
        return (among[:0],) * 4
    nearest = chosen[KDTree(shapes.centres[chosen]).query(shapes.centres[among])[1]]
    return among, nearest, *shapes[among].overlaps(shapes[nearest])
