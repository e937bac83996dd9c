"""The objects that a person should look at, gravest first."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.columns import is_tracked, marked
from cellsieve.engine.lineage.family_trees import parent_rows

DOUBTFUL, GAP = "doubtful", "gap"
# A wrong division or link spoils every descendant, and a broken track one cell. A speck spoils
# nothing but itself. A flag that is not listed counts as the gravest.
GRAVITY = (
    "over two daughters",
    "jump",
    "vanishes",
    "appears",
    GAP,
    "phase order",
    "one frame",
    DOUBTFUL,
)


def review_queue(objects: pd.DataFrame) -> pd.DataFrame:
    """List the doubtful objects and the lineage flags that nobody has called fine.

    Parameters
    ----------
    objects
        A result's object table.

    Returns
    -------
    pandas.DataFrame
        ``label``, ``t`` and ``reason``: the gravest reason first, and for each reason the least
        certain object first. `Editor.check` takes an object off the list.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8).truth
    >>> result.objects = result.objects.assign(doubtful=result.objects["label"] == 3)
    >>> cellsieve.review_queue(result.objects).values.tolist()
    [[3, 0, 'doubtful']]
    """
    waiting = to_check(objects)
    rows, reasons = (
        objects[waiting],
        np.where(open_flags(objects), flags_of(objects), DOUBTFUL)[waiting],
    )
    order = np.lexsort((rows["confidence"], pd.Index(GRAVITY).get_indexer(pd.Index(reasons))))
    return rows[["label", "t"]].assign(reason=reasons).iloc[order].reset_index(drop=True)


def to_check(objects: pd.DataFrame) -> Mask:
    """Return the rows that are in the review queue."""
    return marked(objects, "doubtful") | open_flags(objects)


def open_flags(objects: pd.DataFrame) -> Mask:
    """Return the rows with a flag that nobody has called fine."""
    return np.asarray((flags_of(objects) != "") & ~marked(objects, "flag_checked"))


def flags_of(objects: pd.DataFrame) -> Array:
    """Return each row's flag, or `GAP` where its track has skipped a frame in which others are.

    A gap does not make a lineage unsound, so the table has no flag for it.
    """
    flags = objects["flag"].fillna("").to_numpy(object) if "flag" in objects else ""
    if objects.empty or not is_tracked(objects):
        return np.full(len(objects), flags, object)
    parents, turns = parent_rows(objects), np.unique(objects["t"], return_inverse=True)[1]
    skips = (parents >= 0) & (turns - turns[parents] > 1) & ~marked(objects, "link_by_user")
    return np.where(skips & (flags == ""), GAP, flags)


def with_flags_checked(objects: pd.DataFrame, labels: Collection[int]) -> pd.DataFrame:
    """Record that the flags of these objects are false alarms."""
    fine = open_flags(objects) & objects["label"].isin(labels).to_numpy()
    return (
        objects.assign(flag_checked=marked(objects, "flag_checked") | fine)
        if fine.any()
        else objects
    )


def with_new_flags_open(table: pd.DataFrame, old: pd.DataFrame) -> pd.DataFrame:
    """Put objects back in the queue whose flag is no longer the one that was called fine."""
    if "flag_checked" not in table:
        return table
    before = pd.Series(flags_of(old), pd.Index(old["label"])).reindex(table["label"]).to_numpy()
    return table.assign(flag_checked=marked(table, "flag_checked") & (flags_of(table) == before))
