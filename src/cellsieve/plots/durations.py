"""How long phases last."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.lineage.cycles import phase_spells
from cellsieve.plots.style import class_colours, dress, ink, note

# Dots drawn per group; the box always describes all values.
MOST_DOTS = 300


def plot_phase_durations(ax: Axes, result: Result) -> None:
    """Draw the length of every stay in a phase that was seen from start to end."""
    if not is_tracked(result.objects):
        note(ax, "Track the objects to time their phases")
        return
    spells = phase_spells(result)
    if spells.empty:
        note(ax, "No phase was seen from its start to its end")
        return
    by_phase = dict(list(spells.groupby("class")["duration"]))
    colours = {name: colour for name, colour in class_colours(result).items() if name in by_phase}
    groups = [by_phase[name].to_numpy() for name in colours]
    plot_groups(ax, list(colours), groups, list(colours.values()))
    # Interphase is often tens of times longer than the others.
    if spells["duration"].max() > 20 * spells["duration"].min():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.set_xlim(left=0)
    dress(ax, f"Duration ({Clock.of(result.run.geometry).unit})")


def plot_groups(
    ax: Axes, names: Sequence[str], groups: Sequence[Array], colours: Sequence[str]
) -> None:
    """Draw each group's values as dots, under a box of their median and quartiles."""
    jitter = np.random.default_rng(0)
    for place, (values, colour) in enumerate(zip(groups, colours, strict=True)):
        shown = jitter.permutation(values)[:MOST_DOTS]
        size = 6 if len(shown) < 30 else 3.5
        heights = place + jitter.uniform(-0.25, 0.25, len(shown))
        ax.plot(shown, heights, "o", color=colour, ms=size, mew=0, alpha=0.65)
    line = {"color": ink(ax), "linewidth": 0.8}
    ax.boxplot(
        list(groups),
        positions=range(len(groups)),
        orientation="horizontal",
        widths=0.6,
        showfliers=False,
        showcaps=False,
        boxprops=line,
        whiskerprops=line,
        medianprops=line | {"linewidth": 1.5},
    )
    titles = [f"{name}\nn = {len(values):,}" for name, values in zip(names, groups, strict=True)]
    ax.set_yticks(range(len(groups)), titles, parse_math=False)
    ax.set_ylim(len(groups) - 0.4, -0.6)
