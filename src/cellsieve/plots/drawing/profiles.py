"""What plots of profiles along cells share: the profiles, the channel, and a common grid."""

from contextlib import suppress

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cellsieve.engine.analysis.frame import cell_midlines
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.findings import rows_of
from cellsieve.engine.data.frame import Frame
from cellsieve.engine.data.result import Result
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.edit.source_image import as_measured
from cellsieve.engine.errors import InputError
from cellsieve.engine.measure.spans import Spans
from cellsieve.io.results.source_image import source_image
from cellsieve.plots.drawing.style import FONT_SIZE, ink

# Places along the longest cell.
_PLACES = 160


def profiles_of(result: Result, cells: pd.DataFrame, stack: Stack | None) -> pd.DataFrame:
    """Return the stored profiles of these cells, or measure them; with no image, only widths."""
    if "t" in result.findings.profiles:
        return rows_of(result.findings.profiles, cells["label"])
    if stack is None:
        with suppress(InputError):
            stack = source_image(result)
    stack, geometry, tables = stack and as_measured(stack, result), result.run.geometry, []
    for t in np.unique(cells["t"]).tolist():
        labels, rows = result.movie.frame(t), cells[cells["t"] == t]
        frame = stack.frame(t) if stack else Frame((labels,), geometry.spacing, geometry.unit, t=t)
        spans = Spans.of(labels, rows["label"].to_numpy(np.uint32))
        tables.append(cell_midlines(spans, frame, rows, stack is not None))
    return pd.concat(tables, ignore_index=True)


def shown_column(result: Result, profiles: pd.DataFrame, channel: int | None) -> str:
    """Name the column to show: that of `channel`, or else of a fluorescent one, or the width."""
    run, signals = result.run, list(profiles.filter(regex=r"^corrected_mean_c\d+$"))
    if channel is not None:
        if not signals:
            raise InputError(f"the image of {run.name} is needed to show a channel")
        if not 0 <= channel < len(signals):
            raise InputError(f"there is no channel {channel}: the image has {len(signals)}")
        return f"corrected_mean_c{channel}"
    others = sorted(
        range(len(signals)), key=lambda n: (n not in run.analysis.foci, n == run.channel)
    )
    # Where cells are darker than the background, the poles would look like a polar signal.
    lit = (f"corrected_mean_c{n}" for n in others if profiles[f"corrected_mean_c{n}"].median() > 0)
    return next(lit, f"width_{run.geometry.unit}")


def on_grid(profiles: pd.DataFrame, column: str, unit: str, reach: float) -> pd.DataFrame:
    """Return a row per label, with a column per distance from midcell up to `reach`."""
    places, labels = np.linspace(-reach, reach, _PLACES), profiles["label"].to_numpy()
    firsts = np.flatnonzero(np.diff(labels, prepend=0))
    cells = np.split(profiles[[f"from_midcell_{unit}", column]].to_numpy(float), firsts)[1:]
    rows = [np.interp(places, cell[:, 0], cell[:, 1], left=np.nan, right=np.nan) for cell in cells]
    return pd.DataFrame(np.reshape(rows, (-1, _PLACES)), labels[firsts], places)


def add_colour_bar(ax: Axes, values: Array, title: str) -> None:
    """Scale the colours of the Axes' last picture to `values`, and say what they mean."""
    drawn, finite = (ax.images or ax.collections)[-1], values[np.isfinite(values)]
    drawn.set_clim(*np.percentile(finite, (2, 99.5)) if len(finite) else (0, 1))
    bar = ax.figure.colorbar(drawn, cax=ax.inset_axes((1.02, 0, 0.03, 1)))
    bar.set_label(title, color=ink(ax), fontsize=FONT_SIZE, parse_math=False)
    bar.ax.tick_params(colors=ink(ax), labelsize=FONT_SIZE - 1)
