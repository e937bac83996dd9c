"""A matplotlib figure in the viewer's theme, drawn on a worker thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from napari.utils.theme import get_theme
from qtpy.QtCore import QPoint, QRect, QSize, Qt, Signal
from qtpy.QtGui import (
    QAction,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from qtpy.QtWidgets import QRubberBand, QSizePolicy, QWidget

from cellsieve.engine.data.arrays import Array
from cellsieve.widgets.controls.dialogs import ask_save
from cellsieve.widgets.controls.dock import CLICK_SLACK_PX, Dock
from cellsieve.widgets.signals import listen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DOTS_PER_INCH = 80
ZOOM_PER_NOTCH = 1.3
PLOT_FILES = "SVG (*.svg);;PDF (*.pdf);;PNG (*.png)"
# The zoom window that shows everything: its two corners, as shares of the axes.
WHOLE = np.array([[0.0, 0.0], [1.0, 1.0]])


class RenderedPlot(NamedTuple):
    """A drawn plot, and whatever its drawing function returned."""

    pixels: Array
    axes: "Axes"
    outcome: Any


class FigureView(QWidget):
    """Shows a plot; the wheel zooms, and a right click saves. Nothing is drawn out of sight.

    `clicked` gives a position in the plot's data, and `dragged` the corners of a box.
    """

    clicked = Signal(float, float)
    dragged = Signal(object)

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self.picture: RenderedPlot | None = None
        self._viewer, self._worker = dock.viewer, dock.new_worker()
        self._draw: Callable[[Axes], Any] | None = None
        self._mark: Callable[[Any], object] | None = None
        self._hint = dock.hint
        self._window = WHOLE
        self._pressed: QPoint | None = None
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, self)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(150)
        saving = QAction("Save the plot and its numbers…", self)
        saving.triggered.connect(lambda: self.save())
        self.addAction(saving)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        listen(dock.cleanup, dock.viewer.events.theme, self._render)

    def plot(
        self,
        draw: Callable[["Axes"], Any] | None,
        *,
        keep_zoom: bool = False,
        mark: Callable[[Any], object] | None = None,
    ) -> None:
        """Call `draw` with new Axes on a worker thread, and show the result. None clears it.

        `mark` is given what `draw` returns, to add what belongs on screen but not in a file.
        """
        self._draw, self._mark = draw, mark
        if not keep_zoom:
            self._window = WHOLE
        self._render()

    def save(self) -> None:
        """Write the plot as it is zoomed, on white, with its table."""
        draw, window = self._draw, self._window
        if not (draw and (path := ask_save(self, "Save the plot", Path("plot.svg"), PLOT_FILES))):
            return

        def write() -> str:
            from cellsieve.plots.drawing.saving import data_path, write_plot

            write_plot(partial(_draw_within, window, draw), path)
            return f"Wrote {path}, and its numbers as {data_path(path).name}."

        self._worker.submit(write, self._hint.say)

    def sizeHint(self) -> QSize:  # noqa: N802
        return QSize(200, 150)

    def _render(self) -> None:
        if self._draw is None:
            self._worker.drop("plot")
            self._show(None)
        elif self.isVisible():
            background = get_theme(self._viewer.theme).background.as_hex()
            size, ratio = (self.width(), self.height()), self.devicePixelRatioF()
            draw = partial(_draw_within, self._window, self._draw)
            job = partial(_picture, draw, self._mark, size, ratio, background)
            self._worker.submit(job, self._show, topic="plot")

    def _show(self, picture: RenderedPlot | None) -> None:
        self.picture = picture
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:  # noqa: N802
        if self.picture is not None:
            pixels = self.picture.pixels
            height, width, _ = pixels.shape
            image = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888)
            with QPainter(self) as painter:
                painter.drawImage(self.rect(), image)

    def showEvent(self, event: QShowEvent) -> None:  # noqa: N802
        self._render()

    def resizeEvent(self, event: QResizeEvent) -> None:  # noqa: N802
        self._render()

    def mousePressEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        if self._pressed is not None:
            self._band.setGeometry(QRect(self._pressed, event.position().toPoint()).normalized())
            self._band.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        start, end, self._pressed = self._pressed, event.position().toPoint(), None
        self._band.hide()
        if start is None or self.picture is None:
            return
        corners = self.picture.axes.transData.inverted().transform(self._dots(start, end))
        if (end - start).manhattanLength() > CLICK_SLACK_PX:
            self.dragged.emit(np.sort(corners, axis=0))
        else:
            self.clicked.emit(*corners[0].tolist())

    def wheelEvent(self, event: QWheelEvent) -> None:  # noqa: N802
        if self.picture is None:
            return
        dots = self._dots(event.position().toPoint())
        share = np.clip(self.picture.axes.transAxes.inverted().transform(dots)[0], 0, 1)
        low, span = self._window[0], self._window[1] - self._window[0]
        new_span = np.clip(span / ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), 1e-4, 1)
        low = np.clip(low + share * (span - new_span), 0, 1 - new_span)
        self._window = np.array([low, low + new_span])
        self._render()

    def _dots(self, *points: QPoint) -> Array:
        """Return points of the widget in matplotlib's pixels, which count upwards."""
        ratio = self.devicePixelRatioF()
        return np.array([(p.x() * ratio, (self.height() - p.y()) * ratio) for p in points])


def _draw_within(window: Array, draw: Callable[["Axes"], Any], axes: "Axes") -> Any:
    outcome = draw(axes)
    if not np.array_equal(window, WHOLE):
        axes.autoscale_view()
        across, up = (axes.transAxes + axes.transData.inverted()).transform(window).T
        axes.set(xlim=across, ylim=up)
    return outcome


def _picture(
    draw: Callable[["Axes"], Any],
    mark: Callable[[Any], object] | None,
    size: tuple[int, int],
    ratio: float,
    colour: str,
) -> RenderedPlot:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    inches = (size[0] / DOTS_PER_INCH, size[1] / DOTS_PER_INCH)
    figure = Figure(inches, DOTS_PER_INCH * ratio, facecolor=colour, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    axes = figure.add_subplot(facecolor=colour)
    outcome = draw(axes)
    if mark is not None:
        mark(outcome)
    canvas.draw()
    return RenderedPlot(np.array(canvas.buffer_rgba()), axes, outcome)
