"""Which pole of each rod is the old one, and how old, as the lineage tells."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.lineage.columns import is_tracked, rows_by_frame
from cellsieve.engine.lineage.family_trees import child_counts, parent_rows

POLES = ["pole1_y", "pole1_x", "pole2_y", "pole2_x"]
# Length over width below which a cell is too round for its poles to be followed.
_LEAST_ELONGATION = 1.25
# The cosine of the largest turn between two frames, 70 degrees, that still tells the poles apart.
_LEAST_ALIGNMENT = 0.34


def pole_ages(objects: pd.DataFrame, poles: Array, spacing: tuple[float, ...], unit: str) -> Array:
    """Return the divisions that each object's two poles have lived through, a row per object.

    A pole that was there before its lineage was first seen, or was lost from sight, is infinitely
    old. `poles` has the four `POLES` of each row of `objects`.
    """
    ages = np.full((len(objects), 2), np.inf)
    if not is_tracked(objects):
        return ages
    ends = poles[:, 1::2] * spacing[-1] + 1j * poles[:, ::2] * spacing[-2]
    axes, centres, parents = ends[:, 1] - ends[:, 0], ends.mean(axis=1), parent_rows(objects)
    long = np.abs(axes) >= _LEAST_ELONGATION * objects[f"width_{unit}"].to_numpy(float)
    children = np.where(parents >= 0, child_counts(parents)[parents], 0)
    twins: Array = np.flatnonzero(children == 2)
    twins = twins[np.argsort(parents[twins], kind="stable")].reshape(-1, 2)
    sisters = np.arange(len(objects))
    sisters[twins] = twins[:, ::-1]
    for rows in rows_by_frame(objects).values():
        rows = rows[long[rows] & long[parents[rows]]]
        same = rows[children[rows] == 1]
        turn = np.cos(np.angle(axes[same] * axes[parents[same]].conj()))
        same, turn = same[abs(turn) > _LEAST_ALIGNMENT], turn[abs(turn) > _LEAST_ALIGNMENT]
        ages[same] = np.where(turn[:, None] > 0, ages[parents[same]], ages[parents[same], ::-1])
        born = rows[(children[rows] == 2) & np.isfinite(axes[sisters[rows]])]
        mothers = parents[born]
        # The new poles are the sisters' nearest ends. Each sister has one half of their mother.
        new = np.abs(ends[born, :, None] - ends[sisters[born], None, :]).min(axis=2).argmin(axis=1)
        half = ((centres[born] - centres[sisters[born]]) * axes[mothers].conj()).real > 0
        ages[born, new], ages[born, 1 - new] = 0, ages[mothers, half.astype(int)] + 1
    return ages
