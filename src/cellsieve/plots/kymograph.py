"""The kymograph: one cell's profile in each frame, after those of its ancestors."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellsieve.engine.analysis.midlines import poles_of
from cellsieve.engine.data.arrays import Mask
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked, marked
from cellsieve.engine.lineage.family_trees import parent_rows, roots
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.profiles import add_colour_bar, on_grid, profiles_of, shown_column
from cellsieve.plots.drawing.style import column_title, ink, label_axes, note


def plot_kymograph(
    ax: Axes,
    result: Result,
    stack: Stack | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> None:
    """Draw a column per frame, with the cell's signal from pole to pole. Lines mark divisions.

    Parameters
    ----------
    stack, channel
        As for `plot_demograph`.
    track
        The ``track_id`` of the last cell shown; by default, one with the longest ancestry.
    """
    objects, geometry, unit = result.objects, result.run.geometry, result.run.geometry.unit
    if objects.empty or not is_tracked(objects) or f"length_{unit}" not in objects:
        return note(ax, "A kymograph needs tracked cells with measured lengths")
    cells = _ancestry(objects, track)
    profiles = profiles_of(result, cells, stack)
    column, reach = shown_column(result, profiles, channel), cells[f"length_{unit}"].max() / 2
    rows = on_grid(profiles, column, unit, reach).reindex(cells["label"])
    values, backwards = rows.to_numpy(float, copy=True), _backwards(profiles, cells["label"])
    values[backwards] = values[backwards, ::-1]
    clock, frames = Clock.of(geometry), cells["t"].to_numpy(int)
    picture = np.full((np.ptp(frames) + 1, values.shape[1]), np.nan)
    picture[frames - frames[0]] = values
    edges = clock.at(np.arange(frames[0], frames[-1] + 2) - 0.5)
    places = np.linspace(-reach, reach, values.shape[1] + 1)
    ax.pcolormesh(edges, places, picture.T, cmap="viridis", rasterized=True)
    for birth in frames[1:][np.diff(cells["track_id"].to_numpy(int)) != 0]:
        ax.axvline(edges[birth - frames[0]], color=ink(ax), linewidth=0.6, linestyle=":")
    known = marked(cells, "old_pole_known")[-1] and "t" in result.findings.profiles
    time, distance = f"time_{clock.unit}", f"from_midcell_{unit}"
    last = f"; track {cells['track_id'].iloc[-1]} and its ancestors"
    label_axes(
        ax, column_title(time) + last, column_title(distance) + "\nits old pole down" * bool(known)
    )
    add_colour_bar(ax, values, column_title(column, result.run.channel_names))
    table = cells[["track_id", "label"]].assign(**{time: clock.at(frames)})
    table = table.iloc[np.repeat(np.arange(len(cells)), values.shape[1])].assign(
        **{distance: np.tile(rows.columns, len(cells)), column: values.ravel()}
    )
    return attach_data(ax, table[np.isfinite(values.ravel())])


def _ancestry(objects: pd.DataFrame, track: int | None) -> pd.DataFrame:
    """Return the rows of a track and of its ancestors, in order of time."""
    parents = parent_rows(objects)
    depths = roots(parents)[1]
    if track is not None:
        depths = np.where(objects["track_id"].to_numpy(int) == track, depths, -1)
        if depths.max() < 0:
            raise InputError(f"there is no track {track}")
    rows = [int(depths.argmax())]
    while parents[rows[-1]] >= 0:
        rows.append(parents[rows[-1]])
    return objects.iloc[rows[::-1]]


def _backwards(profiles: pd.DataFrame, labels: "pd.Series[int]") -> Mask:
    """Mark the cells whose midline runs against that of the last cell, from frame to frame."""
    poles = poles_of(profiles).reindex(labels).to_numpy()
    axes = poles[:, 2:] - poles[:, :2]
    turns = np.append((axes[1:] * axes[:-1]).sum(axis=1) < 0, False)
    return np.asarray(np.cumsum(turns[::-1])[::-1] % 2 == 1)
