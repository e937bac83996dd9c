"""The table rows of corrected objects."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from cellsieve.engine.given.declaration import GIVEN_LABEL
from cellsieve.engine.lineage.columns import is_tracked, marked


def inherited_rows(
    table: pd.DataFrame, measures: pd.DataFrame, sources: Mapping[int, int], class_name: str
) -> pd.DataFrame:
    """Complete new measurements with the rest of each object's row.

    An object that is not in `table` takes the class of its label in `sources`, or else
    `class_name`. It starts a track of its own.
    """
    labels = measures["label"]
    origins = [sources.get(label, label) for label in labels]
    rows = table[table["label"].isin(origins)].set_index("label", drop=False)
    sourced, new = np.isin(origins, rows.index), ~labels.isin(rows.index).to_numpy()
    rows = rows.reindex(origins).reset_index(drop=True)
    for name in measures.columns if table.empty else measures.columns.intersection(table.columns):
        rows[name] = measures[name]
    rows["class"] = rows["class"].where(sourced, class_name).astype(str)
    for name in table.select_dtypes(bool).columns:
        rows[name] = marked(rows, name)
    if GIVEN_LABEL in rows:
        rows[GIVEN_LABEL] = rows[GIVEN_LABEL].fillna(0).astype(np.int64)
    rows.loc[~sourced] = _voting_for(rows[~sourced], class_name)
    if is_tracked(table):
        rows["parent_label"] = rows["parent_label"].mask(new)
        rows["link_by_user"] = marked(rows, "link_by_user") & ~new
    return rows


def checked(rows: pd.DataFrame, labels: Collection[int]) -> pd.DataFrame:
    """Mark the objects that a user has corrected as certain."""
    seen = rows["label"].isin(labels).to_numpy()
    return rows.assign(
        confidence=np.where(seen, 1.0, rows["confidence"].to_numpy(float)),
        doubtful=marked(rows, "doubtful") & ~seen,
        checked=marked(rows, "checked") | seen,
    )


def outlined(rows: pd.DataFrame, labels: Collection[int]) -> pd.DataFrame:
    """Mark the objects whose voxels a user has changed, even if only by painting a neighbour."""
    changed = rows["label"].isin(labels).to_numpy()
    return rows.assign(outline_by_user=marked(rows, "outline_by_user") | changed)


def classified(rows: pd.DataFrame, class_name: str) -> pd.DataFrame:
    """Give rows the class that a user chose; decoding phases over time leaves it alone."""
    chosen = pd.Series(class_name, rows.index, dtype=str)
    return _voting_for(rows, class_name).assign(**{"class": chosen}, class_by_user=True)


def _voting_for(rows: pd.DataFrame, class_name: str) -> pd.DataFrame:
    votes = [name for name in rows.columns if name.startswith("p_")]
    return rows.assign(**{name: float(name == f"p_{class_name}") for name in votes})
