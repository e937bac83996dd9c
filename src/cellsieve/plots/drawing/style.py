"""The look that all plots share, on dark and light backgrounds."""

import re
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

FONT_SIZE = 9
_UNITS = {
    "_per_um": "1/µm",
    "_per_px": "1/px",
    "_per_min": "1/min",
    "_per_frame": "1/frame",
    "_um3": "µm³",
    "_um2": "µm²",
    "_um": "µm",
    "_px3": "px³",
    "_px2": "px²",
    "_px": "px",
    "_deg": "°",
    "_min": "min",
    "_frames": "frames",
    "_percent": "%",
}
_NAMES = {"nc_ratio": "Nuclear to cytoplasmic ratio", "objects_per_frame": "Objects per frame"}


def ink(ax: Axes) -> str:
    """Return the colour for text and lines that stands out from the Axes' background."""
    red, green, blue = to_rgb(ax.get_facecolor())
    return "#24292f" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "#e8eaed"


def label_axes(ax: Axes, x: str = "", y: str = "") -> None:
    """Label the axes, and colour their spines and ticks."""
    colour = ink(ax)
    ax.set_axis_on()
    ax.set_xlabel(x, color=colour, fontsize=FONT_SIZE, parse_math=False)
    ax.set_ylabel(y, color=colour, fontsize=FONT_SIZE, parse_math=False)
    ax.tick_params(colors=colour, labelsize=FONT_SIZE - 1)
    for side, spine in ax.spines.items():
        spine.set(visible=side in ("left", "bottom"), edgecolor=colour, linewidth=0.6)


def note(ax: Axes, text: str) -> None:
    """Say why there is no plot."""
    ax.set_axis_off()
    ax.text(
        0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color=ink(ax),
        fontsize=FONT_SIZE, wrap=True, parse_math=False,
    )  # fmt: skip


def legend(ax: Axes, colours: Mapping[str, str], *, beside: bool = False) -> None:
    """Name several colours above or beside the Axes, where they hide no data."""
    if len(colours) < 2:
        return
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    entry_inches = 0.25 + 0.06 * sum(map(len, colours)) / len(colours)
    key = ax.legend(
        [Patch(color=colour) for colour in colours.values()],
        list(colours),
        loc="upper left" if beside else "lower left",
        bbox_to_anchor=(1 if beside else 0, 1),
        ncols=1 if beside else max(1, int(inches / entry_inches)),
        frameon=False,
        labelcolor=ink(ax),
        fontsize=FONT_SIZE - 1,
        handlelength=0.8,
        handletextpad=0.4,
        columnspacing=1,
        borderaxespad=0,
    )
    for text in key.get_texts():
        text.set_parse_math(False)


def number(value: float, *, signed: bool = False) -> str:
    """Write three significant digits, without an exponent for large numbers."""
    sign = "+" if signed else ""
    return f"{value:{sign},.0f}" if abs(value) >= 100 else f"{value:{sign}.3g}"


def column_title(column: str, channel_names: Sequence[str] = ()) -> str:
    """Turn ``area_um2`` into ``Area (µm²)``, and ``foci_c1`` into ``Foci, GFP``."""
    if parts := re.fullmatch(r"(.+)_c(\d+)", column):
        channel = dict(enumerate(channel_names)).get(int(parts[2])) or f"channel {parts[2]}"
        return f"{column_title(parts[1])}, {channel}"
    if column in _NAMES:
        return _NAMES[column]
    suffix = next((suffix for suffix in _UNITS if column.endswith(suffix)), "")
    name = column.removesuffix(suffix).replace("_", " ")
    name = name[:1].upper() + name[1:]
    return f"{name} ({_UNITS[suffix]})" if suffix else name
