"""The lineage tree."""

import heapq
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.edit.review import open_flags
from cellsieve.engine.lineage.clock import Clock
from cellsieve.engine.lineage.columns import is_tracked
from cellsieve.engine.lineage.family_trees import NO_PARENT, parent_rows, roots, track_table
from cellsieve.plots.drawing.colouring import CLASS, colouring
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.picker import Picker, no_picks
from cellsieve.plots.drawing.style import FONT_SIZE, ink, label_axes, legend, note

# The size of the tracks' numbers.
LABEL_POINTS = FONT_SIZE - 2
# Tracks that share a lane begin at least this long after one another's end, or they look like one.
GAP_FRAMES = 2
# So many new tracks are placed beside their neighbours. Any more, as from a new gate, go last.
MOST_NEW_TRACKS = 50
FLAG_COLOUR = "#e5534b"


def plot_lineage_tree(
    ax: Axes, result: Result, colour_by: str = CLASS, *, like: pd.DataFrame | None = None
) -> Picker:
    """Draw each track as a line along time, with its number, and a cross on each open flag.

    Parameters
    ----------
    result
        A tracked result.
    colour_by
        ``class``, ``track``, ``lineage``, or any column of the object table.
    like
        The table of an earlier drawing, with its ``label`` and ``height``, whose order is kept.
        Without it, the largest family is on top.

    Returns
    -------
    Picker
        Finds the object at a point of the plot.

    Examples
    --------
    >>> import cellsieve
    >>> from matplotlib.figure import Figure
    >>> from cellsieve.plots.tree import plot_lineage_tree
    >>> colony = cellsieve.simulate_colony(shape=(96, 96), cells=4, frames=6)
    >>> picker = plot_lineage_tree(Figure().add_subplot(), colony.truth, "length_um")
    """
    objects = result.objects
    if objects.empty or not is_tracked(objects):
        note(ax, "No objects" if objects.empty else "Track the objects to see their lineage")
        return no_picks(ax)
    tracks, painted = track_table(objects), colouring(result, colour_by)
    places = track_layout(tracks, None if like is None else _former_heights(objects, like))
    clock, frames = Clock.of(result.run.geometry), objects["t"].to_numpy(float)
    layout = places.reindex(objects["track_id"])
    y, lanes = layout["height"].to_numpy(), (layout["height"] + layout["lanes"] / 2).max() + 0.5
    x = clock.at(frames)
    parents, shades = parent_rows(objects), painted.places
    born = (parents >= 0) & (objects["track_id"].to_numpy()[parents] != objects["track_id"])
    continues = (parents >= 0) & ~born

    # An object's stroke spans its frame; a stay in one colour is drawn as a single stroke.
    first, _ = roots(np.where(continues & (shades[parents] == shades), parents, NO_PARENT))
    left = clock.at(np.where(parents >= 0, frames[parents] + 0.5, frames - 0.5))
    right = pd.Series(clock.at(frames + 0.5)).groupby(first).max()
    stays = right.index.to_numpy()
    # No other track lies in a mother's descendants' lanes, so its line can be thicker.
    points = ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi * 72
    room = 0.7 * points * layout["lanes"].to_numpy()[stays] / lanes
    widths = np.clip(2 ** np.floor(np.log2(room)), 0.5, 4)
    forks = _strokes(left[born], y[parents[born]], left[born], y[born])
    ax.plot(*forks, color=ink(ax), lw=min(0.6, widths.min() / 2), alpha=0.7)
    for shade, width in np.unique(np.column_stack([shades[stays], widths]), axis=0):
        chosen = (shades[stays] == shade) & (widths == width)
        rows = stays[chosen]
        strokes = _strokes(left[rows], y[rows], right.to_numpy()[chosen], y[rows])
        ax.plot(*strokes, color=painted.palette[int(shade)], lw=width, solid_capstyle="butt")
    flagged = open_flags(objects)
    ax.plot(x[flagged], y[flagged], "X", color=FLAG_COLOUR, mec=ink(ax), mew=0.6, ms=9, zorder=4)
    ax.set_ylim(lanes - 0.5 + 0.02 * lanes, -0.5 - 0.02 * lanes)
    ax.add_artist(_TrackNumbers(places.assign(start=left[tracks["first_row"]]), ink(ax)))
    ax.margins(x=0.01)
    label_axes(ax, f"Time ({clock.unit})")
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    legend(ax, painted.key)
    data = objects[["label", "track_id", "parent_label"]].assign(**{f"time_{clock.unit}": x})
    attach_data(ax, data.assign(height=y, **objects.filter([colour_by])))
    return Picker(ax, objects["label"].to_numpy(), np.column_stack([x, y]))


