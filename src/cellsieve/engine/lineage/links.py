"""Corrections to a lineage. Each takes an object table and returns a new one."""

import numpy as np
import pandas as pd

from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import is_tracked, marked, require_lineage
from cellsieve.engine.lineage.family_trees import (
    NO_PARENT,
    child_counts,
    parent_labels,
    parent_rows,
    track_ids,
)
from cellsieve.engine.lineage.flags import review_flags


def rebuild_lineage(objects: pd.DataFrame, geometry: Geometry) -> pd.DataFrame:
    """Bring ``track_id`` and ``flag`` into line with ``parent_label``, after any edit.

    Links to objects that are gone are dropped. An untracked table is returned as it is.

    Parameters
    ----------
    objects
        The object table of a tracked result.
    geometry
        That result's ``run.geometry``.

    Returns
    -------
    pandas.DataFrame
        The table with its tracks numbered and flagged anew.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8, frames=12).truth
    >>> later = result.objects.query("t > 0")
    >>> later = cellsieve.rebuild_lineage(later, result.run.geometry)
    >>> int(later.query("t == 1")["parent_label"].count())
    0
    """
    if not is_tracked(objects):
        return objects
    parents = parent_rows(objects)
    orphaned = objects["parent_label"].notna().to_numpy() & (parents < 0)
    linked = objects.assign(
        track_id=track_ids(objects, parents),
        parent_label=parent_labels(objects, parents),
        link_by_user=marked(objects, "link_by_user") & ~orphaned,
    )
    return linked.assign(flag=pd.array(review_flags(linked, geometry, parents), dtype=str))


def with_typed_links(objects: pd.DataFrame) -> pd.DataFrame:
    """Mark as a user's the parents that were typed into the table since it was last rebuilt.

    They are found by comparison with ``track_id``, which still describes the old links.
    """
    if not is_tracked(objects) or "track_id" not in objects:
        return objects
    parents, tracks = parent_rows(objects), objects["track_id"].to_numpy(float, na_value=np.nan)
    alone = child_counts(parents)[parents] == 1
    regrouped = (parents >= 0) & (alone != (tracks == tracks[parents]))
    in_mid_track = objects["t"] > objects["t"].groupby(tracks).transform("min")
    cleared = (objects["parent_label"].isna() & in_mid_track).to_numpy()
    typed = cleared | np.isin(parents, parents[regrouped])
    return objects.assign(link_by_user=marked(objects, "link_by_user") | typed)


def link(objects: pd.DataFrame, geometry: Geometry, a: int, b: int) -> pd.DataFrame:
    """Say that two labels are one cell. The earlier one gives up any other successor.

    Parameters
    ----------
    objects
        The object table of a tracked result.
    geometry
        That result's ``run.geometry``.
    a, b
        The labels of two objects in different frames, in either order.

    Returns
    -------
    pandas.DataFrame
        A new table. Tracking again keeps the correction.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8, frames=12).truth
    >>> result.objects = cellsieve.link(result.objects, result.run.geometry, 1, 4)
    >>> result.objects.query("parent_label == 1")["label"].tolist()
    [4]
    """
    return _adopt(objects, geometry, (a, b))


def mark_division(
    objects: pd.DataFrame, geometry: Geometry, a: int, b: int, c: int
) -> pd.DataFrame:
    """Say that the earliest of three labels divided into the other two.

    Parameters
    ----------
    objects
        The object table of a tracked result.
    geometry
        That result's ``run.geometry``.
    a, b, c
        The labels of the mother and her daughters, in any order.

    Returns
    -------
    pandas.DataFrame
        A new table. Tracking again keeps the correction.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8, frames=12).truth
    >>> result.objects = cellsieve.mark_division(result.objects, result.run.geometry, 1, 3, 4)
    >>> result.objects.query("parent_label == 1")["label"].tolist()
    [3, 4]
    """
    return _adopt(objects, geometry, (a, b, c))


def unlink(objects: pd.DataFrame, geometry: Geometry, label: int) -> pd.DataFrame:
    """Say that a label comes from no earlier object.

    Parameters
    ----------
    objects
        The object table of a tracked result.
    geometry
        That result's ``run.geometry``.
    label
        The object that is to start a lineage.

    Returns
    -------
    pandas.DataFrame
        A new table. Tracking again keeps the correction.

    Examples
    --------
    >>> import cellsieve
    >>> result = cellsieve.simulate_colony(shape=(128, 128), cells=8, frames=12).truth
    >>> result.objects = cellsieve.unlink(result.objects, result.run.geometry, 3)
    >>> result.objects.query("label == 3")["parent_label"].tolist()
    [<NA>]
    """
    (row,) = _rows_in_time(objects, (label,))
    parents, by_user = parent_rows(objects), marked(objects, "link_by_user")
    if parents[row] < 0:
        raise InputError(f"object {label} is not linked to an earlier one")
    parents[row], by_user[row] = NO_PARENT, True
    edited = objects.assign(parent_label=parent_labels(objects, parents), link_by_user=by_user)
    return rebuild_lineage(edited, geometry)


def _adopt(objects: pd.DataFrame, geometry: Geometry, labels: tuple[int, ...]) -> pd.DataFrame:
    """Make the later objects the only children of the earliest."""
    parent, *children = _rows_in_time(objects, labels)
    times = objects["t"].to_numpy()
    if times[children[0]] == times[parent]:
        raise InputError(
            f"two of these objects are in frame {times[parent]}: "
            "a cell must come before its successor or its daughters"
        )
    parents, by_user = parent_rows(objects), marked(objects, "link_by_user")
    released = parents == parent
    parents[released], by_user[released] = NO_PARENT, False
    parents[children], by_user[children] = parent, True
    edited = objects.assign(parent_label=parent_labels(objects, parents), link_by_user=by_user)
    return rebuild_lineage(edited, geometry)


def _rows_in_time(objects: pd.DataFrame, labels: tuple[int, ...]) -> list[int]:
    require_lineage(objects)
    if len(set(labels)) < len(labels):
        raise InputError(f"choose {len(labels)} different objects")
    rows = pd.Index(objects["label"]).get_indexer(pd.Index(labels))
    if rows.min() < 0:
        raise InputError(f"there is no object {labels[rows.argmin()]}")
    return list(rows[np.argsort(objects["t"].to_numpy()[rows])])
