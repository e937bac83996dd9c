"""The confusion matrix."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from cellsieve.plots.drawing.data import attach_data
from cellsieve.plots.drawing.style import FONT_SIZE, ink, label_axes, note


def plot_confusion(ax: Axes, table: pd.DataFrame) -> None:
    """Draw counts by true class (rows) and predicted class: blue if right, orange if wrong."""
    counts = table.to_numpy(float)
    if counts.sum() == 0:
        note(ax, "Add samples to see how well the classes are told apart")
        return
    right = np.equal.outer(table.index.to_numpy(object), table.columns.to_numpy(object))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    colours = np.where(right[..., None], to_rgb("#2f8fd0"), to_rgb("#d55e00"))
    opacity = np.where(counts > 0, 0.2 + 0.6 * shares, 0)
    ax.imshow(np.dstack([colours, opacity]), aspect="auto", interpolation="nearest")
    for (row, column), count in np.ndenumerate(counts):
        ax.text(
            column, row, f"{count:.0f}", ha="center", va="center", color=ink(ax),
            fontsize=FONT_SIZE, alpha=1 if count else 0.35,
        )  # fmt: skip
    ax.set_xticks(
        range(table.shape[1]), list(map(str, table.columns)), rotation=35, ha="right",
        rotation_mode="anchor", parse_math=False,
    )  # fmt: skip
    ax.set_yticks(range(len(table)), list(map(str, table.index)), parse_math=False)
    label_axes(ax, "Predicted", "True")
    attach_data(ax, table.rename_axis("true").reset_index(allow_duplicates=True))
