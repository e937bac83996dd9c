"""The SuperPlot: conditions compared by their replicates, over the objects that these sum up.

Lord, Velle, Mullins and Fritz-Laylin, Journal of Cell Biology 219:e202001064 (2020).
"""

import itertools
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from natsort import natsorted

from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.data.result import Result
from cellsieve.engine.experiment.caveats import unlike
from cellsieve.engine.experiment.experiment import Experiment
from cellsieve.engine.experiment.groups import CONDITION, REPLICATE
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.style import (
    FONT_SIZE,
    column_title,
    ink,
    label_axes,
    legend,
    note,
    number,
)
from cellsieve.plots.measurements import bin_edges

# Small dots drawn for a condition. The means always describe all values.
MOST_DOTS = 450
# In points. A handful of dots, such as one for each image, can be larger.
DOT_SIZE, FEW_DOTS_SIZE, MEAN_SIZE = 2.5, 4.5, 8
# Half the width of a condition's cloud of dots, where conditions stand 1 apart.
SPREAD = 0.26
# Shapes as well as colours tell the replicates apart, for print in grey.
_MARKERS = "osD^vP<X>p"
# Conditions whose names and effects still fit side by side.
MOST_UPRIGHT = 4


def plot_comparison(
    ax: Axes, results: Sequence[Result] | Experiment, measure: str, control: str | None = None
) -> None:
    """Draw objects as small dots, replicate means as large ones, and the mean of those as a bar.

    Whiskers are 95% confidence intervals. Above each condition is its difference from the control.

    Parameters
    ----------
    results
        A list of results. Only the objects in each one's gate count.
    measure
        One of the measures in ``summarise(results).conditions``, such as "length_um".
    control
        The condition that the others are compared with, as for `summarise`.
    """
    experiment = results if isinstance(results, Experiment) else Experiment(results, control)
    if not any(len(field.counted.objects) for field in experiment.fields):
        note(ax, "No objects to compare")
        return
    values, compared = experiment.values(measure), experiment.compare(measure)
    names = natsorted({replicate for _, replicate in values})
    looks = dict(zip(names, itertools.cycle(zip(PALETTE, _MARKERS, strict=True))))
    # A share is a mean of zeros and hundreds, which would show nothing as dots.
    dotted = not any(measure in field.shares for field in experiment.fields)
    size = FEW_DOTS_SIZE if sum(map(len, values.values())) < 60 else DOT_SIZE
    jitter, rows = np.random.default_rng(0), []
    for place, condition in enumerate(experiment.conditions):
        own = {name: found for (owner, name), found in values.items() if owner == condition}
        offsets = np.linspace(-SPREAD, SPREAD, 2 * len(own) + 3)[2:-2:2]
        for offset, (name, found) in zip(offsets, own.items(), strict=True):
            (colour, marker), key = looks[name], {CONDITION: condition, REPLICATE: name}
            if dotted:
                shown = jitter.permutation(found)[: max(MOST_DOTS // len(own), 1)]
                across = place + jitter.triangular(-SPREAD, 0, SPREAD, len(shown))
                ax.plot(across, shown, "o", color=colour, ms=size, mew=0, alpha=0.45)
                rows.append(pd.DataFrame(key | {"mark": "value", measure: found}))
            centre = place + offset, found.mean()
            ax.plot(*centre, marker, color=colour, ms=MEAN_SIZE, mec=ink(ax), zorder=4)
            rows.append(pd.DataFrame(key | {"mark": "replicate mean", measure: [found.mean()]}))
    _draw_estimates(ax, compared)
    title = column_title(measure, experiment.fields[0].result.run.channel_names)
    differences = " and ".join(unlike(experiment.fields))
    warning = differences and f"The images have different {differences}"
    label_axes(ax, warning, title + _leave_out_strays(ax))
    if len(names) <= len(PALETTE):
        key = {f"{REPLICATE} {n}" if n.isdecimal() else n: looks[n][0] for n in names if n}
        legend(ax, key, beside=True)
    means = compared.drop(columns="measure").rename(columns={"mean": measure})
    attach_data(ax, pd.concat([means.assign(mark="condition mean"), *rows], ignore_index=True))


def _draw_estimates(ax: Axes, compared: pd.DataFrame) -> None:
    colour, places, upright = ink(ax), np.arange(len(compared)), len(compared) <= MOST_UPRIGHT
    ax.hlines(compared["mean"], places - SPREAD, places + SPREAD, colour, lw=1.6, zorder=3)
    ax.vlines(places, compared["mean_low"], compared["mean_high"], colour, lw=1, zorder=3)
    for end in ("mean_low", "mean_high"):
        ax.hlines(compared[end], places - 0.06, places + 0.06, colour, lw=1, zorder=3)
    titles = []
    for place, row in enumerate(compared.to_dict("records")):
        count = f"{row['replicates']} replicate{'s' * (row['replicates'] != 1)}"
        name = textwrap.fill(row[CONDITION], 64 // min(len(compared), MOST_UPRIGHT))
        titles.append(f"{name}\n{count}" if upright else f"{name} (n = {row['replicates']})")
        if upright and np.isfinite(row["difference"]):
            low, high = row["difference_low"], row["difference_high"]
            interval = f"{number(low)} to {number(high)}" if np.isfinite(low) else "no interval"
            ax.text(
                place, 1.01, f"{number(row['difference'], signed=True)}\n({interval})",
                transform=ax.get_xaxis_transform(), ha="center", va="bottom", color=colour,
                fontsize=FONT_SIZE - 1,
            )  # fmt: skip
    ax.set_xticks(
        places, titles, parse_math=False, rotation=0 if upright else 35,
        ha="center" if upright else "right", rotation_mode="anchor",
    )  # fmt: skip
    ax.set_xlim(-0.6, len(compared) - 0.4)


def _leave_out_strays(ax: Axes) -> str:
    """Keep a few far dots from squeezing the rest, and return words that say so."""
    lines = [
        (line.get_markersize() < MEAN_SIZE, np.asarray(line.get_ydata(), float))
        for line in ax.lines
    ]
    dots = np.concatenate([[], *(heights for small, heights in lines if small)])
    if len(dots) == 0:
        return ""
    low, *_, high = bin_edges(dots)
    means = np.concatenate([heights for small, heights in lines if not small])
    low, high = min(low, means.min()), max(high, means.max())
    if not (beyond := np.count_nonzero((dots < low) | (dots > high))):
        return ""
    ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    return f"\n{beyond:,} dots beyond this range"
