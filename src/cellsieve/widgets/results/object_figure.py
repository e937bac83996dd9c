"""A plot of a result in which a click selects an object."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QApplication

from cellsieve.engine.data.result import Result
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.figure import FigureView
from cellsieve.widgets.state.document import Document

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# At most this many selected objects are marked. More would hide the plot and draw slowly.
MOST_MARKS = 2000


class ObjectFigure(FigureView):
    """Plots a document. If the plot returns a picker, it shows and changes the selection."""

    visited = Signal(int)

    def __init__(self, dock: Dock) -> None:
        super().__init__(dock)
        self.document: Document | None = None
        self.clicked.connect(self._pick)

    def draw(self, function: str, *columns: str, keep_zoom: bool = True) -> None:
        """Show ``cellsieve.plots.<function>``. matplotlib is imported only when it is drawn."""
        if (document := self.document) is None:
            self.plot(None)
            return
        # A shallow copy, so that an edit cannot replace the table while the worker draws it.
        result = Result(document.result.run, document.result.movie, document.objects)
        marked = document.selection[:MOST_MARKS]
        self.plot(partial(_draw, function, result, columns, marked), keep_zoom=keep_zoom)

    def _pick(self, x: float, y: float) -> None:
        picker = self.picture and self.picture.outcome
        if picker and self.document and (label := picker.nearest(x, y)) is not None:
            adding = QApplication.keyboardModifiers() != Qt.KeyboardModifier.NoModifier
            self.document.toggle(label) if adding else self.document.select([label])
            self.visited.emit(label)


def _draw(
    function: str, result: Result, columns: tuple[str, ...], marked: tuple[int, ...], axes: "Axes"
) -> Any:
    module, name = function.split(".")
    plot: Callable[..., Any] = getattr(import_module(f"cellsieve.plots.{module}"), name)
    if picker := plot(axes, result, *columns):
        picker.mark(marked)
    return picker
