"""The candidates that lost, kept so that the frames around can still choose them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit

from cellsieve.engine.agita import constants as c
from cellsieve.engine.agita.geometry.ellipsoids import Ellipsoids
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.pipeline import StageOutputs
from cellsieve.engine.predictions import RUNNER_UP_LAYERS

if TYPE_CHECKING:
    from cellsieve.engine.agita.segmenter import AgitaStages, Nucleus


def runners_up(
    stages: "AgitaStages", outputs: StageOutputs[Any, Any, Any, Any]
) -> Iterator[tuple["Nucleus", ...]]:
    """Yield the next best disjoint nuclei, and then the next best after those."""
    candidates, scores, chosen = outputs.candidates, outputs.scores, outputs.chosen
    left = scores + c.RUNNER_UP_ODDS
    among, rivals, _, shared = _beside_chosen(candidates.shapes, left, chosen)
    beaten = scores[among] < scores[rivals] - c.RUNNER_UP_ODDS
    left[among[beaten & (shared > c.MAX_OVERLAP)]] = 0
    for _ in range(RUNNER_UP_LAYERS):
        among, _, overlaps, _ = _beside_chosen(candidates.shapes, left, chosen)
        left[among[overlaps > c.REPEAT_OVERLAP]] = 0
        chosen = stages.select(candidates, left)
        nuclei = stages.outline(outputs.prepared, candidates, left, chosen)
        yield tuple(n._replace(objectness=float(expit(n.score - c.RUNNER_UP_ODDS))) for n in nuclei)


def _beside_chosen(shapes: Ellipsoids, scores: Array, chosen: Array) -> tuple[Array, ...]:
    """Pair the candidates that score above 0 with the chosen ones beside them; add `overlaps`."""
    valid = np.flatnonzero(scores > 0)
    among, rivals = shapes[valid].near(shapes[chosen])
    among, rivals = valid[among], chosen[rivals]
    return among, rivals, *shapes[among].overlaps(shapes[rivals])
