"""The objects that a person should look at, gravest first."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array, Mask
from cellsieve.engine.lineage.columns import marked

DOUBTFUL = "doubtful"
# A wrong division or link spoils every descendant, and a broken track one cell. A speck spoils
# nothing but itself. A flag that is not listed counts as the gravest.
GRAVITY = (
    "over two daughters",
    "jump",
    "vanishes",
    "appears",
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
    rows = objects[to_check(objects)]
    reasons = np.where(open_flags(rows), _flags(rows), DOUBTFUL)
    order = np.lexsort((rows["confidence"], pd.Index(GRAVITY).get_indexer(pd.Index(reasons))))
    return rows[["label", "t"]].assign(reason=reasons).iloc[order].reset_index(drop=True)


def to_check(objects: pd.DataFrame) -> Mask:
    """Return the rows that are in the review queue."""
    return marked(objects, "doubtful") | open_flags(objects)


def open_flags(objects: pd.DataFrame) -> Mask:
    """Return the rows with a flag that nobody has called fine."""
    return np.asarray((_flags(objects) != "") & ~marked(objects, "flag_checked"))


def with_flags_checked(rows: pd.DataFrame) -> pd.DataFrame:
    """Record that the flags of these rows are false alarms."""
    return rows.assign(flag_checked=_flags(rows) != "") if open_flags(rows).any() else rows


def with_new_flags_open(table: pd.DataFrame, old: pd.DataFrame) -> pd.DataFrame:
    """Put objects back in the queue whose flag is no longer the one that was called fine."""
    if "flag_checked" not in table:
        return table
    before = pd.Series(_flags(old), pd.Index(old["label"])).reindex(table["label"]).to_numpy()
    return table.assign(flag_checked=marked(table, "flag_checked") & (_flags(table) == before))


def _flags(objects: pd.DataFrame) -> Array:
    flags = objects["flag"] if "flag" in objects else pd.Series("", objects.index)
    return flags.fillna("").to_numpy(object)
