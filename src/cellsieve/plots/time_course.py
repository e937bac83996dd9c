"""A measure over time, by condition."""

import itertools
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.data.result import Result
from cellsieve.engine.experiment import effects
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.groups import CONDITION, REPLICATE
from cellsieve.engine.lineage.clock import Clock
from cellsieve.plots.data import attach_data
from cellsieve.plots.style import column_title, dress, legend, note


def plot_time_course(
    ax: Axes, results: Sequence[Result] | Experiment, measure: str, control: str | None = None
) -> None:
    """Draw each replicate's mean as a thin line, and the mean of those with its 95% interval."""
    experiment = results if isinstance(results, Experiment) else Experiment(results, control)
    table, run = experiment.over_time(measure), experiment.fields[0].result.run
    if table.empty:
        note(ax, "This has no value in single frames")
        return
    colours, rows = dict(zip(experiment.conditions, itertools.cycle(PALETTE))), []
    for condition, colour in colours.items():
        own = table[table[CONDITION] == condition]
        if own.empty:
            continue
        lines = own.pivot(index=["t", "time"], columns=REPLICATE, values=measure).sort_index()
        means = [effects.mean(frame.dropna()) for _, frame in lines.iterrows()]
        band = pd.DataFrame(means, lines.index, [measure, "mean_low", "mean_high"]).reset_index()
        ax.fill_between(band["time"], band["mean_low"], band["mean_high"], fc=colour, alpha=0.18)
        ax.plot(band["time"], lines, color=colour, lw=0.6, alpha=0.7)
        ax.plot(band["time"], band[measure], color=colour, lw=2, marker="o" * (len(band) == 1))
        rows.append(band.assign(**{CONDITION: condition}, mark="condition mean"))
    time = f"time_{Clock.of(run.geometry).unit}"
    ax.margins(x=0)
    dress(ax, column_title(time), column_title(measure, run.channel_names))
    legend(ax, colours)
    drawn = pd.concat([table.assign(mark="replicate mean"), *rows], ignore_index=True)
    attach_data(ax, drawn.rename(columns={"time": time}))
