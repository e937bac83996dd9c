"""What a person should look at in a lineage."""

import numpy as np
import pandas as pd

from cellsieve.engine.arrays import Array, Mask
from cellsieve.engine.geometry import Geometry
from cellsieve.engine.lineage.columns import marked, positions, radii
from cellsieve.engine.lineage.forest import child_counts
from cellsieve.engine.lineage.phase_order import phase_ranks, runs_backward

# A jump is both of these: so neither a quick population nor a twitch among still cells is one.
JUMP_RADII = 2.0
JUMP_TYPICAL_STEPS = 6.0
# Radii: daughters part by this much on top of ordinary motion.
PARTING_RADII = 2.0


def review_flags(objects: pd.DataFrame, geometry: Geometry, parents: Array) -> Array:
    """Return the gravest reason to review each object, or an empty text."""
    if objects.empty:
        return np.array([], str)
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
        "phase order": (sisters == 1) & runs_backward(ranks[parents], ranks),
        "appears": ~linked & (times > times.min()) & inside & unchecked,
        "vanishes": (children == 0) & (times < times.max()) & inside,
    }
    return np.select(list(reasons.values()), list(reasons), "")


def _jumps(objects: pd.DataFrame, geometry: Geometry, parents: Array, sisters: Array) -> Mask:
    """Find steps far longer than those of the other objects, once the stage's drift is removed."""
    times, places = objects["t"].to_numpy(np.int64), positions(objects, geometry)
    rows = np.flatnonzero(parents >= 0)
    jumps = np.zeros(len(objects), bool)
    if len(rows) == 0:
        return jumps
    before = parents[rows]
    steps, frames = places[rows] - places[before], times[rows] - times[before]
    direct = frames == 1
    drift = pd.DataFrame(steps[direct]).groupby(times[rows][direct]).median()
    stage = drift.reindex(range(times.max() + 1), fill_value=0.0).cumsum().to_numpy()
    lengths = np.linalg.norm(steps - stage[times[rows]] + stage[times[before]], axis=1) / frames
    typical = pd.Series(lengths).groupby(times[rows]).transform("median").to_numpy()
    radius = radii(objects, geometry)[before]
    limit = np.maximum(JUMP_RADII * radius, JUMP_TYPICAL_STEPS * typical)
    jumps[rows] = lengths > limit + PARTING_RADII * radius * (sisters[rows] > 1)
    return jumps
