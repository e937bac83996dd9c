"""What a person should look at in a lineage."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.lineage.columns import marked, positions, radii
from cellsieve.engine.lineage.family_trees import child_counts
from cellsieve.engine.lineage.phase_order import phase_ranks, runs_backward

# A jump exceeds both limits, so neither fast cells nor a small move among still ones is flagged.
JUMP_RADII = 2.0
JUMP_TYPICAL_STEPS = 6.0
# Radii: daughters may move this much further than other objects.
DIVISION_RADII = 2.0


def review_flags(objects: pd.DataFrame, geometry: Geometry, parents: Array) -> Array:
    """Return the most serious reason to review each object, or an empty text."""
    if objects.empty:
        return np.array([], object)
    times, children = objects["t"].to_numpy(np.int64), child_counts(parents)
    linked, ranks = parents >= 0, phase_ranks(objects["class"])
    sisters = np.where(linked, children[parents], 0)
    # Cells come and go at the border, and a user who set a link has already looked at it.
    unchecked = ~marked(objects, "link_by_user")
    inside = ~marked(objects, "touches_border")
    reasons = {
        "one frame": ~linked & (children == 0) & (times.min() < times.max()),
        "over two daughters": children > 2,
        "jump": _jumps(objects, geometry, parents, sisters) & unchecked,
        "phase order": (sisters == 1) & runs_backward(ranks[parents], ranks, ranks),
        "appears": ~linked & (times > times.min()) & inside & unchecked,
        "vanishes": (children == 0) & (times < times.max()) & inside,
    }
    first = np.select(list(reasons.values()), range(len(reasons)), -1)
    return np.take(np.array([*reasons, ""], object), first)


def _jumps(objects: pd.DataFrame, geometry: Geometry, parents: Array, sisters: Array) -> Mask:
    """Find steps far longer than those of the other objects, once the stage's drift is removed."""
    times, rows = objects["t"].to_numpy(np.int64), np.flatnonzero(parents >= 0)
    places, before = _without_drift(positions(objects, geometry), times, parents), parents[rows]
    lengths = np.linalg.norm(places[rows] - places[before], axis=1) / (times[rows] - times[before])
    jumps = np.zeros(len(objects), bool)
    typical = pd.Series(lengths).groupby(times[rows]).transform("median").to_numpy()
    radius = radii(objects, geometry)[before]
    limit = np.maximum(JUMP_RADII * radius, JUMP_TYPICAL_STEPS * typical)
    jumps[rows] = lengths > limit + DIVISION_RADII * radius * (sisters[rows] > 1)
    return jumps


def _without_drift(places: Array, times: Array, parents: Array) -> Array:
    """Subtract the stage's path: the running sum of each frame's median step."""
    rows = np.flatnonzero((parents >= 0) & (times - times[parents] == 1))
    steps = pd.DataFrame(places[rows] - places[parents[rows]]).groupby(times[rows]).median()
    stage = steps.reindex(range(times.max() + 1), fill_value=0.0).cumsum().to_numpy()
    return np.asarray(places - stage[times])
