"""Outlines drawn over the image."""

import math
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patheffects import withStroke

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.overlay import overlay
from cellsieve.engine.data.result import Result
from cellsieve.plots.style import FONT_SIZE, class_colours


def plot_overlay(ax: Axes, result: Result, t: int, image: Array | None = None) -> None:
    """Outline frame `t`'s objects by class on `image`, or fill them if there is none.

    A volume is seen from above, as its maximum projection.
    """
    geometry = result.run.geometry
    # Outlines are one pixel of the picture wide, which is to be about two of the figure.
    picture = overlay_picture(result, result.movie.frame(t), image, int(0.55 * max(ax.bbox.size)))
    height, width = np.multiply(geometry.frame_shape, geometry.spacing)[-2:]
    ax.imshow(picture, extent=(0, width, height, 0))
    ax.set_axis_off()
    decade = 10 ** math.floor(math.log10(width / 4))
    bar = max(multiple * decade for multiple in (1, 2, 5) if multiple * decade <= width / 4)
    right, bottom = 0.96 * width, 0.96 * height
    ax.plot(
        [right - bar, right], [bottom] * 2, color="white", lw=2.5, solid_capstyle="butt",
        path_effects=[withStroke(linewidth=4, foreground="black")], scalex=False, scaley=False,
    )  # fmt: skip
    ax.annotate(
        f"{bar:g} {geometry.unit.replace('u', 'µ')}", (right - bar / 2, bottom), (0, 5),
        textcoords="offset points", ha="center", color="white", fontsize=FONT_SIZE - 1,
        bbox={"facecolor": "black", "alpha": 0.6, "linewidth": 0, "pad": 1},
    )  # fmt: skip


def overlay_picture(result: Result, labels: Array, image: Array | None, size: int) -> Array:
    """Return an RGB picture, about `size` pixels across, of part or all of a frame."""
    return overlay(labels, image, size, partial(_colours_of, result))


def _colours_of(result: Result, labels: Array) -> Array:
    colours, objects = class_colours(result), result.objects
    distinct, places = np.unique(labels, return_inverse=True)
    classes = objects["class"].set_axis(pd.Index(objects["label"])).reindex(distinct)
    palette = to_rgba_array([*colours.values(), "white"])[:, :3]
    return np.asarray(palette[pd.Index(colours).get_indexer(pd.Index(classes))][places])
