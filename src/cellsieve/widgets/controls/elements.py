"""Buttons, lists, labels and icons with the same look in every dock."""

import html
from collections.abc import Callable, Iterable

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import (
    QComboBox,
    QLabel,
    QPushButton,
    QSizePolicy,
)
from superqt.utils import signals_blocked

GAP_PX = 4


def tooltip(text: str) -> str:
    """Make a tooltip that wraps. HTML in `text`, which may be the user's, is escaped."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>"


def button(
    text: str, tip: str, action: Callable[[], object] | None = None, *, checkable: bool = False
) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tooltip(tip))
    widget.setCheckable(checkable)
    widget.setMinimumWidth(widget.fontMetrics().horizontalAdvance(text) + 3 * GAP_PX)
    if action is not None:
        widget.clicked.connect(lambda: action())
    return widget


def main_button(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    """Make a highlighted button, for a dock's main action."""
    widget = button(text, tip, action)
    widget.setStyleSheet(
        "QPushButton:enabled { background: #0072b2; color: white; }"
        "QPushButton:enabled:hover { background: #1a8ad0; }"
    )
    return widget


def combo(tip: str) -> QComboBox:
    """Make a drop-down list that long names cannot widen."""
    widget = QComboBox()
    widget.setToolTip(tooltip(tip))
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(3)
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return widget


def fill(widget: QComboBox, texts: Iterable[str], current: str | int | None = None) -> None:
    """Replace a list's entries without a signal, choosing `current` by its text or index."""
    texts = list(texts)
    with signals_blocked(widget):
        widget.clear()
        widget.addItems(texts)
        if isinstance(current, int):
            widget.setCurrentIndex(current)
        elif current in texts:
            widget.setCurrentIndex(texts.index(current))


def label(text: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    if wrap:
        # A long path has nowhere to wrap, and must not widen the dock.
        widget.setMinimumWidth(1)
    return widget


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(12, 12)
    pixmap.fill(QColor(colour))
    return untinted_icon(pixmap)


def untinted_icon(pixmap: QPixmap) -> QIcon:
    """Make an icon that keeps its colours when its row is selected."""
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
