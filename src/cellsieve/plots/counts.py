"""Counts over time."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cellsieve.engine.data.result import Result
from cellsieve.engine.experiment.field import MITOTIC_INDEX, Field, has_mitotic_index
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.phase_order import INTERPHASE, phase_ranks
from cellsieve.plots.drawing.colouring import class_colours
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.style import ink, label_axes, legend, note


def class_counts(result: Result) -> pd.DataFrame:
    """Count each class (columns) in each frame that was run."""
    objects = result.objects
    if objects.empty:
        return pd.DataFrame()
    counts = objects.groupby(["t", "class"]).size().unstack(fill_value=0)
    frames = Field(result, result.run.name).frames
    return counts.reindex(index=frames, columns=list(class_colours(result)), fill_value=0)


def mitotic_index(result: Result) -> "pd.Series[float] | None":
    """Return the percentage of nuclei in mitosis in each frame; None without phases.

    Objects of other classes, such as debris, are not counted.
    """
    if result.objects.empty or not has_mitotic_index(result):
        return None
    counts = class_counts(result)
    ranks = phase_ranks(list(counts.columns))
    nuclei = counts.loc[:, ranks >= INTERPHASE].sum(axis=1)
    return 100 * counts.loc[:, ranks > INTERPHASE].sum(axis=1) / nuclei.where(nuclei > 0)


def plot_class_counts(ax: Axes, result: Result) -> None:
    """Stack the classes' counts over time; for a single frame, draw a bar for each."""
    if result.objects.empty:
        note(ax, "No objects")
        return
    counts, colours = class_counts(result), class_colours(result)
    rows = counts.rename_axis(index="t", columns="class").stack().rename("objects")  # type: ignore[call-overload]
    attach_data(ax, _timed(rows, result))
    if len(counts) == 1:
        places = range(len(colours))
        bars = ax.barh(places, counts.iloc[0], color=list(colours.values()), height=0.6)
        ax.bar_label(bars, fmt="{:,.0f}", color=ink(ax), fontsize=8, padding=3)
        ax.set_yticks(places, list(colours), parse_math=False)
        ax.set_ylim(len(colours), -1)
        ax.margins(x=0.12)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        label_axes(ax, "Objects")
        return
    clock = Clock.of(result.run.geometry)
    times = clock.at(counts.index)
    ax.stackplot(times, counts.to_numpy().T, colors=list(colours.values()), linewidth=0)
    ax.margins(x=0)
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    label_axes(ax, f"Time ({clock.unit})", "Objects")
    legend(ax, colours)


def plot_mitotic_index(ax: Axes, result: Result) -> None:
    """Draw the percentage of nuclei in mitosis over time."""
    index = mitotic_index(result)
    if index is None:
        note(ax, "The mitotic index needs nuclei classed as interphase and as mitotic phases")
        return
    clock = Clock.of(result.run.geometry)
    marker = "o" if len(index) < 30 else ""
    ax.plot(clock.at(index.index), index, color="#d55e00", marker=marker, ms=3, lw=1.4)
    ax.set_ylim(bottom=0)
    label_axes(ax, f"Time ({clock.unit})", "Mitotic index (%)")
    attach_data(ax, _timed(index.rename_axis("t").rename(MITOTIC_INDEX), result))


def _timed(values: "pd.Series[float]", result: Result) -> pd.DataFrame:
    table, clock = values.reset_index(), Clock.of(result.run.geometry)
    table.insert(1, f"time_{clock.unit}", clock.at(table["t"]))
    return table
