"""The objects, sorted and filtered, and linked to the selection."""

from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QLineEdit, QTableView, QWidget

from cellsieve.engine.data.arrays import Array
from cellsieve.engine.edit.review import to_check
from cellsieve.engine.errors import InputError
from cellsieve.widgets.controls.elements import combo, label, tooltip
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.results.table.filtering import matching, ordered
from cellsieve.widgets.results.table.model import ObjectTableModel
from cellsieve.widgets.state.document import Document
from cellsieve.widgets.wording import explain

ALL, THIS_FRAME, TO_CHECK, SELECTED = SCOPES = ("all", "this frame", "to check", "selected")
CELL_PADDING_PX = 22


class RowView(QTableView):
    """Reports the row that a click or an arrow key reaches, with the modifier keys."""

    reached = Signal(int, object)
    all_chosen = Signal()

    def mousePressEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        super().mousePressEvent(event)
        if (place := self.rowAt(event.position().toPoint().y())) >= 0:
            self.reached.emit(place, event.modifiers())

    def keyPressEvent(self, event: QKeyEvent) -> None:  # noqa: N802
        before = self.currentIndex().row()
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.all_chosen.emit()
        else:
            super().keyPressEvent(event)
        if self.currentIndex().row() != before:
            self.reached.emit(self.currentIndex().row(), event.modifiers())

    def keyboardSearch(self, search: str) -> None:  # noqa: N802
        """Turn off Qt's search as you type, which would read every row."""


class ObjectTable(QWidget):
    """The table with its filter. `visited` gives a label that the user wants to see."""

    visited = Signal(int)
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._document: Document | None = None
        self._t, self._anchor = 0, 0
        self._sorted_by: tuple[str, bool] | None = None
        self.model = ObjectTableModel(self)
        self.view = view = RowView()
        view.setModel(self.model)
        view.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        view.setWordWrap(False)
        view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        view.horizontalHeader().sectionClicked.connect(self._sort)
        view.reached.connect(self._on_row)
        view.all_chosen.connect(lambda: self._document and self._document.select(self.model.labels))
        self.scope = combo("The objects to list. “To check” are the doubtful and the flagged.")
        self.scope.addItems(SCOPES)
        self.scope.setMaximumWidth(110)
        self.scope.currentIndexChanged.connect(self.refresh)
        self.filter = QLineEdit(clearButtonEnabled=True)
        self.filter.setPlaceholderText("filter: confidence < 0.6")
        self.filter.setToolTip(
            tooltip("A class, a label, or conditions such as “area > 4, t <= 10”. Press Enter.")
        )
        self.filter.editingFinished.connect(self.refresh)
        self.filter.textChanged.connect(lambda text: None if text else self.refresh())
        self.total = label()
        self.setLayout(column(row(self.scope, self.filter, self.total), view))

    def set_document(self, document: Document | None) -> None:
        self._document = document
        self.refresh()

    def set_frame(self, t: int) -> None:
        moved, self._t = t != self._t, t
        if moved and self.scope.currentText() == THIS_FRAME:
            self.refresh()

    def refresh(self) -> None:
        document, names = self._document, self.model.names
        if document is None:
            self.model.show(pd.DataFrame({"label": []}), np.empty(0, int), {})
            self.total.clear()
            return
        objects, scrolled = document.objects, self.view.verticalScrollBar().value()
        rows = np.flatnonzero(self._in_scope(document) & self._filtered(objects))
        if self._sorted_by is not None and self._sorted_by[0] in objects:
            rows = ordered(objects[self._sorted_by[0]], rows, descending=self._sorted_by[1])
        self.model.selected = set(document.selection)
        self.model.show(objects, rows, {c.name: c.colour for c in document.result.run.classes})
        self.view.verticalScrollBar().setValue(scrolled)
        self.total.setText(f"{len(rows):,}")
        if self.model.names != names:
            self._fit_columns(document)

    def show_selection(self) -> None:
        selection = self._document.selection if self._document else ()
        self.model.selected = set(selection)
        if self.scope.currentText() == SELECTED and not self.view.hasFocus():
            self.refresh()
        places = np.flatnonzero(np.isin(self.model.labels, selection[-1:]))
        if len(places) and not self.view.hasFocus():
            across = self.view.horizontalScrollBar().value()
            self.view.setCurrentIndex(self.model.index(int(places[0]), 0))
            self.view.scrollTo(self.view.currentIndex())
            self.view.horizontalScrollBar().setValue(across)
        self.view.viewport().update()

    def _in_scope(self, document: Document) -> Any:
        scope, objects = self.scope.currentText(), document.objects
        if scope == THIS_FRAME:
            return objects["t"].to_numpy() == self._t
        if scope == SELECTED:
            return np.isin(document.labels, document.selection)
        return to_check(objects) if scope == TO_CHECK else True

    def _filtered(self, objects: pd.DataFrame) -> Array:
        try:
            return matching(objects, self.filter.text())
        except InputError as error:
            self.failed.emit(f"{explain(error)}.")
            return np.zeros(len(objects), bool)

    def _fit_columns(self, document: Document) -> None:
        width = self.view.fontMetrics().horizontalAdvance
        wide = {"class": max(document.class_names, key=len) + "000", "flag": "0" * 18, "t": "00"}
        for place, name in enumerate(self.model.names):
            needed = max(width(name), width(wide.get(name, "00000")))
            self.view.setColumnWidth(place, needed + CELL_PADDING_PX)

    def _sort(self, place: int) -> None:
        name = self.model.names[place]
        self._sorted_by = name, self._sorted_by == (name, False)
        order = Qt.SortOrder.DescendingOrder if self._sorted_by[1] else Qt.SortOrder.AscendingOrder
        self.refresh()
        self.view.horizontalHeader().setSortIndicatorShown(True)
        self.view.horizontalHeader().setSortIndicator(place, order)
        self.view.scrollToTop()

    def _on_row(self, place: int, modifiers: Qt.KeyboardModifier) -> None:
        if (document := self._document) is None or place < 0:
            return
        chosen = int(self.model.labels[place])
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            first, last = sorted((self._anchor, place))
            document.select(self.model.labels[first : last + 1])
        elif modifiers & Qt.KeyboardModifier.ControlModifier:
            self._anchor = place
            document.toggle(chosen)
        else:
            self._anchor = place
            document.select([chosen])
        self.visited.emit(chosen)
