"""Where foci lie in cells, and any measurement along each track."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellsieve.engine.data.classes import PALETTE
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked, marked
from cellsieve.engine.lineage.family_trees import parent_rows
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.picker import Picker, no_picks
from cellsieve.plots.drawing.style import column_title, ink, label_axes, legend, note

# Links that are drawn along tracks. More only fill the plot, and overflow matplotlib's renderer.
MOST_LINKS = 6_000


def plot_foci_map(ax: Axes, result: Result | Sequence[Result], channel: int | None = None) -> None:
    """Draw each focus of a whole cell by its distance from midcell and its cell's length.

    If most cells' poles are known, only those are shown, with the old pole to the left.

    Parameters
    ----------
    result
        One result, or several to pool, with a colour per condition.
    channel
        Its number, from 0; by default, the first with foci.
    """
    results = [result] if isinstance(result, Result) else list(result)
    unit = results[0].run.geometry.unit
    distance, length = f"from_midcell_{unit}", f"length_{unit}"
    tables = [_placed_foci(each, length) for each in results if distance in each.foci]
    foci = pd.concat(tables) if tables else pd.DataFrame(columns=["channel"])
    channel = foci["channel"].min() if channel is None else channel
    if (foci := foci[foci["channel"] == channel]).empty:
        return note(ax, "No foci in whole cells: find them in the Analyse dock, or with --foci")
    if oriented := bool(foci["old_pole_known"].mean() > 0.5):
        foci = foci[foci["old_pole_known"]]
    colours = {name: PALETTE[n % len(PALETTE)] for n, name in enumerate(foci["condition"].unique())}
    size = float(np.clip(90 / np.sqrt(len(foci)), 1.2, 4))
    for name, colour in colours.items():
        points = foci.loc[foci["condition"] == name, [distance, length]].to_numpy().T
        ax.plot(*points, "o", color=colour, ms=size, mew=0, alpha=0.7, rasterized=True)
    lengths = np.array([foci[length].min(), foci[length].max()])
    ax.plot(-lengths / 2, lengths, lengths / 2, lengths, color=ink(ax), linewidth=0.6)
    ax.yaxis.set_inverted(True)
    shown = column_title(f"foci_c{channel}", results[0].run.channel_names)
    across = f"{shown}: {column_title(distance).lower()}" + ", old pole left" * oriented
    label_axes(ax, across, column_title(f"cell_{length}"))
    legend(ax, colours)
    return attach_data(ax, foci[["condition", "image", "label", length, distance, "along"]])


def _placed_foci(result: Result, length: str) -> pd.DataFrame:
    run, objects = result.run, result.objects
    cells = objects.loc[~marked(objects, "touches_border"), ["label", length, "old_pole_known"]]
    foci = result.foci.merge(cells, on="label")
    return foci.assign(condition=run.groups.get("condition", ""), image=run.name)


def plot_track_signal(ax: Axes, result: Result, column: str) -> Picker:
    """Draw a column over time: a line per track, which forks at divisions, and the median.

    Of very many tracks, a random sample is drawn. The median and the saved numbers cover all.

    Parameters
    ----------
    column
        A column of numbers in the object table of a tracked result.
    """
    objects, clock = result.objects, Clock.of(result.run.geometry)
    values = objects.reindex(columns=[column])[column].to_numpy(float, na_value=np.nan)
    if not is_tracked(objects) or not (seen := np.isfinite(values)).any():
        note(ax, "This plot needs tracked objects with a value in that column")
        return no_picks(ax)
    points = np.column_stack([clock.at(objects["t"].to_numpy(float)), values])
    parents = parent_rows(objects)
    tracks = objects["track_id"].value_counts().sample(frac=1, random_state=0)
    drawn = tracks.index[tracks.cumsum() - tracks < MOST_LINKS]
    linked = seen & (parents >= 0) & objects["track_id"].isin(drawn).to_numpy(bool)
    # One line with gaps is drawn many times faster than a line per link.
    links = np.stack([points[parents[linked]], points[linked], points[linked] * np.nan], axis=1)
    faint = float(np.clip(3 / np.sqrt(len(drawn)), 0.1, 0.9))
    ax.plot(*links.reshape(-1, 2).T, color=PALETTE[0], linewidth=0.8, alpha=faint, rasterized=True)
    medians = pd.Series(values).groupby(points[:, 0]).median().dropna()
    ax.plot(medians.index, medians, color=ink(ax), linewidth=1.8)
    time = f"time_{clock.unit}"
    label_axes(ax, column_title(time), column_title(column, result.run.channel_names))
    thin = "each track" if len(drawn) == len(tracks) else f"{len(drawn):,} random tracks"
    legend(ax, {thin: PALETTE[0], "median": ink(ax)})
    table = objects[["track_id", "label"]].assign(**{time: points[:, 0], column: values})
    attach_data(ax, table[seen].sort_values(["track_id", time]))
    return Picker(ax, objects["label"].to_numpy()[seen], points[seen])
