"""The Qt model of the object table, which formats only the visible cells."""

from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QWidget

from cellsieve.engine.data.arrays import Array
from cellsieve.widgets.controls.elements import swatch

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
# These columns come first, because a narrow dock shows only a few.
LEADING = ("label", "t", "class", "confidence", "volume", "area", "length", "width", "flag")
SELECTED_COLOUR = QColor(0, 114, 178, 140)
# Looked up once: access to a Qt enum is slow, and `data` is called thousands of times.
_DISPLAY, _BACKGROUND = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.BackgroundRole.value
_DECORATION = Qt.ItemDataRole.DecorationRole.value


class ObjectTableModel(QAbstractTableModel):
    """Shows `rows` of a table. It tints the selected rows itself: Qt's selection is too slow."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.objects = pd.DataFrame({"label": []})
        self.rows: Array = np.empty(0, int)
        self.labels: Array = np.empty(0, int)
        self.names: list[str] = []
        self.selected: set[int] = set()
        self._values: dict[str, Any] = {}
        self._swatches: dict[str, Any] = {}

    def show(self, objects: pd.DataFrame, rows: Array, colours: dict[str, str]) -> None:
        self.beginResetModel()
        self.objects, self.rows, self.labels = objects, rows, objects["label"].to_numpy()[rows]
        self.names, self._values = sorted(objects.columns, key=_rank), {}
        self._swatches = {name: swatch(colour) for name, colour in colours.items()}
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:  # noqa: N802
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:  # noqa: N802
        return len(self.names)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return _text(self._value(index))
        if role == _BACKGROUND and self.labels[index.row()] in self.selected:
            return SELECTED_COLOUR
        if role == _DECORATION and self.names[index.column()] == "class":
            return self._swatches.get(self._value(index))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:  # noqa: N802
        across = role == _DISPLAY and orientation == Qt.Orientation.Horizontal
        return self.names[section] if across and section < len(self.names) else None

    def _value(self, index: Index) -> Any:
        name = self.names[index.column()]
        if name not in self._values:
            self._values[name] = self.objects[name].array
        return self._values[name][self.rows[index.row()]]


def _rank(name: str) -> int:
    start = name if name.startswith("p_") else name.split("_")[0]
    return LEADING.index(start) if start in LEADING else len(LEADING)


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1000 <= abs(float(value)) < 1e7 else f"{value:.3g}"
    return str(value)
