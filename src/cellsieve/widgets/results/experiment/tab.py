"""The Experiment tab: which objects count, and each result's condition and replicate."""

from qtpy.QtCore import Qt
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QCheckBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget
from superqt.utils import signals_blocked

from cellsieve.engine.data.result import Result, Run
from cellsieve.engine.experiment.groups import CONDITION, REPLICATE, completed_groups, with_groups
from cellsieve.widgets.controls.dialogs import ask_open
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, tooltip
from cellsieve.widgets.controls.layouts import column, row
from cellsieve.widgets.results.experiment.gate import GateControls
from cellsieve.widgets.results.experiment.members import Member, Members
from cellsieve.widgets.wording import count

COLUMNS = ("image", CONDITION, REPLICATE)


class ExperimentTab(QWidget):
    """A cell that is typed in sets that column for every selected row."""

    def __init__(self, dock: Dock, members: Members) -> None:
        super().__init__()
        self._members = members
        self._shown: list[Member] = []
        self._runs: list[Run] = []
        self.gate = GateControls(dock, members)
        self.with_saved = QCheckBox()
        self.with_saved.setToolTip(
            tooltip("Compare, summarise and report the results in the same folder too.")
        )
        self.with_saved.clicked.connect(self._include)
        self.table = table = QTableWidget(0, len(COLUMNS))
        table.setToolTip(tooltip("Select one row or several, and type. Fields share a replicate."))
        table.setHorizontalHeaderLabels(COLUMNS)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setWordWrap(False)
        table.itemChanged.connect(self._on_typed)
        self.sheet = button(
            "Sample sheet…",
            "Take conditions from a CSV file with the columns image, condition and replicate.",
            self._load_sheet,
        )
        self.setLayout(column(self.gate, table, row(self.with_saved, None, self.sheet)))
        members.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:  # noqa: N802
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        view, saved = self._members.view, len(self._members.saved())
        self.setEnabled(view is not None and not view.document.running)
        self.gate.refresh()
        self.with_saved.setText(f"With {count(saved, 'saved result')}")
        self.with_saved.setChecked(self._members.includes_saved)
        self.with_saved.setVisible(saved > 0)
        self._shown = self._members.listed()
        self._runs = completed_groups([member.run for member in self._shown])
        with signals_blocked(self.table):
            self.table.setRowCount(len(self._shown))
            for place, (member, run) in enumerate(zip(self._shown, self._runs, strict=True)):
                name = QTableWidgetItem(member.name)
                name.setFlags(Qt.ItemFlag.ItemIsEnabled)
                self.table.setItem(place, 0, name)
                for across, group in enumerate(COLUMNS[1:], 1):
                    self.table.setItem(place, across, QTableWidgetItem(run.groups.get(group, "")))

    def _include(self, wanted: bool) -> None:
        self._members.with_saved = wanted
        self._members.changed.emit()

    def _on_typed(self, item: QTableWidgetItem) -> None:
        rows = sorted({item.row(), *(each.row() for each in self.table.selectedItems())})
        name = COLUMNS[item.column()]
        groups = [self._runs[place].groups | {name: item.text()} for place in rows]

        def assign(results: list[Result]) -> None:
            for result, own in zip(results, groups, strict=True):
                result.run = with_groups(result, own)

        done = f"The {name} of {count(len(rows), 'result')} is set."
        self._members.change([self._shown[place] for place in rows], assign, done)

    def _load_sheet(self) -> None:
        if (path := ask_open(self, "Open a sample sheet", "Tables (*.csv *.tsv *.txt)")) is None:
            return
        members = self._members.listed()

        def assign(results: list[Result]) -> None:
            from cellsieve.io.experiment.sample_sheet import Sample, read_sample_sheet

            samples = [Sample.of(member.run, member.folder) for member in members]
            for result, groups in zip(results, read_sample_sheet(path, samples), strict=True):
                result.run = with_groups(result, groups)

        done = f"{path.name} gave conditions to {count(len(members), 'result')}."
        self._members.change(members, assign, done)
