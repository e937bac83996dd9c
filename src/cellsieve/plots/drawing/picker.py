"""From a click on a plot to an object, and back."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from cellsieve.engine.data.arrays import Array
from cellsieve.plots.drawing.style import ink


class Picker:
    """Knows where each label was drawn."""

    def __init__(self, ax: Axes, labels: Array, points: Array) -> None:
        self._ax, self._labels, self._points = ax, labels, points
        (self._rings,) = ax.plot([], [], "o", mfc="none", mec=ink(ax), ms=9, mew=1.5, zorder=5)

    def nearest(self, x: float, y: float) -> int | None:
        """Return the label drawn nearest on screen to a point in data coordinates."""
        if len(self._labels) == 0:
            return None
        to_screen = self._ax.transData.transform
        offsets = to_screen(self._points) - to_screen((x, y))
        return int(self._labels[np.square(offsets).sum(axis=1).argmin()])

    def mark(self, labels: Iterable[int]) -> None:
        """Ring these objects and no others."""
        points = self._points[np.isin(self._labels, list(labels))]
        self._rings.set_data(points[:, 0], points[:, 1])


def no_picks(ax: Axes) -> Picker:
    return Picker(ax, np.empty(0, np.int64), np.empty((0, 2)))
