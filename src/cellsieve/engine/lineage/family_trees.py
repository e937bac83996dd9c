"""The family trees that `parent_label` describes, as arrays of row numbers."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array

NO_PARENT = -1


def parent_rows(objects: pd.DataFrame) -> Array:
    """Return the row of each object's parent, if that exists in an earlier frame."""
    wanted = objects["parent_label"].astype("Int64").to_numpy(np.int64, na_value=0)
    rows = pd.Index(objects["label"].to_numpy(np.int64)).get_indexer(pd.Index(wanted))
    times = objects["t"].to_numpy(np.int64)
    return np.where(times[rows] < times, rows, NO_PARENT)


def parent_labels(objects: pd.DataFrame, parents: Array) -> pd.arrays.IntegerArray:
    """Turn parent rows into the `parent_label` column."""
    return pd.arrays.IntegerArray(objects["label"].to_numpy(np.int64)[parents], parents < 0)


def child_counts(parents: Array) -> Array:
    return np.bincount(parents[parents >= 0], minlength=len(parents))


def roots(parents: Array) -> tuple[Array, Array]:
    """Return each node's oldest ancestor and the number of steps to it, by pointer doubling."""
    above = np.where(parents < 0, np.arange(len(parents)), parents)
    depth = (parents >= 0).astype(np.int64)
    while (above[above] != above).any():
        depth, above = depth + depth[above], above[above]
    return above, depth


def track_starts(parents: Array) -> Array:
    """Return the first row of each object's track. A track ends where it divides."""
    return roots(np.where(child_counts(parents)[parents] == 1, parents, NO_PARENT))[0]


def track_ids(objects: pd.DataFrame, parents: Array) -> Array:
    """Number the tracks from 1, in order of birth."""
    starts = track_starts(parents)
    order = np.lexsort((objects["label"].to_numpy(np.int64), objects["t"].to_numpy(np.int64)))
    numbers = np.empty(len(objects), np.int64)
    numbers[order] = np.cumsum(starts[order] == order)
    return np.asarray(numbers[starts])


def track_table(objects: pd.DataFrame) -> pd.DataFrame:
    """Summarise a tracked table by track.

    Returns
    -------
    pandas.DataFrame
        Indexed by ``track_id``, mothers before their daughters: ``first_t``, ``last_t``,
        ``first_row``, ``last_row``, ``parent_track`` (0 for none), the number of ``daughters``,
        the ``generation`` (0 for a founder) and the ``lineage`` (its founder's track).
    """
    parents, times = parent_rows(objects), objects["t"].to_numpy(np.int64)
    ids = objects["track_id"].to_numpy(np.int64)
    rows = pd.Series(np.argsort(times, kind="stable"))
    by_track = rows.groupby(ids[rows])
    index = by_track.first().index.rename("track_id")
    first, last = by_track.first().to_numpy(), by_track.last().to_numpy()
    parent_track = np.where(parents[first] < 0, 0, ids[parents[first]])
    founder, generation = roots(index.get_indexer(pd.Index(parent_track)))
    return pd.DataFrame(
        {
            "first_t": times[first],
            "last_t": times[last],
            "first_row": first,
            "last_row": last,
            "parent_track": parent_track,
            "daughters": child_counts(parents)[last],
            "generation": generation,
            "lineage": index.to_numpy()[founder],
        },
        index=index,
    )
