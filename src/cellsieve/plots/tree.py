"""The lineage tree."""

import heapq
import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.lineage.family_trees import NO_PARENT, parent_rows, roots, track_table
from cellsieve.plots.picker import Picker, no_picks
from cellsieve.plots.style import class_colours, dress, ink, legend, note


def plot_lineage_tree(ax: Axes, result: Result) -> Picker:
    """Draw each track as a line along time, coloured by class, with the largest family on top."""
    objects = result.objects
    if objects.empty or not is_tracked(objects):
        note(ax, "No objects" if objects.empty else "Track the objects to see their lineage")
        return no_picks(ax)
    clock, frames = Clock.of(result.run.geometry), objects["t"].to_numpy(float)
    layout = track_layout(track_table(objects)).reindex(objects["track_id"])
    y, lanes = layout["height"].to_numpy(), (layout["height"] + layout["lanes"] / 2).max() + 0.5
    x = clock.at(frames)
    parents, classes = parent_rows(objects), objects["class"].to_numpy(object)
    born = (parents >= 0) & (objects["track_id"].to_numpy()[parents] != objects["track_id"])
    continues = (parents >= 0) & ~born

    # An object's stroke spans its frame; a stay in one class is drawn as a single stroke.
    first, _ = roots(np.where(continues & (classes[parents] == classes), parents, NO_PARENT))
    left = clock.at(np.where(parents >= 0, frames[parents] + 0.5, frames - 0.5))
    right = pd.Series(clock.at(frames + 0.5)).groupby(first).max()
    stays = right.index.to_numpy()
    # No other track lies in a mother's descendants' lanes, so its line can be thicker.
    points = ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi * 72
    room = 0.7 * points * layout["lanes"].to_numpy()[stays] / lanes
    widths = np.clip(2 ** np.floor(np.log2(room)), 0.5, 4)
    forks = _strokes(left[born], y[parents[born]], left[born], y[born])
    ax.plot(*forks, color=ink(ax), lw=min(0.6, widths.min() / 2), alpha=0.7)
    colours = class_colours(result)
    for (name, colour), width in itertools.product(colours.items(), np.unique(widths)):
        chosen = (classes[stays] == name) & (widths == width)
        rows = stays[chosen]
        strokes = _strokes(left[rows], y[rows], right.to_numpy()[chosen], y[rows])
        ax.plot(*strokes, color=colour, lw=width, solid_capstyle="butt")
    ax.set_ylim(lanes - 0.5 + 0.02 * lanes, -0.5 - 0.02 * lanes)
    ax.margins(x=0.01)
    dress(ax, f"Time ({clock.unit})")
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    legend(ax, colours)
    return Picker(ax, objects["label"].to_numpy(), np.column_stack([x, y]))


def track_layout(tracks: pd.DataFrame) -> pd.DataFrame:
    """Give each childless track a lane, and put each mother amid her descendants."""
    mothers = tracks.index.get_indexer(pd.Index(tracks["parent_track"]))
    generations = [np.asarray(rows) for rows in tracks.groupby("generation").indices.values()]
    lanes = np.array(tracks["daughters"] == 0, float)
    for rows in generations[:0:-1]:
        np.add.at(lanes, mothers[rows], lanes[rows])
    top = np.zeros(len(tracks))
    founders = generations[0][np.argsort(-lanes[generations[0]], kind="stable")]
    families, loners = founders[lanes[founders] > 1], founders[lanes[founders] == 1]
    top[families] = np.cumsum(lanes[families]) - lanes[families]
    top[loners] = lanes[families].sum() + _shared_lanes(tracks.iloc[loners])
    for rows in generations[1:]:
        elder_lanes = pd.Series(lanes[rows]).groupby(mothers[rows]).cumsum() - lanes[rows]
        top[rows] = top[mothers[rows]] + elder_lanes
    return pd.DataFrame({"height": top + (lanes - 1) / 2, "lanes": lanes}, tracks.index)


def _shared_lanes(tracks: pd.DataFrame) -> Array:
    """Let tracks that are apart in time share a lane, or debris would crowd out families."""
    lanes, busy = np.zeros(len(tracks)), list[tuple[int, int]]()
    for row, (first, last) in enumerate(zip(tracks["first_t"], tracks["last_t"], strict=True)):
        # A free frame between two tracks keeps them from looking like one.
        lane = heapq.heappop(busy)[1] if busy and busy[0][0] + 1 < first else len(busy)
        heapq.heappush(busy, (last, lane))
        lanes[row] = lane
    return lanes


def _strokes(x0: Array, y0: Array, x1: Array, y1: Array) -> tuple[Array, Array]:
    """Join many strokes into one broken line, which is far quicker to draw than a collection."""
    gap = np.full(len(x0), np.nan)
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()
