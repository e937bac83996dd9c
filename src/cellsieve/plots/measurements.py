"""Distributions of any measurement."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.errors import InputError
from cellsieve.plots.drawing.colouring import class_colours
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.picker import Picker, no_picks
from cellsieve.plots.drawing.style import column_title, label_axes, legend, note


def bin_edges(values: Array) -> Array:
    """Return at most 60 equal bins over finite values; whole numbers get whole bins."""
    # A few clumps or specks must not squeeze everything else into one bin.
    low, high = np.percentile(values, (1, 99))
    reach = 2 * (high - low) or np.inf
    values = values[(values >= low - reach) & (values <= high + reach)]
    low, high = values.min(), values.max()
    count = int(np.clip(np.sqrt(len(values)), 8, 60))
    if (values == values.round()).all():
        width = np.ceil((high - low + 1) / count)
        return np.asarray(low - 0.5 + width * np.arange((high - low) // width + 2))
    # Values that differ only by rounding cannot be cut into bins.
    margin = 0.5 if np.isclose(low, high, rtol=1e-9, atol=0) else 0
    return np.linspace(low - margin, high + margin, count + 1)


def plot_histogram(ax: Axes, result: Result, column: str, edges: Array | None = None) -> None:
    """Draw a column's histogram, stacked by class.

    Parameters
    ----------
    column
        A column of numbers in the object table.
    edges
        The edges of the bins, in the column's unit. Give them to compare several histograms.
    """
    values = _values(result, column)
    finite = np.isfinite(values)
    if not finite.any():
        note(ax, "No objects to plot")
        return
    edges, colours = bin_edges(values[finite]) if edges is None else edges, class_colours(result)
    shown = (values >= edges[0]) & (values <= edges[-1])
    below, bars = np.zeros(len(edges) - 1), []
    bins = {f"{column}_from": edges[:-1], f"{column}_to": edges[1:]}
    for name, colour in colours.items():
        chosen = shown & (result.objects["class"] == name).to_numpy()
        above = below + np.histogram(values[chosen], edges)[0]
        ax.stairs(above, edges, baseline=below, fill=True, color=colour, linewidth=0)
        bars.append(pd.DataFrame(bins | {"class": name, "objects": (above - below).astype(int)}))
        below = above
    attach_data(ax, pd.concat(bars))
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    beyond = np.count_nonzero(finite & ~shown)
    title = column_title(column, result.run.channel_names)
    label_axes(ax, title + f"; {beyond:,} beyond this range" * bool(beyond), "Objects")
    legend(ax, colours)


def plot_scatter(ax: Axes, result: Result, x: str, y: str) -> Picker:
    """Draw one column against another, coloured by class.

    Parameters
    ----------
    x, y
        Columns of numbers in the object table.
    """
    points = np.column_stack([_values(result, x), _values(result, y)])
    finite = np.isfinite(points).all(axis=1)
    if not finite.any():
        note(ax, "No objects to plot")
        return no_picks(ax)
    colours, classes = class_colours(result), result.objects["class"]
    size = float(np.clip(120 / np.sqrt(len(points)), 1.2, 5))
    # Rare classes go on top. Markers of a line are drawn many times faster than a scatter's.
    for name in classes.value_counts().index:
        chosen = points[finite & (classes == name).to_numpy()]
        ax.plot(*chosen.T, "o", color=colours[name], ms=size, mew=0, alpha=0.75, rasterized=True)
    label_axes(ax, *(column_title(name, result.run.channel_names) for name in (x, y)))
    attach_data(ax, result.objects.loc[finite, list(dict.fromkeys(["label", "t", "class", x, y]))])
    legend(ax, colours)
    return Picker(ax, result.objects["label"].to_numpy()[finite], points[finite])


def _values(result: Result, column: str) -> Array:
    known = result.objects.select_dtypes(["number", "bool"]).columns
    if len(result.objects) and column not in known:
        raise InputError(f"“{column}” is no column of numbers: choose from {', '.join(known)}")
    return result.objects.reindex(columns=[column])[column].to_numpy(float, na_value=np.nan)
