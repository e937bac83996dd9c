"""How long phases and cell cycles last."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.data.result import Result
from cellsieve.engine.experiment.field import Field
from cellsieve.engine.experiment.gates import tracks_in_gate
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.lineage.cycles import phase_spells
from cellsieve.plots.drawing.colouring import class_colours
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.style import column_title, ink, label_axes, note

# Dots drawn per group; the box always describes all values.
MOST_DOTS = 300
NO_CYCLE = "No sound cycle was seen from birth to division"


def plot_phase_durations(ax: Axes, result: Result) -> None:
    """Draw the length of every stay in a phase that was seen from start to end."""
    if not is_tracked(result.objects):
        note(ax, "Track the objects to time their phases")
        return
    spells = phase_spells(result)
    spells = spells[tracks_in_gate(result, spells["track_id"])]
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
    duration = f"duration_{Clock.of(result.run.geometry).unit}"
    label_axes(ax, column_title(duration))
    attach_data(ax, spells.rename(columns={"duration": duration}))


def plot_cycle_durations(ax: Axes, result: Result) -> None:
    """Draw the length of each sound cycle, by generation."""
    cycles, unit = Field(result, result.run.name).cycles, Clock.of(result.run.geometry).unit
    if cycles.empty:
        note(ax, NO_CYCLE)
        return
    groups = cycles.groupby("generation")[f"duration_{unit}"]
    names = [f"generation {generation}" for generation, _ in groups]
    plot_groups(ax, names, [values.to_numpy() for _, values in groups], PALETTE[:1] * len(names))
    ax.set_xlim(0, 1.05 * cycles[f"duration_{unit}"].max())
    label_axes(ax, f"Birth to division ({unit})")
    attach_data(ax, cycles[["track_id", "generation", f"duration_{unit}"]])


def plot_division_lengths(ax: Axes, result: Result) -> None:
    """Draw each sound cycle's length at division against its length at birth."""
    cycles, unit = Field(result, result.run.name).cycles, result.run.geometry.unit
    x, y = f"birth_length_{unit}", f"division_length_{unit}"
    if cycles.empty or x not in cycles:
        note(ax, NO_CYCLE if cycles.empty else "These objects have no measured lengths")
        return
    ax.plot(cycles[x], cycles[y], "o", color=PALETTE[0], ms=3.5, mew=0, alpha=0.7)
    label_axes(ax, column_title(x), column_title(y))
    attach_data(ax, cycles[["track_id", x, y]])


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
