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
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.style import column_title, label_axes, legend, note


def plot_time_course(
    ax: Axes, results: Sequence[Result] | Experiment, measure: str, control: str | None = None
) -> None:
    """Draw each replicate's mean as a thin line, and the mean of those with its 95% interval.

    Parameters
    ----------
    results, measure, control
        As for `plot_comparison`.
    """
    experiment = results if isinstance(results, Experiment) else Experiment(results, control)
    courses, run = experiment.over_time(measure), experiment.fields[0].result.run
    colours, rows = dict(zip(experiment.conditions, itertools.cycle(PALETTE))), []
    time = f"time_{Clock.of(run.geometry).unit}"
    for condition, colour in colours.items():
        if (lines := courses[condition].rename_axis(time)).empty:
            continue
        means = [effects.mean(frame.dropna()) for _, frame in lines.iterrows()]
        band = pd.DataFrame(means, lines.index, [measure, "mean_low", "mean_high"]).reset_index()
        ax.fill_between(band[time], band["mean_low"], band["mean_high"], fc=colour, alpha=0.18)
        ax.plot(band[time], lines, color=colour, lw=0.6, alpha=0.7)
        ax.plot(band[time], band[measure], color=colour, lw=2, marker="o" * (len(band) == 1))
        thin = lines.melt(var_name=REPLICATE, value_name=measure, ignore_index=False).reset_index()
        marks = {"replicate mean": thin.dropna(), "condition mean": band}
        rows += [table.assign(**{CONDITION: condition}, mark=m) for m, table in marks.items()]
    if not rows:
        note(ax, "This has no value in single frames")
        return
    ax.margins(x=0)
    label_axes(ax, column_title(time), column_title(measure, run.channel_names))
    legend(ax, colours)
    attach_data(ax, pd.concat(rows))
