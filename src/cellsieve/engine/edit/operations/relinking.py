"""Keeping a lineage whole around objects whose outlines were corrected."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.lineage.columns import is_tracked, marked, positions, radii, size_column
from cellsieve.engine.lineage.flags import JUMP_RADII


def with_parents(
    table: pd.DataFrame, parents: Mapping[int, int | None], *, by_user: bool = False
) -> pd.DataFrame:
    """Give each label in `parents` its parent, or none."""
    chosen = table["label"].isin(parents).to_numpy()
    column = table["parent_label"].astype("Int64")
    column[chosen] = pd.array([parents[label] for label in table["label"][chosen]], "Int64")
    marks = np.where(chosen, by_user, marked(table, "link_by_user"))
    return table.assign(parent_label=column, link_by_user=marks)


def rows_of(table: pd.DataFrame, labels: Sequence[int]) -> pd.DataFrame:
    """Return the rows of `labels`, in that order."""
    return table.take(pd.Index(table["label"]).get_indexer(pd.Index(labels)))


def is_as_large_as_all(size: float, parts: Array) -> bool:
    """Tell whether a size is nearer in ratio to the sum of `parts` than to the largest of them."""
    return bool(size**2 > parts.sum() * parts.max())


def after_merge(table: pd.DataFrame, kept: int, parts: pd.DataFrame) -> pd.DataFrame:
    """Give the merged object the children of all its `parts`, and the first parent among them."""
    if not is_tracked(table):
        return table
    parents = table["parent_label"].mask(table["parent_label"].isin(parts["label"]), kept)
    known = parts["parent_label"].dropna()
    if len(known):
        parents = parents.mask(table["label"] == kept, known.iloc[0])
    return table.assign(parent_label=parents)


def after_split(
    table: pd.DataFrame, label: int, parts: Sequence[int], geometry: Geometry
) -> pd.DataFrame:
    """Link the `parts` of `label` to what came before it and after it."""
    if not is_tracked(table):
        return table
    return with_forebears(with_heirs(table, label, parts, geometry), label, parts, geometry)


def with_heirs(
    table: pd.DataFrame, label: int, parts: Sequence[int], geometry: Geometry
) -> pd.DataFrame:
    """Hand each child of `label` to the nearest of its `parts`, and link any part that has none."""
    children = table["parent_label"].isin([label]).to_numpy(bool)
    nearest = _distances(table[children], rows_of(table, parts), geometry).argmin(axis=1)
    parents = table["parent_label"].copy()
    parents[children] = np.array(parts)[nearest]
    return _joined_to_next(table.assign(parent_label=parents), parts, geometry)


def with_forebears(
    table: pd.DataFrame, label: int, parts: Sequence[int], geometry: Geometry
) -> pd.DataFrame:
    """Give the parent of `label` to the nearest of its `parts`, and find one for the others.

    Where no track ends nearby and the parent is as large as both parts, it has divided.
    """
    own, pieces = rows_of(table, [label]), rows_of(table, parts)
    if own["parent_label"].isna().all():
        return _joined_to_previous(table, parts, geometry)
    parent = int(own["parent_label"].iloc[0])
    before, size = rows_of(table, [parent]), size_column(geometry, table)
    if (heir := parts[int(_distances(before, pieces, geometry).argmin())]) != label:
        by_user = bool(marked(own, "link_by_user")[0])
        table = with_parents(with_parents(table, {label: None}), {heir: parent}, by_user=by_user)
    table = _joined_to_previous(table, parts, geometry)
    orphans = np.array(parts)[rows_of(table, parts)["parent_label"].isna()]
    only_child = len(parts) == 2 and table["parent_label"].isin([parent]).sum() == 1
    if only_child and is_as_large_as_all(before[size].iloc[0], pieces[size].to_numpy()):
        return with_parents(table, dict.fromkeys(orphans.tolist(), parent))
    return table


def after_adding(table: pd.DataFrame, labels: Collection[int], geometry: Geometry) -> pd.DataFrame:
    """Link new objects of one frame to the tracks that end or begin beside them."""
    if not is_tracked(table) or not labels:
        return table
    return _joined_to_next(_joined_to_previous(table, labels, geometry), labels, geometry)


def _joined_to_previous(
    table: pd.DataFrame, labels: Collection[int], geometry: Geometry
) -> pd.DataFrame:
    """Continue tracks that end in the frame before, or that skip this one."""
    new = table[table["label"].isin(labels)]
    t, parents = new["t"].iloc[0], table["parent_label"]
    ends = table[(table["t"] == t - 1) & ~table["label"].isin(parents[table["t"] == t].dropna())]
    for label, end in _paired(new[new["parent_label"].isna()], ends, geometry):
        parents = table["parent_label"]
        beyond = table.assign(parent_label=parents.mask(parents.isin([end]), label))
        table = with_parents(beyond, {label: end})
    return table


def _joined_to_next(
    table: pd.DataFrame, labels: Collection[int], geometry: Geometry
) -> pd.DataFrame:
    """Lead into tracks that begin in the next frame, unless a user said that they begin there."""
    new, parents = table[table["label"].isin(labels)], table["parent_label"]
    starts = (table["t"] == new["t"].iloc[0] + 1) & parents.isna() & ~marked(table, "link_by_user")
    pairs = _paired(new[~new["label"].isin(parents.dropna())], table[starts], geometry)
    return with_parents(table, {start: label for label, start in pairs})


def _paired(new: pd.DataFrame, others: pd.DataFrame, geometry: Geometry) -> list[tuple[int, int]]:
    """Pair the labels of two sets of rows by distance. No pair is so far apart as to be a jump."""
    from scipy.optimize import linear_sum_assignment

    steps = _distances(new, others, geometry) / radii(new, geometry)[:, None]
    rows, columns = linear_sum_assignment(np.minimum(steps, JUMP_RADII))
    near = steps[rows, columns] < JUMP_RADII
    ours, theirs = new["label"].iloc[rows[near]], others["label"].iloc[columns[near]]
    return list(zip(ours.tolist(), theirs.tolist(), strict=True))


def _distances(rows: pd.DataFrame, others: pd.DataFrame, geometry: Geometry) -> Array:
    steps = positions(rows, geometry)[:, None] - positions(others, geometry)
    return np.asarray(np.linalg.norm(steps, axis=2))
