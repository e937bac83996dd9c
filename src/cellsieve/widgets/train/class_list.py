"""The classes, with their keys, colours and numbers of samples."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import (
    QAbstractItemView,
    QColorDialog,
    QGridLayout,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)
from superqt.utils import signals_blocked

from cellsieve.engine.errors import InputError
from cellsieve.engine.methods import method_of
from cellsieve.widgets.controls.dock import CLASS_KEYS
from cellsieve.widgets.controls.elements import GAP_PX, button, swatch, tooltip
from cellsieve.widgets.controls.layouts import column, panel, row
from cellsieve.widgets.state.training import Training
from cellsieve.widgets.wording import explain

KEY, NAME, COUNT = range(3)
VISIBLE_ROWS = (4, 5)


class ClassList(QWidget):
    """Chooses the class of the next sample, and edits the classes."""

    picked = Signal()
    failed = Signal(str)

    def __init__(self, training: Training) -> None:
        super().__init__()
        self._training = training
        self.table = table = QTableWidget(0, 3)
        table.setToolTip(tooltip("The class of the next sample: click it, or press its number."))
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        table.setShowGrid(False)
        table.horizontalHeader().hide()
        table.horizontalHeader().setMinimumSectionSize(1)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(1)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + GAP_PX + 1)
        # Queued, because `_on_rename` refills the table, which must wait for the editor to close.
        table.cellChanged.connect(self._on_rename, Qt.ConnectionType.QueuedConnection)
        table.itemSelectionChanged.connect(self.picked)

        self.add = button("Add", "Add a class.", self._add)
        self.remove = button("Remove", "Remove this class and its samples.", self._remove)
        self.rename = button("Rename", "Rename this class.", self._rename)
        self.recolour = button("Colour", "Choose this class's colour.", self._recolour)
        self.merge = button(
            "One class only", "Make one class of all, if you only want to count.", self._merge
        )
        grid = QGridLayout()
        grid.setSpacing(GAP_PX)
        for place, each in enumerate((self.add, self.remove, self.rename, self.recolour)):
            grid.addWidget(each, *divmod(place, 2))
        grid.addWidget(self.merge, 2, 0, 1, 2)
        self._buttons = panel(column(grid, None))
        layout = row(table, self._buttons)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    @property
    def current(self) -> str:
        names = self._training.names
        return names[min(max(self.table.currentRow(), 0), len(names) - 1)]

    def pick(self, place: int) -> None:
        if place < self.table.rowCount():
            self.table.setCurrentCell(place, NAME)

    def set_editable(self, editable: bool) -> None:
        """Allow or forbid changes to the classes. One can always be picked."""
        triggers = QAbstractItemView.EditTrigger
        self.table.setEditTriggers(triggers.DoubleClicked if editable else triggers.NoEditTriggers)
        self._buttons.setEnabled(editable)

    def refresh(self) -> None:
        classes, counts = self._training.model.classes, self._training.counts
        place = min(max(self.table.currentRow(), 0), len(classes) - 1)
        typing = self.table.state() == QAbstractItemView.State.EditingState
        with signals_blocked(self.table):
            self.table.setRowCount(len(classes))
            for at, kind in enumerate(classes):
                cells = [CLASS_KEYS[at : at + 1], kind.name, str(counts[kind.name])]
                key, name, number = map(QTableWidgetItem, cells)
                name.setIcon(swatch(kind.colour))
                key.setForeground(QColor("gray"))
                number.setToolTip("Outlines of this class")
                for where, item in enumerate((key, name, number)):
                    if typing and (at, where) == (place, NAME):
                        continue  # A sample may arrive meanwhile, and must not wipe the new name.
                    if where != NAME:
                        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                        item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                    self.table.setItem(at, where, item)
            self.pick(place)
        rows = min(max(len(classes), VISIBLE_ROWS[0]), VISIBLE_ROWS[1])
        self.table.setFixedHeight(rows * self.table.verticalHeader().defaultSectionSize() + GAP_PX)
        self.remove.setEnabled(len(classes) > 1)
        self.merge.setEnabled(len(classes) > 1)

    def _add(self) -> None:
        self._training.add_class()
        self.pick(self.table.rowCount() - 1)
        self._rename()

    def _remove(self) -> None:
        self._attempt(partial(self._training.remove_class, self.current))

    def _merge(self) -> None:
        self._training.merge_classes(method_of(self._training.model.settings).noun)

    def _rename(self) -> None:
        if item := self.table.item(self.table.currentRow(), NAME):
            self.table.editItem(item)

    def _on_rename(self, place: int, _: int) -> None:
        item, old = self.table.item(place, NAME), self._training.names[place]
        name = (item.text().strip() if item else "") or old
        self._attempt(partial(self._training.edit_class, old, name=name))
        self.refresh()

    def _recolour(self) -> None:
        kind = self._training.model.classes[self._training.names.index(self.current)]
        colour = QColorDialog.getColor(QColor(kind.colour), self, "Colour of the class")
        if colour.isValid():
            self._training.edit_class(kind.name, colour=colour.name())

    def _attempt(self, change: Callable[[], None]) -> None:
        try:
            change()
        except InputError as error:
            self.failed.emit(explain(error))
