"""Outlines drawn over the image."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patheffects import withStroke
from skimage.measure import find_contours

from cellsieve.engine.data.arrays import Array, LazyArray
from cellsieve.engine.data.classes import ObjectClass
from cellsieve.engine.data.display.overlay import from_above, overlay
from cellsieve.engine.data.geometry import Geometry
from cellsieve.engine.data.result import Result
from cellsieve.engine.lineage.clock import Clock
from cellsieve.plots.drawing.colouring import class_colours
from cellsieve.plots.drawing.style import FONT_SIZE

# For objects that the table lacks, such as those outside a gate.
LEFT_OUT = "#6b6b6b"
# Text stands on this, to be read on any image.
_PLATE = {"facecolor": "black", "alpha": 0.6, "linewidth": 0, "pad": 1.5}


def plot_overlay(
    ax: Axes,
    result: Result,
    t: int,
    image: LazyArray | None = None,
    *,
    window: tuple[slice, slice] | None = None,
    limits: tuple[float, float] | None = None,
) -> None:
    """Outline frame `t`'s objects by class on `image`, or fill them if there is none.

    A volume is seen from above, as its maximum projection. The picture has a scale bar, the time,
    and the edge of the region in which objects count.

    Parameters
    ----------
    window
        The rows and columns to show.
    limits
        The brightness that is drawn as black, and as white.
    """
    geometry, part = result.run.geometry, window or (slice(None),) * 2
    labels, image = from_above(result.movie.lazy_frame(t), image, part)
    # Outlines are one pixel of the picture wide, which is to be about two of the figure.
    picture = overlay_picture(result, labels, image, int(0.55 * max(ax.bbox.size)), limits)
    height, width = np.multiply(labels.shape, geometry.spacing[-2:])
    ax.imshow(picture, extent=(0, width, height, 0))
    ax.set_axis_off()
    if (region := result.run.region) is not None:
        _draw_edges(ax, region.frame(t)[..., *part], geometry.spacing[-2:])
    _draw_scale_bar(ax, width, height, geometry.unit.replace("u", "µ"))
    if geometry.frame_count > 1:
        _write(ax, time_stamp(geometry, t), (0, 1), (6, -6), "left", "top")


def overlay_picture(
    result: Result,
    labels: Array,
    image: Array | None,
    size: int,
    limits: tuple[float, float] | None = None,
) -> Array:
    """Return an RGB picture, about `size` pixels across, of part or all of a frame."""
    return overlay(labels, image, size, partial(_colours_of, result), limits)


def time_stamp(geometry: Geometry, t: int) -> str:
    """Write a frame's time, in one form for the whole movie that tells its frames apart."""
    if not geometry.interval_s:
        return f"frame {t}"
    times = Clock.of(geometry).times * 60
    if geometry.interval_s < 1 or times[-1] < 180:
        return f"{times[t]:.{max(0, 1 - math.floor(math.log10(geometry.interval_s * 2)))}f} s"
    if geometry.interval_s < 60 or abs(geometry.interval_s / 60 % 1 - 0.5) < 0.4:
        return "{} min {:02} s".format(*divmod(round(times[t]), 60))
    minutes = round(times[t] / 60)
    if times[-1] < 3 * 3600:
        return f"{minutes} min"
    return "{} h {:02} min".format(*divmod(minutes, 60))


def draw_class_key(ax: Axes, classes: Sequence[ObjectClass]) -> None:
    """Name several classes in their colours, in a picture's corner."""
    for place, kind in enumerate(classes if len(classes) > 1 else ()):
        shift = -6, -6 - place * (FONT_SIZE + 2.5)
        _write(ax, kind.name, (1, 1), shift, "right", "top", kind.colour)


def _write(
    ax: Axes,
    text: str,
    share: tuple[float, float],
    shift: tuple[float, float],
    across: str,
    up: str,
    colour: str = "white",
) -> None:
    """Write at a `share` of the picture's width and height, and a `shift` in points from there."""
    ax.annotate(
        text, share, shift, "axes fraction", "offset points", ha=across, va=up, color=colour,
        fontsize=FONT_SIZE - 1, bbox=_PLATE, parse_math=False,
    )  # fmt: skip


def _draw_scale_bar(ax: Axes, width: float, height: float, unit: str) -> None:
    decade = 10 ** math.floor(math.log10(width / 4))
    bar = max(multiple * decade for multiple in (1, 2, 5) if multiple * decade <= width / 4)
    right, bottom = 0.96 * width, 0.96 * height
    ax.plot(
        [right - bar, right], [bottom] * 2, color="white", lw=2.5, solid_capstyle="butt",
        path_effects=[withStroke(linewidth=4, foreground="black")], scalex=False, scaley=False,
    )  # fmt: skip
    _write(ax, f"{bar:g} {unit}", (0.96 - bar / width / 2, 0.04), (0, 5), "center", "bottom")


def _draw_edges(ax: Axes, mask: Array, spacing: tuple[float, ...]) -> None:
    for line in find_contours(mask.reshape(-1, *mask.shape[-2:]).any(axis=0), 0.5):
        down, across = ((line + 0.5) * spacing).T
        ax.plot(across, down, "--", color="#f0e442", lw=0.8, scalex=False, scaley=False)


def _colours_of(result: Result, labels: Array) -> Array:
    colours, objects = class_colours(result), result.objects
    distinct, places = np.unique(labels, return_inverse=True)
    classes = objects["class"].set_axis(pd.Index(objects["label"])).reindex(distinct)
    palette = to_rgba_array([*colours.values(), LEFT_OUT])[:, :3]
    return np.asarray(palette[pd.Index(colours).get_indexer(pd.Index(classes))][places])
