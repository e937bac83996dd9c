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

# Log odds: a candidate that scores further below zero than this is not worth outlining.
LEAST_SCORE = 6.0
# Intersection over union above which a candidate only repeats one that has been chosen.
SAME_NUCLEUS = 0.6


def runners_up(
    stages: "AgitaStages", outputs: StageOutputs[Any, Any, Any, Any]
) -> Iterator[tuple["Nucleus", ...]]:
    """Yield the next best disjoint nuclei, and then the next best after those."""
    candidates, chosen = outputs.candidates, outputs.chosen
    left = outputs.scores + LEAST_SCORE
    for _ in range(RUNNER_UP_LAYERS):
        left[_repeats(candidates.shapes, np.flatnonzero(left > 0), chosen)] = 0
        chosen = stages.select(candidates, left)
        nuclei = stages.outline(outputs.prepared, candidates, left, chosen)
        yield tuple(n._replace(objectness=float(expit(n.score - LEAST_SCORE))) for n in nuclei)


def _repeats(shapes: Ellipsoids, among: Array, chosen: Array) -> Array:
    """Return those candidates that are much the same as the nearest chosen one."""
    if not (len(among) and len(chosen)):
        return among[:0]
    nearest = chosen[KDTree(shapes.centres[chosen]).query(shapes.centres[among])[1]]
    return np.asarray(among[shapes[among].overlaps(shapes[nearest])[0] > SAME_NUCLEUS])