class _TrackNumbers(Text):
    """The number of each track that has room for it, which depends on the zoom."""

    def __init__(self, places: pd.DataFrame, colour: str) -> None:
        super().__init__(color=colour, fontsize=LABEL_POINTS, va="bottom", in_layout=False)
        self._places = places

    def draw(self, renderer: RendererBase) -> None:
        ax, places = cast(Axes, self.axes), self._places
        (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
        lane = ax.bbox.height / ax.figure.dpi * 72 / abs(bottom - top)
        roomy = places["lanes"] * lane >= LABEL_POINTS + 3
        seen = places["height"].between(top, bottom) & places["start"].between(left, right)
        # Clear of the line, and of the fork that it starts from.
        self.set_transform(offset_copy(ax.transData, ax.get_figure(root=True), 2, 2, "points"))
        for track, place in places[roomy & seen].iterrows():
            self.set(text=str(track), position=(place["start"], place["height"]))
            super().draw(renderer)


def track_layout(tracks: pd.DataFrame, former: "pd.Series[float] | None" = None) -> pd.DataFrame:
    """Give each childless track a lane, and put each mother amid her descendants.

    Families and sisters come in the order of their tracks' `former` heights, if there are any.
    """
    mothers = tracks.index.get_indexer(pd.Index(tracks["parent_track"]))
    generations = [np.asarray(rows) for rows in tracks.groupby("generation").indices.values()]
    lanes = np.array(tracks["daughters"] == 0, float)
    for rows in generations[:0:-1]:
        np.add.at(lanes, mothers[rows], lanes[rows])
    founders, top, rank = generations[0], np.zeros(len(tracks)), np.zeros(len(tracks))
    if former is None:
        rank[founders] = np.where(lanes[founders] > 1, -lanes[founders], 0)
        loners = founders[lanes[founders] == 1]
        rank[loners] = _shared_lanes(tracks.iloc[loners])
    else:
        rank[:] = former.reindex(tracks.index)
    founders, *later = (rows[np.argsort(rank[rows], kind="stable")] for rows in generations)
    top[founders] = _first_lanes(tracks.iloc[founders], lanes[founders])
    for rows in later:
        elder_lanes = pd.Series(lanes[rows]).groupby(mothers[rows]).cumsum() - lanes[rows]
        top[rows] = top[mothers[rows]] + elder_lanes
    return pd.DataFrame({"height": top + (lanes - 1) / 2, "lanes": lanes}, tracks.index)


def _former_heights(objects: pd.DataFrame, like: pd.DataFrame) -> "pd.Series[float]":
    """Return where each track was. A new one goes beside the object that lies nearest to it."""
    heights = like.set_index("label")["height"].reindex(objects["label"]).to_numpy()
    former = pd.Series(heights).groupby(objects["track_id"].to_numpy()).median()
    firsts = objects.drop_duplicates("track_id").set_index("track_id")
    for track in former.index[former.isna()][:MOST_NEW_TRACKS]:
        known = (objects["t"] == firsts["t"][track]).to_numpy() & ~np.isnan(heights)
        steps = objects.loc[known, ["y", "x"]] - firsts.loc[track, ["y", "x"]].astype(float)
        former[track] = (
            heights[known][np.square(steps).sum(axis=1).argmin()] if known.any() else np.inf
        )
    return former


def _first_lanes(founders: pd.DataFrame, lanes: Array) -> Array:
    """Stack families in order. A lone track shares the lane of one that ended before it."""
    tops, used, free_from = np.zeros(len(lanes)), 0.0, np.inf
    for row, (first, last) in enumerate(zip(founders["first_t"], founders["last_t"], strict=True)):
        used += 0 if lanes[row] == 1 and first >= free_from else lanes[row]
        tops[row], free_from = used - lanes[row], last + GAP_FRAMES if lanes[row] == 1 else np.inf
    return tops


def _shared_lanes(tracks: pd.DataFrame) -> Array:
    """Let tracks that are apart in time share a lane, or debris would crowd out families."""
    lanes, busy = np.zeros(len(tracks)), list[tuple[int, int]]()
    for row, (first, last) in enumerate(zip(tracks["first_t"], tracks["last_t"], strict=True)):
        lane = heapq.heappop(busy)[1] if busy and busy[0][0] + GAP_FRAMES <= first else len(busy)
        heapq.heappush(busy, (last, lane))
        lanes[row] = lane
    return lanes


def _strokes(x0: Array, y0: Array, x1: Array, y1: Array) -> tuple[Array, Array]:
    """Join many strokes into one broken line, which is far quicker to draw than a collection."""
    gap = np.full(len(x0), np.nan)
    return np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel()
