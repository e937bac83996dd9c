"""The numbers behind a plot, which are saved beside its picture."""

from weakref import WeakKeyDictionary

import pandas as pd
from matplotlib.axes import Axes

_TABLES = WeakKeyDictionary[Axes, pd.DataFrame]()


def attach_data(ax: Axes, table: pd.DataFrame) -> None:
    """Say what was drawn: a row per mark, with units in the column names. The index is lost."""
    _TABLES[ax] = table


def plotted_data(ax: Axes) -> pd.DataFrame | None:
    """Return what a plot drew on `ax`; None if it had nothing to draw."""
    return _TABLES.get(ax)
