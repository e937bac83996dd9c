"""The tables that analyses add to a result."""

from functools import cache
from typing import NamedTuple

import pandas as pd


class Findings(NamedTuple):
    """What the analyses found. The tables are replaced, never changed in place.

    Attributes
    ----------
    objects
        Indexed by label: each object's place and size when it was analysed, and its values.
    foci, profiles
        A row per focus, and per point of a midline; in order of label.
    """

    objects: pd.DataFrame
    foci: pd.DataFrame
    profiles: pd.DataFrame

    @classmethod
    @cache
    def none(cls) -> "Findings":
        empty = pd.DataFrame(columns=["label"], dtype="int64")
        return cls(empty.set_index("label"), empty, empty)


def rows_of(table: pd.DataFrame, labels: "pd.Series[int] | pd.Index[int]") -> pd.DataFrame:
    """Return the rows of a table of foci or profiles that belong to these objects."""
    kept = table["label"].isin(labels)
    return table if kept.all() else table[kept].reset_index(drop=True)
