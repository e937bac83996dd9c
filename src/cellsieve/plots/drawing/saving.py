"""A plot as a file for a paper, with its numbers beside it."""

import warnings
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import cast

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.errors import InputError
from cellsieve.io.atomic import atomic_path
from cellsieve.io.tables import write_table
from cellsieve.plots.drawing.data import plotted_data

SIGNATURE = "cellsieve figure"
_METADATA: dict[str, dict[str, str | None]] = {
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
    ".png": {"Software": SIGNATURE},
}
FORMATS = tuple(_METADATA)
INCHES = (5.4, 3.6)
# For PNG, and for the images within a plot: what journals ask of line art with shading.
PRINT_DPI = 600
# Text is stored as text, in a font that drawing programs can edit, and not as outlines. The salt
# makes an SVG's element names, and so the whole file, the same each time.
_EDITABLE = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "cellsieve"}
_HEADER_BYTES = 4096
# matplotlib's settings are shared by all threads.
_saving = Lock()


def white_axes(inches: tuple[float, float]) -> Axes:
    return Figure(inches, facecolor="white", layout="constrained").add_subplot(facecolor="white")


def figure_bytes(ax: Axes, suffix: str, dpi: float = PRINT_DPI) -> bytes:
    buffer = BytesIO()
    figure = ax.get_figure(root=True)
    assert figure is not None
    with _saving, rc_context(_EDITABLE), warnings.catch_warnings():  # type: ignore[arg-type]
        if suffix == ".svg":  # Whatever shows it draws the text, with fonts of its own.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(
            buffer, format=suffix[1:], dpi=dpi, facecolor="auto", metadata=_METADATA[suffix]
        )
    return buffer.getvalue()


def figure_pixels(ax: Axes) -> Array:
    """Return the whole figure as 8-bit RGB."""
    canvas = FigureCanvasAgg(cast(Figure, ax.figure))
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def data_path(path: Path) -> Path:
    """Name a plot's table so that ``objects.svg`` cannot replace a result's ``objects.csv``."""
    return path.with_name(f"{path.stem}.data.csv")


def require_no_data_at(path: Path) -> None:
    """Let a figure replace an earlier one, but not an image or labels of the same format."""
    if path.suffix.lower() in (".tif", ".png") and path.is_file():
        with path.open("rb") as file:
            if SIGNATURE.encode() not in file.read(_HEADER_BYTES):
                raise InputError(f"{path} exists and may be data: choose another name")


def write_plot(
    draw: Callable[[Axes], object], path: Path, inches: tuple[float, float] = INCHES
) -> None:
    """Draw on white, and write the picture and its table. A plot of nothing is refused."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"a plot's name must end in {' or '.join(FORMATS)}: not {path.name}")
    require_no_data_at(path)
    ax = white_axes(inches)
    draw(ax)
    if (table := plotted_data(ax)) is None:
        reason = " ".join(text.get_text() for text in ax.texts[:1]) or "it is empty"
        raise InputError(f"there is no plot to save: {reason[0].lower()}{reason[1:]}")
    with atomic_path(path) as draft:
        draft.write_bytes(figure_bytes(ax, path.suffix.lower()))
        write_table(table, data_path(path))
