"""Plots and images as parts of the page, each embedded as a data URL."""

import base64
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from cellsieve.engine.errors import InputError
from cellsieve.io.tables import csv_text
from cellsieve.plots.drawing.data import plotted_data
from cellsieve.plots.drawing.saving import figure_bytes, figure_pixels, white_axes
from cellsieve.plots.drawing.style import note

# Twice a screen's, so that the page is sharp on dense displays and on paper.
DPI = 190
CARD_INCHES, WIDE_INCHES = (5.4, 3.3), (11.4, 5.6)
# A plot's table goes into the page up to this many cells, which are about a megabyte.
MOST_CELLS = 150_000


class Picture(NamedTuple):
    """A picture's caption and address, and the address of its table if it is a plot."""

    caption: str
    address: str
    table: str = ""

    @property
    def is_plot(self) -> bool:
        return self.address.startswith("data:image/svg")


class Section(NamedTuple):
    """A topic's pictures; `per_row` of them stand side by side."""

    title: str
    explanation: str
    pictures: list[Picture]
    per_row: int = 2


def plotted(
    caption: str, draw: Callable[[Axes], object], inches: tuple[float, float] = CARD_INCHES
) -> Picture:
    """Draw a plot as an SVG, which a reader can save from the page together with its numbers."""
    ax = white_axes(inches)
    try:
        draw(ax)
    except InputError as error:  # One plot that cannot be drawn must not cost the whole page.
        note(ax, f"Not drawn: {error}")
    picture = Picture(caption, _address("image/svg+xml", figure_bytes(ax, ".svg", DPI)))
    if (table := plotted_data(ax)) is None or table.count().sum() > MOST_CELLS:
        return picture
    return picture._replace(table=_address("text/csv", csv_text(table).encode()))


def embedded_photo(draw: Callable[[Axes], object], inches: tuple[float, float]) -> str:
    """Draw an image without margins."""
    ax = Figure(inches, DPI, facecolor="black").add_axes((0, 0, 1, 1))
    draw(ax)
    return embedded_pixels(Image.fromarray(figure_pixels(ax)))


def embedded_pixels(picture: Image.Image) -> str:
    """Use a lossy format, which keeps noisy images small. Its quickest method is as good here."""
    buffer = BytesIO()
    picture.save(buffer, "webp", quality=80, method=0)
    return _address("image/webp", buffer.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
