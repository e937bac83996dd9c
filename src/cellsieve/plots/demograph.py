"""The demograph: profiles along many cells, sorted by length, as a picture of the cell cycle."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.lineage.columns import marked
from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.profiles import add_colour_bar, on_grid, profiles_of, shown_column
from cellsieve.plots.drawing.style import column_title, ink, label_axes, note

Orientation: TypeAlias = Literal["auto", "old pole", "brighter half", "none"]

# More cells than a plot has rows of pixels add nothing.
MOST_CELLS = 600
# Without stored profiles, each frame that is used must be read.
MOST_FRAMES = 8


def plot_demograph(
    ax: Axes,
    result: Result | Sequence[Result],
    stack: Stack | None = None,
    channel: int | None = None,
    orient: Orientation = "auto",
) -> None:
    """Draw a row per whole cell with its signal from pole to pole, in a block per condition.

    Parameters
    ----------
    result
        One result, or several to pool. Many cells are sampled evenly by length.
    stack
        The first result's image. It is needed only if that has neither profiles nor a file.
    channel
        Its number, from 0. By default, a fluorescent one; with none, the cells' width is shown.
    orient
        What goes to the left. "old pole" leaves out the cells whose poles are not known; "auto"
        takes it if most are known, and otherwise the "brighter half".

    Examples
    --------
    >>> import cellsieve
    >>> from matplotlib.figure import Figure
    >>> from cellsieve.plots.demograph import plot_demograph
    >>> colony = cellsieve.simulate_colony(shape=(96, 96), cells=4, frames=6)
    >>> plot_demograph(Figure().add_subplot(), colony.truth, colony.stack)
    """
    if orient not in get_args(Orientation):
        raise InputError(f"orient must be one of {get_args(Orientation)}, not {orient!r}")
    results = [result] if isinstance(result, Result) else list(result)
    unit = results[0].run.geometry.unit
    if any(each.run.geometry.unit != unit for each in results):
        return note(ax, "Results with and without a pixel size cannot be pooled")
    cells = pd.concat([_whole_cells(r).assign(result=n) for n, r in enumerate(results)])
    if orient == "auto":
        mostly_known = 2 * cells["known"].sum() > len(cells)
        orient = "old pole" if mostly_known else "brighter half"
    if orient == "old pole":
        cells = cells[cells["known"]]
    if cells.empty:
        known = " and known poles" * (orient == "old pole")
        return note(ax, f"A demograph needs whole cells with measured lengths{known}")
    cells = pd.concat(map(_sampled, (b for _, b in cells.groupby("condition", sort=False))))
    rows, column = _rows(results, cells, stack, channel)
    values = rows.to_numpy(float) / np.abs(rows).mean(axis=1).to_numpy()[:, None].clip(1e-30)
    if orient == "brighter half" and column.startswith("width"):
        orient = "none"
    if orient == "brighter half":
        backwards = np.nansum(values * rows.columns.to_numpy(float), axis=1) > 0
        values[backwards] = values[backwards, ::-1]
    reach, distance = float(rows.columns[-1]), f"from_midcell_{unit}"
    ax.imshow(values, "viridis", aspect="auto", extent=(-reach, reach, len(values), 0))
    side = "" if orient == "none" else f", {orient} left"
    label_axes(ax, column_title(distance) + side, "Cells, sorted by length")
    _name_blocks(ax, cells["condition"])
    shown = "Width" if column.startswith("width") else "signal" + column[len("corrected_mean") :]
    title = column_title(shown, results[0].run.channel_names)
    add_colour_bar(ax, values, f"{title}, over the cell's mean")
    table = cells[["condition", "image", "label"]].assign(row=np.arange(len(cells)))
    table = table.iloc[np.repeat(np.arange(len(cells)), values.shape[1])].assign(
        **{distance: np.tile(rows.columns, len(cells)), f"relative_{column}": values.ravel()}
    )
    return attach_data(ax, table[np.isfinite(values.ravel())])


def _whole_cells(result: Result) -> pd.DataFrame:
    objects, run, stored = result.objects, result.run, "t" in result.findings.profiles
    cells = objects.reindex(columns=["label", "t", "z"]).assign(
        length=objects.get(f"length_{run.geometry.unit}", np.nan),
        known=marked(objects, "old_pole_known") & stored,
        condition=run.groups.get("condition", ""),
        image=run.name,
    )
    cells = cells[cells["length"].notna() & ~marked(objects, "touches_border")]
    if stored or cells.empty:
        return cells
    # Frames are sampled in proportion to their cells, so that sparse early ones do not dominate.
    frames = np.quantile(cells["t"], np.linspace(0, 1, MOST_FRAMES + 1)[1:], method="lower")
    return cells[cells["t"].isin(frames)]


def _sampled(cells: pd.DataFrame) -> pd.DataFrame:
    chosen = np.unique(np.linspace(0, len(cells) - 1, MOST_CELLS).astype(int))
    return cells.sort_values("length", kind="stable").iloc[chosen]


def _rows(
    results: list[Result], cells: pd.DataFrame, stack: Stack | None, channel: int | None
) -> tuple[pd.DataFrame, str]:
    """Return the cells' profiles on one grid, and the column that they show."""
    profiles = {
        n: profiles_of(results[n], cells[cells["result"] == n], None if n else stack)
        for n in cells["result"].unique().tolist()
    }
    unit = results[0].run.geometry.unit
    columns = [shown_column(results[n], table, channel) for n, table in profiles.items()]
    column = (
        columns[0] if all(columns[0] in table for table in profiles.values()) else f"width_{unit}"
    )
    grids = {n: on_grid(p, column, unit, cells["length"].max() / 2) for n, p in profiles.items()}
    return pd.concat(grids).reindex(pd.MultiIndex.from_frame(cells[["result", "label"]])), column


def _name_blocks(ax: Axes, conditions: "pd.Series[str]") -> None:
    sizes = conditions.groupby(conditions.to_numpy(), sort=False).size()
    if len(sizes) > 1:
        ends = sizes.cumsum()
        ax.set_yticks(ends - sizes / 2, sizes.index, rotation=90, va="center", parse_math=False)
        for end in ends.iloc[:-1]:
            ax.axhline(end, color=ink(ax), linewidth=0.8)
