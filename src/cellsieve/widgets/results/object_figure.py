"""A plot of a result in which a click selects an object."""

from functools import partial
from typing import Any

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QApplication

from cellsieve.plots.catalogue import PLOTS
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.figure import FigureView
from cellsieve.widgets.state.document import Document

# At most this many selected objects are marked. More would hide the plot and draw slowly.
MOST_MARKS = 2000


class ObjectFigure(FigureView):
    """Plots a document. If the plot returns a picker, it shows and changes the selection."""

    visited = Signal(int)

    def __init__(self, dock: Dock) -> None:
        super().__init__(dock)
        self.document: Document | None = None
        self.clicked.connect(self._pick)

    def draw(self, name: str, *columns: str, keep_zoom: bool = True, **options: Any) -> None:
        """Show a plot of the catalogue. matplotlib is imported only when it is drawn."""
        if (document := self.document) is None:
            self.plot(None)
            return
        # A shallow copy, so that an edit cannot replace the table while the worker draws it.
        results, stack = [document.result.view(document.objects)], document.stack
        draw = partial(PLOTS[name].draw, results=results, columns=columns, stack=stack, **options)
        marked = document.selection[:MOST_MARKS]
        self.plot(draw, keep_zoom=keep_zoom, mark=lambda picker: picker and picker.mark(marked))

    def _pick(self, x: float, y: float) -> None:
        picker = self.picture and self.picture.outcome
        if picker and self.document and (label := picker.nearest(x, y)) is not None:
            adding = QApplication.keyboardModifiers() != Qt.KeyboardModifier.NoModifier
            self.document.toggle(label) if adding else self.document.select([label])
            self.visited.emit(label)
