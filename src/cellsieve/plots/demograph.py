"""The demograph: profiles along many cells, sorted by length, as a picture of the cell cycle."""

import numpy as np
from matplotlib.axes import Axes

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.lineage.columns import marked
from cellsieve.engine.measure.spans import Spans
from cellsieve.plots.style import FONT_SIZE, column_title, dress, ink, note

# More cells than a plot has rows of pixels add nothing, and each frame used must be read.
MOST_CELLS, MOST_FRAMES = 600, 8
COLUMNS = 240


def plot_demograph(ax: Axes, result: Result, stack: Stack | None = None) -> None:
    """Draw each cell's brightness along its long axis, or its width where there is no image.

    Cells cut by the border are left out, and large results are sampled evenly.
    """
    objects, geometry = result.objects, result.run.geometry
    length = f"length_{geometry.unit}"
    cells = objects[~marked(objects, "touches_border")]
    if length not in objects or cells.empty:
        note(ax, "A demograph needs whole cells with measured lengths")
        return
    # Frames are sampled in proportion to their cells, so that sparse early ones do not dominate.
    frames = np.quantile(cells["t"], np.linspace(0, 1, MOST_FRAMES + 1)[1:], method="lower")
    cells = cells[cells["t"].isin(frames)].sort_values(length)
    cells = cells.iloc[np.unique(np.linspace(0, len(cells) - 1, MOST_CELLS).astype(int))]
    reach = cells[length].max() / 2
    places, profiles = np.linspace(-reach, reach, COLUMNS), {}
    for t in np.unique(cells["t"]):
        present = cells[cells["t"] == t].set_index("label")[length]
        spans = Spans.of(result.movie.frame(t), present.index.to_numpy())
        image = None if stack is None else stack.frame(t).image
        for number, label in enumerate(spans.labels):
            profile = _profile(spans, number, image, geometry.spacing)
            along = np.linspace(-0.5, 0.5, len(profile)) * present[label]
            profiles[label] = np.interp(places, along, profile, left=np.nan, right=np.nan)
    rows = np.array([profiles[label] for label in cells["label"]])
    low, high = np.nanpercentile(rows, (2, 99.5))
    drawn = ax.imshow(
        rows, extent=(-reach, reach, len(rows), 0), aspect="auto", interpolation="nearest",
        cmap="viridis", vmin=low, vmax=high,
    )  # fmt: skip
    dress(ax, column_title(f"distance_from_midcell_{geometry.unit}"), "Cells, sorted by length")
    bar = ax.figure.colorbar(drawn, cax=ax.inset_axes((1.02, 0, 0.03, 1)))
    title = "Width" if stack is None else "Brightness"
    bar.set_label(f"{title} over the cell's mean", color=ink(ax), fontsize=FONT_SIZE)
    bar.ax.tick_params(colors=ink(ax), labelsize=FONT_SIZE - 1)


def _profile(spans: Spans, number: int, image: Array | None, spacing: tuple[float, ...]) -> Array:
    """Return a cell's mean brightness, or its width, at each pixel's step along its long axis."""
    box = tuple(map(slice, spans.low[:, number], spans.high[:, number] + 1))
    mask = spans.frame[box] == spans.labels[number]
    points: Array = np.argwhere(mask)[:, -2:] * np.divide(spacing[-2:], max(spacing[-2:]))
    points -= points.mean(axis=0)
    along = points @ np.linalg.eigh(points.T @ points)[1][:, -1]
    steps = np.linspace(along.min(), along.max(), int(np.ptp(along)) + 2)
    # Overlapping windows, because plain bins alias with the pixel grid.
    weights = np.clip(1.5 - np.abs(along[:, None] - steps), 0, None)
    profile = weights.sum(axis=0)
    if image is not None:
        profile = image[box][mask] @ weights / np.maximum(profile, 1e-9)
    return np.asarray(profile / (profile.mean() or 1))
